#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include <weft/data/sleeper.hpp>

namespace weft::detail::pipeline {

/// A ring of places that workers claim in turn and fill in any order, and that one consumer empties
/// in the order of the claims. The waits raise `CancelledError` on their `stop`.
template <class Item>
class OrderedSlots {
public:
    struct Slot {
        Item item{};
        std::exception_ptr error{};
        bool is_end = false;
        bool is_filled = false;
    };

    explicit OrderedSlots(std::size_t count) : slots_(count) {}

    /// One worker at a time: blocks for the next place, which is that worker's until `publish`.
    Slot& claim(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        claimant_.wait(lock, stop, "room for a mapped element",
                       [this] { return claimed_ - taken_ < slots_.size(); });
        return slots_[claimed_++ % slots_.size()];
    }

    void publish(Slot& slot) noexcept {
        const std::lock_guard lock(mutex_);
        slot.is_filled = true;
        if (&slot == &front()) consumer_.wake();
    }

    /// Consumer: blocks for the next item, and throws if that is an error. False at the end.
    bool take(Item& item, const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        Slot& slot = front();
        consumer_.wait(lock, stop, "a dataset's next element", [&] { return slot.is_filled; });
        if (slot.is_end) return false;

        std::swap(slot.item, item);
        slot.is_filled = false;
        ++taken_;
        claimant_.wake();
        if (slot.error) std::rethrow_exception(std::exchange(slot.error, nullptr));
        return true;
    }

private:
    Slot& front() noexcept { return slots_[taken_ % slots_.size()]; }

    std::mutex mutex_;
    Sleeper claimant_;
    Sleeper consumer_;
    std::vector<Slot> slots_;
    std::size_t claimed_ = 0;
    std::size_t taken_ = 0;
};

}  // namespace weft::detail::pipeline
