#pragma once

#include <chrono>
#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/timeout.hpp>
#include <weft/sync/clean_stop.hpp>
#include <weft/sync/coordinator_state.hpp>
#include <weft/sync/thread_key.hpp>
#include <weft/sync/wait.hpp>

namespace weft {
namespace detail {

struct CoordinatorAccess;

template <class Callable>
concept ThreadBody = std::invocable<std::decay_t<Callable>, std::stop_token> ||
                     std::invocable<std::decay_t<Callable>>;

/// A `std::thread` or `std::jthread` that is being moved in.
template <class Thread>
concept MovedThread = std::same_as<Thread, std::thread> || std::same_as<Thread, std::jthread>;

/// Joins an adopted thread. The standard has no timed join, so this takes a thread of its own.
template <MovedThread Thread>
struct Watch {
    std::stop_token stop;
    Thread thread{};

    void operator()() {
        if constexpr (std::same_as<Thread, std::jthread>) {
            const std::stop_callback pass_on(
                stop, [source = thread.get_stop_source()]() mutable { source.request_stop(); });
            thread.join();
        } else {
            thread.join();
        }
    }
};

}  // namespace detail

/// Stops a group of threads together, and brings their first error to whoever joins them. In the
/// threads that it started or adopted, a stop turns every weft call that would block into a
/// `CancelledError`. All members are thread-safe, and only those that say so block.
class Coordinator {
public:
    static constexpr std::chrono::seconds default_grace_period{120};

    /// The scope of `adopt_this_thread`.
    class [[nodiscard]] Adoption {
    public:
        Adoption(const Adoption&) = delete;
        Adoption& operator=(const Adoption&) = delete;
        ~Adoption() { state_->leave(membership_); }

    private:
        friend class Coordinator;

        Adoption(std::shared_ptr<detail::CoordinatorState> state, std::string name)
            : state_(std::move(state)), membership_(state_->enter(std::move(name))) {}

        std::shared_ptr<detail::CoordinatorState> state_;
        detail::CoordinatorState::Membership membership_;
    };

    /// `OutOfRangeError`, the end of the input, is a clean stop: `join` does not raise it.
    Coordinator() : Coordinator(clean_stop_on<OutOfRangeError>) {}

    /// Replaces that default: `weft::Coordinator coord{weft::clean_stop_on<Converged>};`.
    template <class... Errors>
    explicit Coordinator(CleanStopOn<Errors...>)
        : state_(std::make_shared<detail::CoordinatorState>(&detail::is_any_error<Errors...>)) {}

    Coordinator(const Coordinator&) = delete;
    Coordinator& operator=(const Coordinator&) = delete;

    /// Stops, and blocks until the threads end, however long that takes. Drops any error.
    ~Coordinator() {
        state_->request_stop();
        state_->join_others();
    }

    /// Runs `callable` on a new thread, with `stop_token()` if it takes one. Whatever it throws
    /// is reported as by `request_stop`. Allocates; raises `ResourceExhaustedError` if the system
    /// has no thread to give. `name` appears in messages.
    template <detail::ThreadBody Callable>
    void spawn(std::string name, Callable&& callable) {
        auto run = [&state = *state_, stop = stop_token(),
                    body = std::forward<Callable>(callable)]() mutable {
            try {
                invoke_body(std::move(body), std::move(stop));
            } catch (...) {
                state.record(std::current_exception());
                state.request_stop();
            }
        };
        auto task = std::make_unique<decltype(run)>(std::move(run));
        state_->start(std::move(name), task);
    }

    template <detail::ThreadBody Callable>
    void spawn(Callable&& callable) {
        spawn({}, std::forward<Callable>(callable));
    }

    /// Takes over a running `std::thread` or `std::jthread`, even one that is already blocked. A
    /// stop also reaches a `std::jthread`'s own token. The thread must catch its errors, the stop's
    /// `CancelledError` included: see `stop_on_exception`. One that is not joinable is ignored.
    /// Starts a thread that waits for it; if that fails, `thread` stays with the caller.
    template <detail::MovedThread Thread>
    void adopt(std::string name, Thread&& thread) {
        if (!thread.joinable()) return;
        const auto key = detail::ThreadKey::of(thread);
        auto watch = std::make_unique<detail::Watch<Thread>>();
        watch->stop = stop_token();
        watch->thread.swap(thread);
        try {
            state_->start(std::move(name), watch, key);
        } catch (...) {
            watch->thread.swap(thread);
            throw;
        }
    }

