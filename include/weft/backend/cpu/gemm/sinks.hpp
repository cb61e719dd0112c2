#pragma once

// The consumers of finished tiles.

#include <algorithm>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// An epilogue that wants to hear of a position some time before its sums are ready.
template <class Epilogue>
concept Prefetching =
    requires(const Epilogue& epilogue, Index position) { epilogue.prefetch(position, position); };

/// Gives each vector of a tile to the epilogue, which is inlined at most twice: for whole vectors,
/// and for the tail of a row.
template <class T, AnySize Columns, class Epilogue>
struct ApplyEpilogue {
    const Epilogue* shared;
    Index rows;

    void operator()(const Tile<T>& finished) const noexcept {
        // Local copies stay in registers, whatever the epilogue stores to.
        const Epilogue epilogue = *shared;
        const Tile<T> tile = finished;
        const Index last_row = rows - 1;
        const Index end = tile.columns & -Index{lanes_of<T>};
        for (Index i = 0; i < tile.rows; ++i) {
            const T* sums = tile.sums + i * tile.stride;
            const auto apply = [&](Index j, auto count) WEFT_INLINE {
                if constexpr (Prefetching<Epilogue>) {
                    epilogue.prefetch(std::min(tile.row + i + tile_rows, last_row),
                                      tile.column + j);
                }
                epilogue(tile.row + i, tile.column + j, Register<T>::load(sums + j, count), count);
            };
            if constexpr (at_most<Columns> >= lanes_of<T>) {
                for (Index j = 0; j < end; j += lanes_of<T>) apply(j, whole<T>);
            }
            if constexpr (!is_fixed<Columns>) {
                if (end < tile.columns) apply(end, tile.columns - end);
            } else if constexpr (Columns::value % lanes_of<T> != 0) {
                if (end < tile.columns) apply(end, tail_of<lanes_of<T>>(Columns{}));
            }
        }
    }
};

/// A product with at most this many columns would leave most lanes idle. It is computed transposed.
template <class T>
inline constexpr Index max_narrow_columns = std::clamp(lanes_of<T> / 4, 1, 4);

/// Takes tiles of a narrow product's transpose, and passes them on the right way round.
template <class T>
struct TransposeBack {
    Sink<T> sink;

    void operator()(const Tile<T>& tile) const noexcept {
        if (tile.rows == 1) return sink({tile.sums, 1, tile.column, 0, tile.columns, 1});
        T sums[max_narrow_columns<T> * panel_width<T>];
        for (Index i = 0; i < tile.rows; ++i) {
            for (Index j = 0; j < tile.columns; ++j)
                sums[j * tile.rows + i] = tile.sums[i * tile.stride + j];
        }
        sink({sums, tile.rows, tile.column, 0, tile.columns, tile.rows});
    }
};

/// The product over no depth at all.
template <class T>
void give_zeros(Range rows, Index columns, Sink<T> sink) noexcept {
    constexpr Index lanes = lanes_of<T>;
    const T zeros[lanes] = {};
    for (Index column = 0; column < columns; column += lanes) {
        sink({zeros, 0, rows.first, column, rows.size, std::min(lanes, columns - column)});
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
