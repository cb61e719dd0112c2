#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// Makes several passes over its input, one after another and each with its own number.
template <Stage Input>
struct Repeat {
    using Item = typename Input::Item;

    Input input;
    Index rounds;

    [[nodiscard]] Length length() const {
        if (rounds == 0) return 0;
        return if_finite(input.length(), [this](Index items) {
            return items > endless / rounds ? endless : items * rounds;
        });
    }

    [[nodiscard]] Shuffling shuffling() const {
        Shuffling each = shuffling_of(input);
        each.repeats_for_ever = each.repeats_for_ever || rounds == endless;
        return each;
    }

    class Cursor {
    public:
        Cursor(const Repeat& stage, Pass pass) : stage_(stage), pass_(std::move(pass)) {}

        bool next(Item& item) {
            while (round_ < stage_.rounds) {
                if (!input_) {
                    input_.emplace(stage_.input, pass_.inner(static_cast<std::uint64_t>(round_)));
                }
                if (input_->next(item)) {
                    round_gave_item_ = true;
                    return true;
                }
                input_.reset();
                pass_.throw_if_stopped();
                // Endless rounds without a good item would never return.
                const bool is_barren = !std::exchange(round_gave_item_, false);
                round_ = is_barren && stage_.rounds == endless ? endless : round_ + 1;
            }
            return false;
        }

    private:
        const Repeat& stage_;
        Pass pass_;
        std::optional<typename Input::Cursor> input_;
        Index round_ = 0;
        bool round_gave_item_ = false;
    };
};

}  // namespace weft::detail::pipeline
