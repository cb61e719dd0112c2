#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include <weft/core/intrusive_list.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// A readers-writer lock that starves nobody: once a caller sleeps, later ones queue behind it.
/// `std::shared_mutex` promises no such thing, and on glibc a stream of readers shuts a writer
/// out. Without contention, locking and unlocking are one atomic operation each.
class FairLock {
public:
    /// Nothing interrupts these, not even a coordinator's stop.
    void lock() { acquire(writer, unlimited); }
    void lock_shared() { acquire(reader, unlimited); }

    /// `Wake::signalled` means acquired. Anything else is why not.
    [[nodiscard]] Wake lock(const WaitLimits& limits) { return acquire(writer, limits); }
    [[nodiscard]] Wake lock_shared(const WaitLimits& limits) { return acquire(reader, limits); }

    /// These never block, and overtake nobody.
    [[nodiscard]] bool try_lock() noexcept { return try_acquire(writer, queued); }
    [[nodiscard]] bool try_lock_shared() noexcept { return try_acquire(reader, queued); }

    void unlock() { release(writer); }
    void unlock_shared() { release(reader); }

    [[nodiscard]] bool has_writer() const noexcept { return (state_.load() & writer) != 0; }

    /// How many callers wait.
    int waiting() const {
        const std::lock_guard guard(mutex_);
        int count = 0;
        for (const Request* at = waiters_.front(); at != nullptr; at = at->next) ++count;
        return count;
    }

private:
    using State = std::uint32_t;

    static constexpr State queued = 1;
    static constexpr State writer = 2;
    static constexpr State reader = 4;  ///< The remaining bits count readers.

    /// Most steps end sooner than a sleeping thread could be woken.
    static constexpr int spins = 200;

    static constexpr WaitLimits unlimited{.heeds_coordinator = false};

    /// Lives on the stack of the thread that waits.
    struct Request {
        State wants;
        Waiter waiter;
        bool granted = false;
        Request* next = nullptr;
    };

    static bool admits(State state, State wants) noexcept {
        return wants == writer ? (state & ~queued) == 0 : (state & writer) == 0;
    }

    bool try_acquire(State wants, State barred_by) noexcept {
        State state = state_.load(std::memory_order_relaxed);
        while ((state & barred_by) == 0 && admits(state, wants)) {
            if (state_.compare_exchange_weak(state, state + wants, std::memory_order_acquire,
                                             std::memory_order_relaxed)) {
                return true;
            }
        }
        return false;
    }

    Wake acquire(State wants, const WaitLimits& limits) {
        if (try_acquire(wants, queued)) [[likely]] {
            return Wake::signalled;
        }
        return wait_for(wants, limits);
    }

    void release(State held) {
        if (state_.fetch_sub(held, std::memory_order_release) - held == queued) [[unlikely]] {
            hand_over();
        }
    }

    template <class = OnDemand>
    [[gnu::noinline]] void hand_over() {
        const std::lock_guard guard(mutex_);
        admit_waiters();
    }

    [[gnu::noinline]] Wake wait_for(State wants, const WaitLimits& limits) {
        for (int spin = 0; spin < spins; ++spin) {
            relax();
            if (try_acquire(wants, queued)) return Wake::signalled;
        }
        Request self{wants, Waiter(limits)};
        {
            const std::lock_guard guard(mutex_);
            waiters_.push_back(self);
            state_.fetch_or(queued, std::memory_order_relaxed);
            admit_waiters();  // The holder may have left before it could see the flag.
        }
        const Wake wake = self.waiter.sleep();
        return wake == Wake::signalled || !withdraw(self) ? Wake::signalled : wake;
    }

    /// False if the lock was granted first.
    bool withdraw(Request& request) {
        const std::lock_guard guard(mutex_);
        if (request.granted) return false;
        waiters_.erase(request);
        admit_waiters();  // A writer that gives up may have been all that held readers back.
        return true;
    }

    /// Hands the lock to the first waiter, and to the readers directly behind a reader.
    [[gnu::noinline]] void admit_waiters() {
        while (!waiters_.empty() && try_acquire(waiters_.front()->wants, 0)) {
            Request& admitted = *waiters_.front();
            waiters_.erase(admitted);
            admitted.waiter.signal([&] { admitted.granted = true; });
        }
        if (waiters_.empty()) state_.fetch_and(~queued, std::memory_order_relaxed);
    }

    std::atomic<State> state_{0};
    mutable std::mutex mutex_;
    IntrusiveList<Request> waiters_;
};

}  // namespace weft::detail
