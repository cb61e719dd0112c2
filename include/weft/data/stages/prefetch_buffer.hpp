#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/data/item.hpp>
#include <weft/data/sleeper.hpp>
#include <weft/data/stages/prefetch_depth.hpp>
#include <weft/sync/parker.hpp>
#include <weft/sync/spinlock.hpp>

namespace weft::detail::pipeline {

/// Carries items and errors, in order, from one producing thread to one consuming thread. Items are
/// swapped in and out, so used buffers travel back to the producer.
///
/// Waking a thread costs the waker microseconds, too much to pay per item in a fast loop. So a
/// producer that finds the buffer full sleeps for a fixed interval, which the consumer cuts short
/// only when half the items are gone. Only after a whole interval without a `take` does it wait for
/// the next one.
template <class Item>
class alignas(alignment) PrefetchBuffer {
public:
    explicit PrefetchBuffer(PrefetchDepth depth) noexcept : depth_(depth) {}

    /// Producer: blocks until one more item is wanted. False once cancelled.
    bool wait_for_room() {
        std::unique_lock lock(lock_);
        if (size_ < depth_.items()) return !cancelled_;
        const Clock::time_point pause = Clock::now();
        first_pause_ = std::min(first_pause_, pause);
        depth_.note_full(paused_, pause - first_pause_);
        wake_at_size_ = size_ / 2;
        if (sleep_until(pause + refill_interval, lock)) {
            depth_.note_shortage();
        } else if (size_ == depth_.items()) {
            wake_at_size_ = size_ - 1;
            sleep_until(no_deadline, lock);
        }
        wake_at_size_ = awake;
        paused_ += Clock::now() - pause;
        return !cancelled_;
    }

    /// Producer: appends `error` if there is one, else `item`.
    void put(Item& item, std::exception_ptr error) {
        Wakeups wakeups;
        const std::lock_guard lock(lock_);
        if (size_ == std::ssize(ring_)) widen();
        if (!error) depth_.note_item(bytes_of(item));
        Slot& slot = *slot_at(size_++);
        std::swap(slot.item, item);
        slot.error = std::move(error);
        consumer_.wake(wakeups);
    }

    /// Producer: nothing more will come, but for `error` if there is one.
    void finish(std::exception_ptr error) noexcept {
        const std::lock_guard lock(lock_);
        finished_ = true;
        last_error_ = std::move(error);
        consumer_.wake();
    }

    /// Consumer: blocks for the next item, and throws if that is an error. False at the end.
    /// `stop`, or a coordinator's, ends the wait with `CancelledError`.
    bool take(Item& item, const std::stop_token& stop) {
        std::unique_lock lock(lock_);
        if (size_ == 0) depth_.note_shortage();
        consumer_.wait(lock, stop, "a dataset's next element",
                       [this] { return size_ > 0 || finished_; });
        if (cancelled_) throw CancelledError("weft: prefetch: the dataset's pass was stopped");
        if (size_ == 0) {
            if (last_error_) std::rethrow_exception(std::exchange(last_error_, nullptr));
            return false;
        }

        std::unique_ptr<Slot>& first = slot_at(0);
        Slot& slot = *first;
        std::swap(slot.item, item);
        const std::exception_ptr error = std::exchange(slot.error, nullptr);
        front_ = (front_ + 1) % std::ssize(ring_);
        // The used buffer goes where the producer looks next. Left here, it would be out of cache
        // by the time that the ring comes round.
        if (--size_ + 1 < std::ssize(ring_)) first.swap(slot_at(size_));
        if (size_ <= wake_at_size_) {
            wake_at_size_ = awake;
            lock.unlock();
            producer_.post(woken);
        }
        if (error) std::rethrow_exception(error);
        return true;
    }

    /// Any thread: ends the producer's waits, now and later, and makes `take` throw.
    void cancel() noexcept {
        {
            const std::lock_guard lock(lock_);
            cancelled_ = true;
        }
        producer_.post(woken);
    }

private:
    struct Slot {
        Item item{};
        std::exception_ptr error{};
    };

    static constexpr std::chrono::milliseconds refill_interval{1};
    static constexpr Index awake = -1;
    static constexpr Parker::Events woken = 1;

    /// Producer: false if `time` came first.
    bool sleep_until(Clock::time_point time, std::unique_lock<Spinlock>& lock) noexcept {
        while (wake_at_size_ != awake && !cancelled_) {
            if (Clock::now() >= time) return false;
            lock.unlock();
            producer_.park_until(time);
            producer_.take(woken);
            lock.lock();
        }
        return true;
    }

    std::unique_ptr<Slot>& slot_at(Index offset) noexcept {
        return ring_[static_cast<std::size_t>((front_ + offset) % std::ssize(ring_))];
    }

    /// The ring grows on demand, so a generous depth costs nothing until it is used.
    [[gnu::cold]] void widen() {
        std::rotate(ring_.begin(), ring_.begin() + std::exchange(front_, 0), ring_.end());
        const Index slots = std::clamp<Index>(2 * size_, 1, depth_.items());
        while (std::ssize(ring_) < slots) ring_.push_back(std::make_unique<Slot>());
    }

    Spinlock lock_;
    Parker producer_;
    Sleeper consumer_;
    PrefetchDepth depth_;
    Clock::time_point first_pause_ = Clock::time_point::max();
    Clock::duration paused_{};
    std::vector<std::unique_ptr<Slot>> ring_;
    Index front_ = 0;
    Index size_ = 0;
    Index wake_at_size_ = awake;
    std::exception_ptr last_error_;
    bool finished_ = false;
    bool cancelled_ = false;
};

}  // namespace weft::detail::pipeline
