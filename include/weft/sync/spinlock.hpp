#pragma once

#include <atomic>
#include <chrono>

#include <weft/sync/sleep.hpp>
#include <weft/sync/spin.hpp>

namespace weft::detail {

/// A lock for a few instructions, at half the cost of a mutex: unlocking is a plain store. It is
/// not fair. Its last user may destroy it as soon as it has had it.
class Spinlock {
public:
    void lock() noexcept {
        if (!try_take()) [[unlikely]] {
            wait();
        }
    }

    void unlock() noexcept {
        const bool has_sleepers = has_sleepers_.load(std::memory_order_relaxed);
        if (has_sleepers) has_sleepers_.store(false, std::memory_order_relaxed);
        is_held_.store(0, std::memory_order_release);
        if (has_sleepers) [[unlikely]] {
            wake_sleepers(&is_held_);
        }
    }

    [[nodiscard]] bool is_held() const noexcept { return is_held_.load() != 0; }

private:
    /// A holder that is interrupted within `unlock` can miss a sleeper, who then wakes by itself.
    static constexpr std::chrono::milliseconds longest_sleep{1};

    bool try_take() noexcept { return is_held_.exchange(1, std::memory_order_acquire) == 0; }

    /// A holder that outlasts the pauses has lost its core, and may need this one.
    [[gnu::noinline]] void wait() noexcept {
        for (Backoff backoff(16, 256);;) {
            if (!backoff.pause()) {
                has_sleepers_.store(true);
                sleep_while(is_held_, 1, Clock::now() + longest_sleep);
            }
            if (is_held_.load(std::memory_order_relaxed) == 0 && try_take()) return;
        }
    }

    SleepWord is_held_{0};
    std::atomic<bool> has_sleepers_{false};
};

}  // namespace weft::detail
