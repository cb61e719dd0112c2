#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <weft/core/index.hpp>

namespace weft::detail::pipeline {

/// Items drawn from a cursor and not yet passed on. Vacated places keep their buffers.
template <class Item>
class ItemPool {
public:
    /// Draws until there are `count` items or the input ends. If it throws, those drawn stay.
    void fill(auto& cursor, Index count) {
        while (std::cmp_less(size_, count)) {
            if (size_ == places_.size()) places_.emplace_back();
            if (!cursor.next(places_[size_])) return;
            ++size_;
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// Swaps one item out. The last one takes its place.
    void take(std::size_t position, Item& item) noexcept {
        std::swap(item, places_[position]);
        if (position != --size_) std::swap(places_[position], places_[size_]);
    }

    /// Removes all the items, which stay readable until the next `fill`.
    std::span<const Item> take_all() noexcept { return {places_.data(), std::exchange(size_, 0)}; }

private:
    std::vector<Item> places_;
    std::size_t size_ = 0;
};

}  // namespace weft::detail::pipeline
