#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/core/draws.hpp>
#include <weft/core/index.hpp>
#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

struct FixedOrder {};

/// Keeps a buffer full of the input's next items, and yields a random one of them each time.
template <Stage Input>
struct Shuffle {
    using Item = typename Input::Item;

    Input input;
    Index buffer_size;
    std::uint64_t seed;
    bool reshuffles;  ///< Otherwise every pass draws as the first does.

    [[nodiscard]] Length length() const { return input.length(); }

    [[nodiscard]] Shuffling shuffling() const {
        const Shuffling before = shuffling_of(input);
        if (!reshuffles || buffer_size == 1) return before;
        return {std::min(buffer_size, Shuffling::largest_buffer), seed, before.repeats_for_ever};
    }

    class Cursor {
    public:
        Cursor(const Shuffle& stage, const Pass& pass)
            : input_(stage.input, pass),
              buffer_(stage.buffer_size, Draws(stage.seed, stage.reshuffles ? pass.number : 0)) {}

        bool next(Item& item) {
            return buffer_.next(item, [this](Item& place) { return input_.next(place); });
        }

    private:
        typename Input::Cursor input_;
        ShuffleBuffer<Item> buffer_;
    };
};

}  // namespace weft::detail::pipeline

namespace weft::data {

/// Makes `shuffle` permute every pass in the same way.
inline constexpr detail::pipeline::FixedOrder fixed_order{};

}  // namespace weft::data
