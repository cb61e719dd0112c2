#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <optional>
#include <string>

#include <weft/core/errors.hpp>
#include <weft/core/misuse.hpp>
#include <weft/core/stop_token.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/core/timeout.hpp>
#include <weft/sync/parker.hpp>
#include <weft/sync/supervision.hpp>

namespace weft::detail {

/// What may cut a call's waits short. The tokens must outlive it.
struct WaitLimits {
    Clock::time_point deadline = Clock::time_point::max();
    const std::stop_token* token = nullptr;
    const std::stop_token* session_closed = nullptr;
    bool heeds_coordinator = true;

    /// Starts the clock. Of several timeouts, the shortest counts.
    void add(Timeout limit) noexcept {
        const Clock::time_point now = Clock::now();
        if (limit.duration() < deadline - now) deadline = now + limit.duration();
    }

    void add(const std::stop_token& stop) noexcept { token = &stop; }

    bool is_overdue() const noexcept {
        return deadline != Clock::time_point::max() && Clock::now() >= deadline;
    }
};

inline bool is_stopped(const std::stop_token* token) noexcept {
    return token != nullptr && token->stop_requested();
}

/// The limits that a public call's trailing arguments ask for.
template <WaitOption... Options>
WaitLimits limits_of(const Options&... options) noexcept {
    static_assert(detail::holds<((0 + ... + int{std::same_as<Options, std::stop_token>}) <= 1)>,
                  "weft: a call takes at most one std::stop_token");
    WaitLimits limits;
    (limits.add(options), ...);
    return limits;
}

/// Why a sleep ended. All but `signalled` are interruptions.
enum class Wake { signalled, deadline, token, session_closed, coordinator };

/// One call's means to sleep. It lives on that call's stack, and may wait on several queues at
/// once. Never allocates or polls, and is nearly free if it never sleeps.
class Waiter {
public:
    explicit Waiter(const WaitLimits& limits) noexcept : limits_(limits) {}

    /// Any thread: runs `update` and wakes the owner. An owner that sees the update through an
    /// atomic (release, then acquire) may destroy the Waiter at once. `update` must not block.
    void signal(auto&& update) noexcept {
        Wakeups at_once;
        signal(update, at_once);
    }

    /// The same, but leaves the waking to `wakeups`.
    void signal(auto&& update, Wakeups& wakeups) noexcept {
        parker_.post(signalled, update, wakeups);
    }

    /// Owner: blocks until a signal, an interruption or `alarm`, which counts as a signal. A signal
    /// wins over an interruption. It may be one whose update was already seen, so call in a loop.
    Wake sleep(Clock::time_point alarm = Clock::time_point::max()) {
        if (spin()) return Wake::signalled;
        park_until(std::min(alarm, limits_.deadline));

        // Every sleep looks for interruptions afresh, so none may be left over.
        const bool stopped = parker_.take(coordinator_stopped);
        parker_.take(token_stopped);
        if (parker_.take(signalled)) return Wake::signalled;
        if (is_stopped(limits_.session_closed)) return Wake::session_closed;
        if (is_stopped(limits_.token)) return Wake::token;
        if (stopped) return Wake::coordinator;
        return limits_.is_overdue() ? Wake::deadline : Wake::signalled;
    }

private:
    static constexpr Parker::Events signalled = 1;
    static constexpr Parker::Events token_stopped = 2;
    static constexpr Parker::Events coordinator_stopped = 4;

    struct OnStop {
        Parker* parker;
        void operator()() const noexcept { parker->post(token_stopped); }
    };

    bool spin() noexcept {
        if (parker_.take(signalled)) return true;
        const Clock::duration budget = SpinBudget::get();
        if (budget == Clock::duration::zero() || limits_.is_overdue()) return false;
        return spin_until([this] { return parker_.take(signalled); }, budget);
    }

    [[gnu::cold, gnu::noinline]] void park_until(Clock::time_point time) {
        std::optional<std::stop_callback<OnStop>> on_token;
        std::optional<std::stop_callback<OnStop>> on_close;
        std::optional<SupervisedSleep> supervised;
        if (limits_.token) on_token.emplace(*limits_.token, OnStop{&parker_});
        if (limits_.session_closed) on_close.emplace(*limits_.session_closed, OnStop{&parker_});
        if (limits_.heeds_coordinator) supervised.emplace(parker_, coordinator_stopped);

        const int core = current_core();
        const Clock::time_point start = Clock::now();
        parker_.park_until(time);
        SpinBudget::learn(core, parker_.wakers_core(), Clock::now() - start);
    }

    WaitLimits limits_;
    Parker parker_;
};

/// `waited_for` is a noun phrase, such as "an element of queue 'examples'".
inline std::string interruption_message(Wake wake, const std::string& waited_for) {
    switch (wake) {
        case Wake::deadline:
            return str_cat({"weft: timed out waiting for ", waited_for});
        case Wake::session_closed:
            return str_cat({"weft: the Session was closed while waiting for ", waited_for});
        case Wake::coordinator:
            return str_cat(
                {"weft: cancelled by a Coordinator's stop while waiting for ", waited_for});
        default:
            return str_cat({"weft: cancelled by a stop token while waiting for ", waited_for});
    }
}

/// Raises `DeadlineExceededError` for a deadline, and otherwise `CancelledError`.
[[noreturn, gnu::cold]] inline void throw_interrupted(Wake wake, const std::string& waited_for) {
    const std::string message = interruption_message(wake, waited_for);
    if (wake == Wake::deadline) throw DeadlineExceededError(message);
    throw CancelledError(message);
}

}  // namespace weft::detail
