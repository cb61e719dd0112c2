#pragma once

#include <cstdint>

#include <weft/core/draws.hpp>
#include <weft/core/index.hpp>
#include <weft/data/item_pool.hpp>

namespace weft::detail::pipeline {

/// How a stage's order changes from pass to pass.
struct Shuffling {
    /// Later stages may have made the items far larger than those that the shuffle holds.
    static constexpr Index largest_buffer = 1024;

    Index buffer_size = 1;  ///< Of the last shuffle that gives new orders, in this stage's items.
    std::uint64_t seed = 0;
    bool repeats_for_ever = false;
};

/// That of its input, unless the stage has a `shuffling` of its own.
Shuffling shuffling_of([[maybe_unused]] const auto& stage) {
    if constexpr (requires { stage.shuffling(); }) {
        return stage.shuffling();
    } else if constexpr (requires { stage.input; }) {
        return shuffling_of(stage.input);
    } else {
        return {};
    }
}

/// Keeps the next items at hand, and gives a random one of them each time.
template <class Item>
class ShuffleBuffer {
public:
    ShuffleBuffer(Index size, Draws draws) noexcept : size_(size), draws_(draws) {}

    /// Both this and `draw` are like a cursor's `next`.
    bool next(Item& item, const auto& draw) {
        items_.fill(size_, draw);
        if (items_.size() == 0) return false;
        items_.take(draws_.below(items_.size()), item);
        return true;
    }

private:
    Index size_;
    Draws draws_;
    ItemPool<Item> items_;
};

}  // namespace weft::detail::pipeline
