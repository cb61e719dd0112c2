#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/intrusive_list.hpp>
#include <weft/core/stop_token.hpp>
#include <weft/core/timeout.hpp>
#include <weft/sync/clean_stop.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/supervision.hpp>
#include <weft/sync/thread_key.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// What a `Coordinator` shares with its threads, one of which may be the one to destroy it.
/// Thread-safe. None of the user's code runs under its mutex.
class CoordinatorState : public std::enable_shared_from_this<CoordinatorState> {
    /// A thread that `join` waits for and a stop cancels.
    struct Member {
        explicit Member(std::string called) noexcept : name(std::move(called)) {}

        std::string name;
        std::uint64_t number = 0;
        ThreadKey key;
        std::optional<Supervision> supervision;
        std::thread started;  ///< The thread that we started on its account, if any.
    };

public:
    using Membership = std::list<Member>::iterator;

    explicit CoordinatorState(ErrorFilter is_clean_stop) : is_clean_stop_(is_clean_stop) {}
    CoordinatorState(const CoordinatorState&) = delete;
    CoordinatorState& operator=(const CoordinatorState&) = delete;
    ~CoordinatorState() { reap(); }

    /// Runs `*task` on a new thread, which destroys it. The member is `subject`, or else that
    /// thread. On failure the task stays with the caller.
    template <class Task>
    void start(std::string name, std::unique_ptr<Task>& task,
               std::optional<ThreadKey> subject = std::nullopt) {
        reap();
        const std::lock_guard guard(mutex_);
        const auto member = add_member(std::move(name));
        try {
            member->started = launch([self = shared_from_this(), member, raw = task.get()] {
                (*std::unique_ptr<Task>(raw))();
                self->leave(member);
            });
        } catch (...) {
            members_.erase(member);
            throw;
        }
        std::ignore = task.release();
        supervise(*member, subject.value_or(ThreadKey::of(member->started)));
    }

    /// Makes the calling thread a member, until `leave`.
    Membership enter(std::string name) {
        const std::lock_guard guard(mutex_);
        const auto member = add_member(std::move(name));
        supervise(*member, ThreadKey::current());
        return member;
    }

    void leave(Membership member) noexcept {
        const std::lock_guard guard(mutex_);
        if (member->number <= left_in_parent_) return;
        member->supervision.reset();
        if (member->started.joinable()) {
            ended_.splice(ended_.end(), members_, member);
        } else {
            members_.erase(member);
        }
        announce_change();
    }

    bool should_stop() const noexcept { return stopped_.load(); }

    std::stop_token stop_token() const {
        const std::lock_guard guard(mutex_);
        return source_.get_token();
    }

    void request_stop() noexcept {
        std::unique_lock guard(mutex_);
        if (!stopped_.exchange(true)) {
            ++stops_;
            for (const Member& member : members_) member.supervision->enforce();
            announce_change();
        }
        // A copy, as the token's callbacks run unlocked and may outlast this object.
        std::stop_source source = source_;
        guard.unlock();
        source.request_stop();
    }

    void clear_stop() {
        std::stop_source fresh = new_stop_source();
        std::exception_ptr forgotten;
        const std::lock_guard guard(mutex_);
        if (stopped_.exchange(false)) source_.swap(fresh);
        std::swap(error_, forgotten);
        joined_ = false;
    }

    /// Keeps `error` if it is the first real one. False if it is real and comes after a `join`.
    bool record(const std::exception_ptr& error) noexcept {
        if (!error || is_clean_stop_(error)) return true;
        if (should_stop() && is_error<CancelledError>(error)) return true;
        const std::lock_guard guard(mutex_);
        if (!error_) error_ = error;
        return !joined_;
    }

    std::exception_ptr error() const noexcept {
        const std::lock_guard guard(mutex_);
        return error_;
    }

    bool wait_for_stop(const WaitLimits& limits) {
        std::unique_lock guard(mutex_);
        // Counting catches a stop that is cleared before this thread wakes.
        const std::uint64_t before = stops_;
        Wake wake = Wake::signalled;
        while (!should_stop() && stops_ == before) {
            if (wake == Wake::deadline) return false;
            if (wake != Wake::signalled) throw_interrupted(wake, "another Coordinator to stop");
            wake = await_change(guard, limits);
        }
        return true;
    }

