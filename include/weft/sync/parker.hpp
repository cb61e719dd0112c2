#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace weft::detail {

using Clock = std::chrono::steady_clock;

/// Tells the processor that this thread is spinning.
inline void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

/// Where one thread sleeps until others post events, which are the bits of a mask. Never allocates,
/// and costs a few stores if nobody sleeps or posts.
class Parker {
public:
    using Events = unsigned;

    Parker() = default;
    Parker(const Parker&) = delete;
    Parker& operator=(const Parker&) = delete;

    /// Waits for a `post` whose effects the owner has seen, but which has yet to return.
    ~Parker() {
        if (visited_.load(std::memory_order_relaxed)) {
            const std::lock_guard guard(mutex_);
        }
    }

    /// Any thread: runs `update`, then adds `events` and wakes the owner.
    void post(Events events, auto&& update) noexcept {
        const std::lock_guard guard(mutex_);
        visited_.store(true, std::memory_order_relaxed);
        update();
        events_.fetch_or(events, std::memory_order_release);
        if (wake_ != nullptr) wake_->notify_one();
    }

    void post(Events events) noexcept {
        post(events, [] {});
    }

    /// Owner: clears `events`, and says whether any of them had been posted.
    bool take(Events events) noexcept {
        return (events_.load(std::memory_order_relaxed) & events) != 0 &&
               (events_.fetch_and(~events, std::memory_order_acquire) & events) != 0;
    }

    /// Owner: blocks until there is an event to take, or until `time`.
    void park_until(Clock::time_point time) {
        const auto posted = [this] { return events_.load(std::memory_order_relaxed) != 0; };
        std::condition_variable wake;
        std::unique_lock guard(mutex_);
        wake_ = &wake;
        if (time == Clock::time_point::max()) {
            wake.wait(guard, posted);
        } else {
            wake.wait_until(guard, time, posted);
        }
        wake_ = nullptr;
    }

private:
    std::atomic<Events> events_{0};
    std::atomic<bool> visited_{false};
    std::mutex mutex_;
    std::condition_variable* wake_ = nullptr;
};

}  // namespace weft::detail
