#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/sync/sleep.hpp>
#include <weft/sync/spin.hpp>

namespace weft::detail {

/// Threads to wake when this is destroyed, which should be after unlocking: a woken thread may take
/// over its waker's core, and go straight for the same lock.
class Wakeups {
public:
    Wakeups() = default;
    Wakeups(const Wakeups&) = delete;
    Wakeups& operator=(const Wakeups&) = delete;

    ~Wakeups() {
        for (std::size_t i = 0; i < count_; ++i) wake_sleepers(words_[i]);
    }

    void add(const SleepWord* word) noexcept {
        if (count_ == words_.size()) return wake_sleepers(word);
        words_[count_++] = word;
    }

private:
    std::array<const SleepWord*, 8> words_;
    std::size_t count_ = 0;
};

/// Where one thread sleeps until others post events, which are the lowest eight bits of a mask.
/// Never allocates, and costs a few stores if nobody sleeps or posts.
class Parker {
public:
    using Events = std::uint32_t;

    Parker() = default;
    Parker(const Parker&) = delete;
    Parker& operator=(const Parker&) = delete;

    /// Waits for a `post` whose update the owner has seen, but which has yet to add its events.
    ~Parker() {
        if (state_.load(std::memory_order_acquire) >= poster) [[unlikely]] {
            await_posters();
        }
    }

    /// Any thread: runs `update`, then adds `events` and has the owner woken.
    void post(Events events, auto&& update, Wakeups& wakeups) noexcept {
        // An owner that sees the update, which releases, sees this too.
        std::uint32_t state = state_.fetch_add(poster, std::memory_order_relaxed) + poster;
        if ((state & asleep) != 0) wakers_core_.store(current_core(), std::memory_order_relaxed);
        update();
        while (!state_.compare_exchange_weak(state, ((state - poster) & ~asleep) | events,
                                             std::memory_order_release,
                                             std::memory_order_relaxed)) {
        }
        if ((state & asleep) != 0) wakeups.add(&state_);
    }

    void post(Events events) noexcept {
        Wakeups at_once;
        post(events, [] {}, at_once);
    }

    /// Owner: clears `events`, and says whether any of them had been posted.
    bool take(Events events) noexcept {
        return (state_.load(std::memory_order_relaxed) & events) != 0 &&
               (state_.fetch_and(~events, std::memory_order_acquire) & events) != 0;
    }

    /// Owner: blocks until there is an event to take, or until `time`.
    void park_until(Clock::time_point time) noexcept {
        sleep_unless([](std::uint32_t state) { return (state & all_events) != 0; }, time);
    }

    /// Owner: where the thread ran that last found it asleep.
    [[nodiscard]] int wakers_core() const noexcept {
        return wakers_core_.load(std::memory_order_relaxed);
    }

private:
    static constexpr std::uint32_t all_events = 0xff;
    static constexpr std::uint32_t asleep = 0x100;
    static constexpr std::uint32_t poster = 0x200;  ///< The remaining bits count posts under way.

    void sleep_unless(auto is_over, Clock::time_point time) noexcept {
        // The kernel would round even a sleep that is already over up to its timer slack.
        while (!is_over(state_.load(std::memory_order_acquire)) &&
               (time == no_deadline || Clock::now() < time)) {
            const std::uint32_t state = state_.fetch_or(asleep, std::memory_order_relaxed) | asleep;
            if (!is_over(state)) sleep_while(state_, state, time);
        }
    }

    [[gnu::noinline]] void await_posters() noexcept {
        const auto are_gone = [](std::uint32_t state) { return state < poster; };
        spin_until([&] { return are_gone(state_.load(std::memory_order_relaxed)); },
                   std::chrono::microseconds(1));
        sleep_unless(are_gone, no_deadline);
    }

    SleepWord state_{0};
    std::atomic<int> wakers_core_{unknown_core};
};

}  // namespace weft::detail