    /// Returns the names of the members that outlast the grace period, if any.
    std::string join(Timeout grace_period) {
        std::unique_lock guard(mutex_);
        WaitLimits limits;
        Wake wake = Wake::signalled;
        while (!members_.empty() && wake != Wake::deadline) {
            reject_self_join();
            if (should_stop() && limits.heeds_coordinator) {
                // From here the wait is bounded, so a thread that is itself stopped can clean up.
                limits.heeds_coordinator = false;
                limits.add(grace_period);
            } else if (wake != Wake::signalled) {
                throw_interrupted(wake, "the threads of another Coordinator");
            }
            wake = await_change(guard, limits);
        }
        joined_ = members_.empty();
        std::string stragglers = member_names();
        guard.unlock();
        reap();
        return stragglers;
    }

    /// Waits, without limit, for every member but the calling thread.
    void join_others() noexcept {
        std::unique_lock guard(mutex_);
        while (has_other_members()) await_change(guard, {.heeds_coordinator = false});
        guard.unlock();
        reap();
    }

    /// The child has no members. Those that slept have callbacks on the old stop source.
    void after_fork() noexcept {
        if (!members_.empty() && !should_stop()) source_ = new_stop_source();
        abandon(mutex_, members_, ended_, listeners_);
        left_in_parent_ = admitted_;
    }

private:
    struct Listener {
        Waiter waiter;
        Listener* next = nullptr;
    };

    static std::thread launch(auto body) {
        try {
            return std::thread(std::move(body));
        } catch (const std::system_error& error) {
            throw ResourceExhaustedError(std::string("weft: Coordinator: cannot start a thread: ") +
                                         error.what());
        }
    }

    Membership add_member(std::string name) {
        ++admitted_;
        if (name.empty()) name = "thread " + std::to_string(admitted_);
        members_.emplace_back(std::move(name)).number = admitted_;
        return std::prev(members_.end());
    }

    void supervise(Member& member, ThreadKey key) noexcept {
        member.key = key;
        member.supervision.emplace(key, stopped_);
        joined_ = false;
        announce_change();  // The new member may be waiting in `join`.
    }

    void reject_self_join() const {
        for (const Member& member : members_) {
            if (member.key == ThreadKey::current()) {
                throw FailedPreconditionError("weft: Coordinator: '" + member.name +
                                              "' called join, which would wait for itself");
            }
        }
    }

    bool has_other_members() const noexcept {
        for (const Member& member : members_) {
            if (member.key != ThreadKey::current()) return true;
        }
        return false;
    }

    std::string member_names() const {
        std::string names;
        for (const Member& member : members_) {
            names += (names.empty() ? "'" : ", '") + member.name + "'";
        }
        return names;
    }

    Wake await_change(std::unique_lock<std::mutex>& guard, const WaitLimits& limits) {
        Listener self{Waiter(limits)};
        listeners_.push_back(self);
        guard.unlock();
        const Wake wake = self.waiter.sleep();
        guard.lock();
        listeners_.erase(self);
        return wake;
    }

    void announce_change() noexcept {
        for (Listener* at = listeners_.front(); at != nullptr; at = at->next) {
            at->waiter.signal([] {});
        }
    }

    /// Frees the threads that have left, so that a long-lived coordinator does not hoard stacks.
    void reap() noexcept {
        std::list<Member> ended;
        {
            const std::lock_guard guard(mutex_);
            ended.swap(ended_);
        }
        for (Member& member : ended) {
            if (member.started.get_id() == std::this_thread::get_id()) {
                member.started.detach();
            } else {
                member.started.join();
            }
        }
    }

    const ErrorFilter is_clean_stop_;
    mutable std::mutex mutex_;
    std::atomic<bool> stopped_{false};  ///< Written under the mutex.
    std::stop_source source_;
    std::exception_ptr error_;
    std::list<Member> members_;
    std::list<Member> ended_;
    IntrusiveList<Listener> listeners_;
    std::uint64_t admitted_ = 0;
    std::uint64_t left_in_parent_ = 0;  ///< The members up to this number.
    std::uint64_t stops_ = 0;
    bool joined_ = false;
    AtFork at_fork_{this};
};

}  // namespace weft::detail