    template <detail::MovedThread Thread>
    void adopt(Thread&& thread) {
        adopt({}, std::forward<Thread>(thread));
    }

    /// While the result lives, a stop cancels the calling thread's waits and `join` waits for it.
    Adoption adopt_this_thread(std::string name = {}) { return {state_, std::move(name)}; }

    /// One atomic load.
    [[nodiscard]] bool should_stop() const noexcept { return state_->should_stop(); }

    /// A token that the next stop, or the present one, sets for good.
    [[nodiscard]] std::stop_token stop_token() const { return state_->stop_token(); }

    /// Can be repeated. Runs the token's callbacks on this thread.
    void request_stop() noexcept { state_->request_stop(); }

    /// Also keeps `error` for `join`, if it is the first. A clean-stop error does not count, nor
    /// does a `CancelledError` after a stop. Once `join` has ended, nobody would see the error, so
    /// it is raised here.
    void request_stop(const std::exception_ptr& error) {
        const bool will_be_seen = state_->record(error);
        state_->request_stop();
        if (!will_be_seen) std::rethrow_exception(error);
    }

    /// Runs `callable` on this thread, and passes whatever it throws to `request_stop`.
    template <std::invocable Callable>
    void stop_on_exception(Callable&& callable) {
        try {
            static_cast<void>(std::invoke(std::forward<Callable>(callable)));
        } catch (...) {
            request_stop(std::current_exception());
        }
    }

    /// Blocks until a stop is requested.
    void wait_for_stop() const { state_->wait_for_stop({}); }

    /// Blocks for at most `limit`. True if a stop was requested.
    template <class Rep, class Period>
    bool wait_for_stop(std::chrono::duration<Rep, Period> limit) const {
        return state_->wait_for_stop(detail::limits_of(timeout(limit)));
    }

    /// Blocks until all threads have ended, those added meanwhile too, then raises the first error.
    /// Requests no stop, but after one it waits only for `grace_period`. Threads that outlast it
    /// keep running, and a `DeadlineExceededError` names them unless there is an error to raise.
    /// In one of the coordinator's own threads it raises `FailedPreconditionError`.
    template <class Rep, class Period>
    void join(std::chrono::duration<Rep, Period> grace_period) {
        const std::string stragglers = state_->join(timeout(grace_period));
        rethrow_if_failed();
        if (!stragglers.empty()) {
            throw DeadlineExceededError(
                "weft: Coordinator: still running after the stop's grace period: " + stragglers);
        }
    }

    void join() { join(default_grace_period); }

    /// Raises the first error reported so far, if any.
    void rethrow_if_failed() const {
        if (const std::exception_ptr error = state_->error()) std::rethrow_exception(error);
    }

    /// Forgets the stop and the error, for another round after `join`. Earlier tokens stay stopped.
    void clear_stop() { state_->clear_stop(); }

private:
    friend struct detail::CoordinatorAccess;

    template <class Body>
    static void invoke_body(Body&& body, std::stop_token&& stop) {
        if constexpr (std::invocable<Body, std::stop_token>) {
            static_cast<void>(std::invoke(std::forward<Body>(body), std::move(stop)));
        } else {
            static_cast<void>(std::invoke(std::forward<Body>(body)));
        }
    }

    std::shared_ptr<detail::CoordinatorState> state_;
};

namespace detail {

/// For queue runners, which store an error in their queue between recording it and stopping.
struct CoordinatorAccess {
    /// `request_stop(error)` without the stop.
    static void record(Coordinator& coordinator, const std::exception_ptr& error) noexcept {
        coordinator.state_->record(error);
    }

    /// The first real error, or null.
    static std::exception_ptr error(const Coordinator& coordinator) noexcept {
        return coordinator.state_->error();
    }
};

}  // namespace detail
}  // namespace weft
