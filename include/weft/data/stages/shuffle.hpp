#pragma once

#include <cstdint>

#include <weft/core/draws.hpp>
#include <weft/core/index.hpp>
#include <weft/data/item_pool.hpp>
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

    class Cursor {
    public:
        Cursor(const Shuffle& stage, const Pass& pass)
            : stage_(stage),
              input_(stage.input, pass),
              draws_(stage.seed, stage.reshuffles ? pass.number : 0) {}

        bool next(Item& item) {
            buffer_.fill(stage_.buffer_size, [this](Item& place) { return input_.next(place); });
            if (buffer_.size() == 0) return false;
            buffer_.take(draws_.below(buffer_.size()), item);
            return true;
        }

    private:
        const Shuffle& stage_;
        typename Input::Cursor input_;
        Draws draws_;
        ItemPool<Item> buffer_;
    };
};

}  // namespace weft::detail::pipeline

namespace weft::data {

/// Makes `shuffle` permute every pass in the same way.
inline constexpr detail::pipeline::FixedOrder fixed_order{};

}  // namespace weft::data
