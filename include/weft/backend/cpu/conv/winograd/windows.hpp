#pragma once

// A convolution's weights on their way to the 36 points, and the pieces in which they go.

#include <algorithm>
#include <type_traits>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/conv/winograd/layout.hpp>
#include <weft/backend/cpu/conv/winograd/tiles.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

/// The sizes of a convolution from `depth` channels to `columns`, and of the pieces it is done in.
///
/// Transformed weights are four times as large as plain ones. Small ones are kept for all the
/// tiles. Large ones are made a piece at a time for many tiles, and so never leave the cache.
template <class T>
struct ImageBlocking {
    Index depth;
    Index columns;
    sliding::Direction direction;
    Index most_tiles;  ///< Only bounds the scratch memory. More take more turns.

    constexpr Index width() const noexcept { return std::min(columns, block_width<T>); }

    /// The size of all the transformed weights, as one block of columns after another.
    constexpr Index all_weights() const noexcept {
        return round_up(columns, width()) / width() * separate_size<T>(depth, width());
    }

    constexpr bool keeps_weights() const noexcept {
        return all_weights() * Index{sizeof(T)} <= 600 * 1024;
    }

    constexpr Index depth_at_once() const noexcept {
        return keeps_weights() ? depth : std::min(depth, 2 * line<T>);
    }

    constexpr Index tiles_at_once() const noexcept {
        // Their patches take about 2 MB at most, unless that would leave too few to repay a piece.
        const Index fitting = 2048 * 1024 / Index{sizeof(T)} / points / depth;
        const Index worthwhile = std::clamp<Index>(fitting, 18, max_tiles_at_once);
        return std::clamp<Index>(most_tiles, 1, keeps_weights() ? 12 : worthwhile);
    }

    /// Where some windows lie among weights that are packed but not transformed.
    constexpr Index packed_position(Index column, Index row) const noexcept {
        return (column * depth + row * width()) * taps;
    }

    constexpr Index packed_size() const noexcept {
        return keeps_weights() ? all_weights() : packed_position(round_up(columns, width()), 0);
    }

    // The parts of the scratch memory, in the order they lie in.
    constexpr Index patches() const noexcept { return stacked_size<T>(tiles_at_once(), depth); }
    constexpr Index sums() const noexcept { return stacked_size<T>(tiles_at_once(), width()); }
    constexpr Index weights() const noexcept {
        return keeps_weights() ? all_weights() : separate_size<T>(depth_at_once(), width());
    }

    constexpr Index scratch_size(bool is_packed) const noexcept {
        return patches() + sums() + (is_packed && keeps_weights() ? 0 : weights());
    }
};

/// The windows that lead from some channels, the rows, to others.
template <class T>
struct WindowRows {
    const T* data;
    Index tap_step;
    Index row_step;
    Range rows;  ///< Where they belong in a piece.
    Range columns;
};

/// Calls `visit` with all the windows of a piece of plain weights. Backward, they are turned round
/// and transposed on the way.
template <class T>
void for_each_window_row(const ImageBlocking<T>& sizes, const T* weights, Range depths,
                         Range columns, const auto& visit) noexcept {
    const Index tap_size = sizes.depth * sizes.columns;
    if (sizes.direction == sliding::Direction::forward) {
        return visit(WindowRows<T>{weights + depths.first * sizes.columns + columns.first,
                                   tap_size,
                                   sizes.columns,
                                   {0, depths.size},
                                   {0, columns.size}});
    }
    constexpr Index square = line<T> * line<T>;
    alignas(alignment) T turned[taps * square];
    for (Index left = 0; left < columns.size; left += line<T>) {
        for (Index top = 0; top < depths.size; top += line<T>) {
            const Range rows = Range{0, depths.size}.part(top, line<T>);
            const Range some = Range{0, columns.size}.part(left, line<T>);
            const T* const first =
                weights + (columns.first + left) * sizes.depth + depths.first + top;
            for (Index tap = 0; tap < taps; ++tap) {
                transpose(first + tap * tap_size, sizes.depth, turned + (taps - 1 - tap) * square,
                          line<T>, some.size, rows.size);
            }
            visit(WindowRows<T>{turned, square, line<T>, rows, some});
        }
    }
}

template <class T>
[[gnu::noinline]] void expand_windows(const WindowRows<T>& windows,
                                      const Matrices<T>& piece) noexcept {
    const auto& [data, tap_step, row_step, rows, columns] = windows;
    Cells<T, window_side> cells;
    for (Index row = 0; row < rows.size; ++row) {
        for (Index tap = 0; tap < taps; ++tap)
            cells.at[tap / 3][tap % 3] = data + tap * tap_step + row * row_step;
        expand<FromWindow>(cells, columns.size, piece.from(rows.first + row, columns.first));
    }
}

template <class T>
[[gnu::noinline]] void expand_weights(const ImageBlocking<T>& sizes, const T* weights, Range depths,
                                      Range columns, const Matrices<T>& piece) noexcept {
    for_each_window_row(sizes, weights, depths, columns,
                        [&](const WindowRows<T>& windows) { expand_windows(windows, piece); });
}

/// One block of columns among all the transformed weights.
template <class T>
Matrices<T> kept_block(const ImageBlocking<std::remove_const_t<T>>& sizes, T* all,
                       Index column) noexcept {
    const Index block = column / block_width<T>;
    return separate(all + block * separate_size<T>(sizes.depth, sizes.width()), sizes.depth,
                    sizes.width());
}

template <class T>
void keep_weights(const ImageBlocking<T>& sizes, const T* weights, Range columns, T* all) noexcept {
    for (Index column = columns.first; column < columns.end(); column += block_width<T>) {
        expand_weights(sizes, weights, {0, sizes.depth}, columns.part(column, block_width<T>),
                       kept_block(sizes, all, column));
    }
}

/// Transforms small weights. Large ones are only put in the order in which they are read, which is
/// by block of columns, depth, and then tap.
template <class T>
void pack_weights(const ImageBlocking<T>& sizes, const T* weights, T* packed) noexcept {
    const Range all{0, sizes.columns};
    if (sizes.keeps_weights()) return keep_weights(sizes, weights, all, packed);
    const Index width = sizes.width();
    for (Index column = 0; column < all.size; column += width) {
        T* const block = packed + sizes.packed_position(column, 0);
        for_each_window_row(
            sizes, weights, {0, sizes.depth}, all.part(column, width),
            [&](const WindowRows<T>& some) {
                for (Index i = 0; i < some.rows.size * taps; ++i) {
                    std::copy_n(some.data + i % taps * some.tap_step + i / taps * some.row_step,
                                some.columns.size,
                                block + (some.rows.first * taps + i) * width + some.columns.first);
                }
            });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
