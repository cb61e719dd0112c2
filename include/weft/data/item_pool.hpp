#pragma once

#include <algorithm>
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
    /// Calls `draw`, which is like a cursor's `next`, until there are `count` items or it ends. If
    /// it throws, those drawn stay.
    void fill(Index count, const auto& draw) {
        while (std::cmp_less(size_, count)) {
            if (size_ == places_.size()) add_place();
            if (!draw(places_[size_])) return;
            ++size_;
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// Swaps one item out. The last one takes its place.
    void take(std::size_t position, Item& item) {
        std::swap(item, places_[position]);
        if (position != --size_) std::swap(places_[position], places_[size_]);
    }

    [[nodiscard]] std::span<Item> items() noexcept { return {places_.data(), size_}; }

    /// Removes the first `count` items, or all there are, and says how many that was.
    Index drop_front(Index count) {
        const auto all = items();
        const Index dropped = std::min(count, std::ssize(all));
        for (auto kept = all.begin() + dropped; dropped > 0 && kept != all.end(); ++kept)
            std::swap(kept[-dropped], *kept);
        size_ -= static_cast<std::size_t>(dropped);
        return dropped;
    }

private:
    [[gnu::cold]] void add_place() { places_.emplace_back(); }

    std::vector<Item> places_;
    std::size_t size_ = 0;
};

}  // namespace weft::detail::pipeline
