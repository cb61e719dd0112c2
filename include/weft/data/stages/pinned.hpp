#pragma once

#include <cstdint>

#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// Makes every pass the same pass of its input.
template <Stage Input>
struct Pinned {
    using Item = typename Input::Item;

    Input input;
    std::uint64_t number;

    [[nodiscard]] Length length() const { return input.length(); }
    [[nodiscard]] Shuffling shuffling() const noexcept { return {}; }

    class Cursor {
    public:
        Cursor(const Pinned& stage, const Pass& pass)
            : input_(stage.input, Pass{stage.number, pass.stop}) {}

        bool next(Item& item) { return input_.next(item); }

    private:
        typename Input::Cursor input_;
    };
};

}  // namespace weft::detail::pipeline
