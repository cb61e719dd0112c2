#pragma once

#include <algorithm>
#include <concepts>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/data/item_pool.hpp>
#include <weft/data/shuffling.hpp>
#include <weft/data/stage.hpp>
#include <weft/data/stages/stacker.hpp>

namespace weft::detail::pipeline {

struct DropRemainder {};

/// Which items go together.
struct Grouping {
    Index size;
    Index shift;          ///< From the first item of one group to that of the next.
    Index smallest_size;  ///< At the end, groups with fewer items are dropped.

    [[nodiscard]] constexpr Index groups_among(Index items) const noexcept {
        return items < smallest_size ? 0 : (items - smallest_size) / shift + 1;
    }
};

/// Groups of `size`, of which the last may be short unless a DropRemainder is among `Options`.
template <class... Options>
constexpr Grouping grouping(Index size, Index shift) noexcept {
    return {size, shift, (std::same_as<Options, DropRemainder> || ...) ? size : 1};
}

/// Stacks groups of consecutive items along a new first axis: batches, padded or not, and windows.
/// A failed item's error comes before the group that it would have joined.
template <Stage Input, class Stacking>
struct Batch {
    using Item = typename Stacking::Columns;

    Input input;
    Grouping grouping;
    Stacking stacking;

    [[nodiscard]] Length length() const {
        return if_finite(input.length(), [this](Index n) { return grouping.groups_among(n); });
    }

    [[nodiscard]] Shuffling shuffling() const {
        Shuffling groups = shuffling_of(input);
        if (groups.buffer_size > 1)
            groups.buffer_size = std::max<Index>(groups.buffer_size / grouping.shift, 2);
        return groups;
    }

    class Cursor {
    public:
        Cursor(const Batch& stage, const Pass& pass) : stage_(stage), input_(stage.input, pass) {}

        bool next(Item& batch) {
            if (!gather()) return false;
            to_drop_ = stage_.grouping.shift;
            stage_.stacking.stack(rows_.items(), batch);
            return true;
        }

    private:
        bool gather() {
            const auto draw = [this](typename Input::Item& row) {
                if (!input_.next(row)) return false;
                stage_.stacking.admit(row);
                return true;
            };
            // A shift beyond the group's size also drops the items in between.
            while ((to_drop_ -= rows_.drop_front(to_drop_)) > 0) {
                rows_.fill(1, draw);
                if (rows_.size() == 0) return false;
            }
            rows_.fill(stage_.grouping.size, draw);
            return std::cmp_greater_equal(rows_.size(), stage_.grouping.smallest_size);
        }

        const Batch& stage_;
        typename Input::Cursor input_;
        ItemPool<typename Input::Item> rows_;
        Index to_drop_ = 0;
    };
};

template <Stage Input, class Stacking = Stacker<typename Input::Item>>
Batch<Input, Stacking> batched(const Input& input, Grouping grouping, Stacking stacking = {}) {
    return {input, grouping, std::move(stacking)};
}

}  // namespace weft::detail::pipeline

namespace weft::data {

/// Makes `batch`, `padded_batch` and `window` leave out what is short at the end.
inline constexpr detail::pipeline::DropRemainder drop_remainder{};

}  // namespace weft::data
