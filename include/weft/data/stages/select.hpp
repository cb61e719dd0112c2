#pragma once

#include <algorithm>
#include <exception>
#include <optional>

#include <weft/core/index.hpp>
#include <weft/data/failure.hpp>
#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

/// Every `step`th position from `first` on, short of `end`: the rule of take, skip and shard.
struct Stride {
    Index first = 0;
    Index step = 1;
    Index end = endless;

    [[nodiscard]] constexpr bool is_past(Index position) const noexcept {
        return std::max(position, first) >= end;
    }

    [[nodiscard]] constexpr bool keeps(Index position) const noexcept {
        return position >= first && (position - first) % step == 0;
    }

    [[nodiscard]] Length kept_among(Length positions) const {
        if (is_past(0)) return 0;
        if (positions) positions = std::min(*positions, end);
        return if_finite(positions,
                         [this](Index n) { return n > first ? (n - first - 1) / step + 1 : 0; });
    }
};

/// Yields what is at the positions that a rule keeps. A failed item has a position like any other,
/// so rules that share out the positions also share out the errors.
///
/// It always reads pass 0, so that a position is always the same item and the parts of one input
/// never overlap. If the input is shuffled, later passes shuffle the part instead. An input that
/// repeats for ever has no parts to keep apart, and is read as it comes.
template <Stage Input, class Rule>
struct Select {
    using Item = typename Input::Item;

    Input input;
    Rule rule;
    Shuffling before = shuffling_of(input);

    [[nodiscard]] Length length() const { return rule.kept_among(input.length()); }

    [[nodiscard]] Shuffling shuffling() const noexcept {
        return {before.buffer_size, before.seed,
                before.repeats_for_ever && !rule.is_past(endless - 1)};
    }

    class Cursor {
    public:
        Cursor(const Select& stage, const Pass& pass)
            : stage_(stage),
              input_(stage.input, stage.before.repeats_for_ever ? pass : Pass{0, pass.stop}) {
            const auto [buffer_size, seed, repeats_for_ever] = stage.before;
            if (buffer_size > 1 && !repeats_for_ever && pass.number != 0)
                buffer_.emplace(buffer_size, Draws(seed, pass.number));
        }

        bool next(Item& item) {
            if (!buffer_) return next_kept(item);
            return buffer_->next(item, [this](Item& place) { return next_kept(place); });
        }

    private:
        bool next_kept(Item& item) {
            while (!stage_.rule.is_past(position_)) {
                const Reading reading = read_position(input_, item);
                if (reading.is_end) break;
                if (!stage_.rule.keeps(position_++)) continue;
                if (reading.error) std::rethrow_exception(reading.error);
                return true;
            }
            return false;
        }

        const Select& stage_;
        typename Input::Cursor input_;
        Index position_ = 0;
        std::optional<ShuffleBuffer<Item>> buffer_;
    };
};

}  // namespace weft::detail::pipeline
