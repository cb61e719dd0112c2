#pragma once

// Sleeping on an atomic word. Unlike `std::atomic::wait` it takes a deadline, never spins or
// yields, and lets the word die before its waker is done.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#if defined(__linux__) && defined(__LP64__)
#include <ctime>
#include <limits>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#else
#include <condition_variable>
#include <mutex>
#endif

namespace weft::detail {

using Clock = std::chrono::steady_clock;
using SleepWord = std::atomic<std::uint32_t>;

inline constexpr Clock::time_point no_deadline = Clock::time_point::max();

#if defined(__linux__) && defined(__LP64__)

/// Blocks if `word` is `value`, until a wake or the deadline. May return early, and orders nothing.
inline void sleep_while(const SleepWord& word, std::uint32_t value,
                        Clock::time_point deadline) noexcept {
    std::timespec left{};
    if (deadline != no_deadline) {
        const auto wait = std::max(deadline - Clock::now(), Clock::duration::zero());
        const auto seconds = std::chrono::floor<std::chrono::seconds>(wait);
        left.tv_sec = seconds.count();
        left.tv_nsec = std::chrono::nanoseconds(wait - seconds).count();
    }
    ::syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value,
              deadline == no_deadline ? nullptr : &left);
}

/// Call after changing the word. Only its address is used, so it may be gone by now.
inline void wake_sleepers(const SleepWord* word) noexcept {
    ::syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, std::numeric_limits<int>::max());
}

#else

struct SleepBucket {
    std::mutex mutex;
    std::condition_variable wake;
};

/// Default visibility makes it one table for all the shared libraries of a process. It is never
/// destroyed, since threads may sleep until the process ends.
[[gnu::visibility("default")]] inline SleepBucket& sleep_bucket(const SleepWord* word) noexcept {
    constexpr std::uintptr_t prime = 61;
    static union Table {
        Table() : buckets{} {}
        ~Table() {}
        SleepBucket buckets[prime];
    } table;
    return table.buckets[reinterpret_cast<std::uintptr_t>(word) % prime];
}

inline void sleep_while(const SleepWord& word, std::uint32_t value,
                        Clock::time_point deadline) noexcept {
    SleepBucket& bucket = sleep_bucket(&word);
    std::unique_lock guard(bucket.mutex);
    if (word.load(std::memory_order_relaxed) != value) return;
    if (deadline == no_deadline) return bucket.wake.wait(guard);
    bucket.wake.wait_until(guard, deadline);
}

inline void wake_sleepers(const SleepWord* word) noexcept {
    SleepBucket& bucket = sleep_bucket(word);
    const std::lock_guard guard(bucket.mutex);
    bucket.wake.notify_all();
}

#endif

}  // namespace weft::detail
