#pragma once

// A convolution's channels as the sizes of matrix products, and how those are cut into blocks.

#include <algorithm>

#include <weft/backend/cpu/conv/indirect_gemm.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// A result with fewer rows does not repay a copy of B.
inline constexpr Index least_to_pack = 6 * tile_rows;

/// Weights of shape [taps, inputs, groups * outputs].
struct Weights {
    Index taps;
    Index groups;
    Index inputs;
    Index outputs;
};

/// Each of `groups` products takes `depth` channels under each tap, and gives `columns` channels.
struct Form {
    Index taps;
    Index groups;
    Index depth;
    Index columns;

    /// Groups of one channel would each use one lane. They make one product instead, in which each
    /// column reads its own channel.
    bool is_elementwise;

    constexpr Index weight_rows() const noexcept { return taps * depth; }
    constexpr Index target_channels() const noexcept { return groups * columns; }
    constexpr Index source_channels() const noexcept {
        return is_elementwise ? columns : groups * depth;
    }

    /// The first channel of the source that a group's column reads.
    constexpr Index source_channel(Index group, Index column) const noexcept {
        return is_elementwise ? column : group * depth;
    }

    constexpr bool transposes(sliding::Direction direction) const noexcept {
        return direction == sliding::Direction::backward && !is_elementwise;
    }

    /// Whether to copy the weights into panels, for a result of so many pixels.
    template <class T>
    constexpr bool is_worth_packing(sliding::Direction direction, Index pixels) const noexcept {
        return transposes(direction) ||
               (pixels >= least_to_pack && target_channels() > panel_width<T>);
    }

    template <class T>
    constexpr Index packed_group_size() const noexcept {
        return weight_rows() * round_up(columns, lanes_of<T>);
    }

    /// So many columns of the weights stay in the second-level cache.
    template <class T>
    constexpr Index block_columns() const noexcept {
        const Index panels = gemm::max_block<T> / weight_rows() / panel_width<T>;
        return std::min(std::max(panels, Index{1}) * panel_width<T>,
                        round_up(columns, lanes_of<T>));
    }
};

constexpr Form form_of(const Weights& weights, sliding::Direction direction) noexcept {
    const auto& [taps, groups, inputs, outputs] = weights;
    if (inputs == 1 && outputs == 1) return {taps, 1, 1, groups, true};
    if (direction == sliding::Direction::forward) return {taps, groups, inputs, outputs, false};
    return {taps, groups, outputs, inputs, false};
}

/// All that a convolution knows while compiling.
template <class T>
struct Method {
    Form form;
    Index block_columns;
    TileKernels<T> kernels;

    /// The elements in one block of weights, or of their gradient.
    constexpr Index block_size() const noexcept { return form.weight_rows() * block_columns; }

    /// Cuts a result of `rows` rows, and calls `visit(group, columns, part)` for each block of
    /// columns in which `part` has a share of the rows.
    void for_each_block(Index rows, Part part, const auto& visit) const noexcept {
        const bool by_columns =
            gemm::is_cut_by_columns<T>(rows, form.target_channels(), part.count);
        const bool by_groups = by_columns && form.groups >= part.count;
        const Range groups = (by_groups ? part : Part{}).of(form.groups);
        const Range own =
            (by_columns && !by_groups ? part : Part{}).of(form.columns, panel_width<T>);
        for (Index group = groups.first; group < groups.end(); ++group) {
            for (Index column = own.first; column < own.end(); column += block_columns) {
                visit(group, own.part(column, block_columns), by_columns ? Part{} : part);
            }
        }
    }
};

template <class T, Weights W, sliding::Direction D>
inline constexpr Method<T> method_for{
    form_of(W, D), form_of(W, D).template block_columns<T>(),
    tile_kernels<T, form_of(W, D).columns, form_of(W, D).is_elementwise>()};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
