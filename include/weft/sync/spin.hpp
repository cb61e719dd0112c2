#pragma once

// Waiting without sleeping, always for a bounded time.

#include <chrono>
#include <thread>

#include <weft/core/compiler.hpp>
#include <weft/sync/sleep.hpp>

#if defined(__linux__)
#include <sched.h>
#endif

namespace weft::detail {

/// Spins until `is_over()`, or for about `limit`. Says which.
bool spin_until(const auto& is_over, Clock::duration limit) noexcept {
    constexpr int spins_per_look_at_clock = 16;
    for (Clock::time_point end = no_deadline;;) {
        for (int spin = 0; spin < spins_per_look_at_clock; ++spin) {
            if (is_over()) return true;
            relax();
        }
        const Clock::time_point now = Clock::now();
        if (end == no_deadline) end = now + limit;
        if (now >= end) return is_over();
    }
}

/// The same, for a thread that shares its core with the one it waits for. For any other, a yield
/// on a busy machine would give a whole time slice to another process.
bool yield_until(const auto& is_over, Clock::duration limit) noexcept {
    const Clock::time_point end = Clock::now() + limit;
    while (!is_over() && Clock::now() < end) std::this_thread::yield();
    return is_over();
}

/// Pauses that double. A thread that keeps off a cache line meanwhile lets another work on it at
/// full speed.
class Backoff {
public:
    constexpr Backoff(int first_spins, int last_spins) noexcept
        : spins_(first_spins), last_spins_(last_spins) {}

    /// False, without a pause, once the last is over.
    bool pause() noexcept {
        if (spins_ > last_spins_) return false;
        for (int spin = 0; spin < spins_; ++spin) relax();
        spins_ *= 2;
        return true;
    }

private:
    int spins_;
    int last_spins_;
};

inline constexpr int unknown_core = -1;

/// Where this thread runs at the moment. Spinning for a thread on the same core only delays it.
inline int current_core() noexcept {
#if defined(__linux__)
    return sched_getcpu();
#else
    return unknown_core;
#endif
}

/// How long this thread spins before it sleeps, going by how its last sleep ended. Only a hint, so
/// each shared library may have its own.
class SpinBudget {
public:
    [[nodiscard]] static Clock::duration get() noexcept { return budget; }

    /// The thread fell asleep on `core`, and was woken from `wakers_core` after `length`.
    static void learn(int core, int wakers_core, Clock::duration length) noexcept {
        if (wakers_core == unknown_core) {
            budget = usual;
        } else if (wakers_core == core) {
            budget = Clock::duration::zero();
        } else {
            budget = length < 2 * extended ? extended : usual;
        }
    }

private:
    static constexpr Clock::duration usual = std::chrono::microseconds(2);

    /// Outlasts the waking of an idle core. Two threads that feed each other would otherwise each
    /// fall asleep while the other is still waking up.
    static constexpr Clock::duration extended = std::chrono::microseconds(50);

    static inline thread_local constinit Clock::duration budget = usual;
};

}  // namespace weft::detail
