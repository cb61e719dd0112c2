#pragma once

#include <optional>

#include <weft/data/failure.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// Leaves out the items that failed.
template <Stage Input>
struct IgnoreErrors {
    using Item = typename Input::Item;

    Input input;

    [[nodiscard]] Length length() const noexcept { return std::nullopt; }

    class Cursor {
    public:
        Cursor(const IgnoreErrors& stage, const Pass& pass) : input_(stage.input, pass) {}

        bool next(Item& item) {
            while (true) {
                const Reading reading = read_position(input_, item);
                if (!reading.error) return !reading.is_end;
            }
        }

    private:
        typename Input::Cursor input_;
    };
};

}  // namespace weft::detail::pipeline
