#pragma once

// How the matrices at the 36 points lie in memory, and the moves into and out of them.

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/conv/winograd/transforms.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

/// The elements in a cache line.
template <class T>
inline constexpr Index line = alignment / sizeof(T);

/// The most channels that are transformed at once, and the most columns that are multiplied.
template <class T>
inline constexpr Index block_width = 4 * line<T>;

/// One line of channels, at each point in turn.
template <class T>
inline constexpr Index stack = points * line<T>;

/// A matrix for each point. Its columns come a line at a time.
template <class T>
struct Matrices {
    T* data;
    Index point_step;
    Index row_step;
    Index line_step;

    /// `column` is the first of a register.
    T* at(Index row, Index column) const noexcept {
        return data + row * row_step + column / line<T> * line_step + column % line<T>;
    }

    Matrices from(Index row, Index column) const noexcept {
        return {at(row, column), point_step, row_step, line_step};
    }

    Matrices<const T> read_only() const noexcept { return {data, point_step, row_step, line_step}; }
};

/// All the points of a line lie together, so that a transform walks straight through memory.
template <class T>
constexpr Matrices<T> stacked(T* data, Index columns) noexcept {
    return {data, line<T>, points * round_up(columns, line<T>), stack<T>};
}

template <class T>
constexpr Index stacked_size(Index rows, Index columns) noexcept {
    return points * rows * round_up(columns, line<T>);
}

/// An odd number of lines keeps the points in different sets of the cache.
template <class T>
constexpr Index separate_size(Index rows, Index columns) noexcept {
    return points * line<T> * ((rows * round_up(columns, line<T>) / line<T>) | 1);
}

/// Each point's matrix lies by itself, so that a product walks straight through memory.
template <class T>
constexpr Matrices<T> separate(T* data, Index rows, Index columns) noexcept {
    return {data, separate_size<T>(rows, columns) / points, round_up(columns, line<T>), line<T>};
}

/// Where the channels of each cell of a square begin.
template <class T, std::size_t Side>
struct Cells {
    const T* at[Side][Side];
};

/// What a cell on the padding holds.
template <class T>
alignas(alignment) inline constexpr T no_channels[static_cast<std::size_t>(block_width<T>)]{};

/// Transforms up to `block_width` channels of a square into the first row of `out`.
template <class TheMap, class T>
[[gnu::noinline]] void expand(const Cells<T, TheMap::inputs>& cells, Index channels,
                              const Matrices<T>& out) noexcept {
    const Matrices<T> target = out;
    for_each_vector<lanes_of<T>>(channels, [&](Index channel, auto count) {
        T* next = target.at(0, channel);
        map_square<TheMap, T>(
            [&](std::size_t row, std::size_t column)
                WEFT_INLINE { return Register<T>::load(cells.at[row][column] + channel, count); },
            [&](std::size_t, std::size_t, Register<T> value) WEFT_INLINE {
                value.store(next, whole<T>);
                next += target.point_step;
            });
    });
}

/// Transforms a `stacked` row back into a square, whose cells are padded to whole registers.
template <class TheMap, Index RowStep, Index ColumnStep, class T>
[[gnu::noinline]] void contract(const T* sums, Index channels, T* out) noexcept {
    for (Index channel = 0; channel < channels; channel += lanes_of<T>) {
        const T* const first = sums + channel / line<T> * stack<T> + channel % line<T>;
        map_square<TheMap, T>(
            [&](std::size_t row, std::size_t column) WEFT_INLINE {
                return Register<T>::load(first + (row * patch_side + column) * line<T>, whole<T>);
            },
            [&](std::size_t row, std::size_t column, Register<T> value) WEFT_INLINE {
                value.store(out + channel + row * RowStep + column * ColumnStep, whole<T>);
            });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
