#pragma once

// A gradient of weights from a small batch, whose time is largely in its epilogue. It visits the
// result in the order that it lies in. Its tiles are small, so that the processor sees one's
// epilogue and the next one's product together, and overlaps them.

#include <algorithm>

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

inline constexpr Index sweep_rows = register_count == 32 ? 3 : 2;

/// A last tile of one or two vectors would take as long as a full one, so five may share them out.
constexpr Index sweep_vectors(Index vectors) noexcept {
    return has_fused_multiply_add && round_up(vectors, 5) / 5 < round_up(vectors, 4) / 4 &&
                   vectors <= 10
               ? 5
               : 4;
}

/// Each run of rows reads all of B, which must be shallow or stay in the first-level cache. Narrow
/// tiles have too few sums to keep the multipliers busy for long.
template <class T>
constexpr bool suits_sweep(Index rows, Index columns, Index depth) noexcept {
    if (rows < sweep_rows) return false;
    if (vectors_for<T>(columns) < 3) return depth <= 4 && columns > 4;
    return depth <= 16 || columns * depth <= elements_in<T>(24 * 1024);
}

/// Computes the tile at `row` and `column`, and finishes all but its first `skipped` rows.
/// A width that is not `Fixed` is less than a register.
template <class T, AnySize Width>
[[gnu::always_inline]] inline void sweep_tile(Matrix<T> a, Matrix<T> b, Index depth, Index row,
                                              Index skipped, Index column, Width width,
                                              const auto& epilogue) noexcept {
    constexpr int vectors = is_fixed<Width> ? vectors_for<T>(at_most<Width>) : 1;
    const auto last = [&] {
        if constexpr (is_fixed<Width>) {
            return last_lanes<T, Width::value>;
        } else {
            return width;
        }
    }();

    Microkernel<T, sweep_rows, vectors> sums;
#pragma GCC unroll 1
    for (Index k = 0; k < depth; ++k)
        sums.add_outer_product(a.from(row, 0).column(k), 0, b.at(k, column), last);

#pragma GCC unroll 4
    for (Index i = 0; i < sweep_rows; ++i) {
        if (i + 1 < sweep_rows && i < skipped) continue;
#pragma GCC unroll 5
        for (Index j = 0; j + 1 < vectors; ++j)
            epilogue(row + i, column + j * lanes_of<T>, sums(i, j), whole<T>);
        epilogue(row + i, column + width - last, sums(i, vectors - 1), last);
    }
}

/// Multiplies A, stored as [depth, rows], by B.
template <class T, AnySize Columns, class Epilogue>
[[gnu::noinline]] void multiply_in_one_sweep(const T* a, const T* b, Index rows, Columns columns,
                                             Index depth, const Epilogue& shared,
                                             Part part) noexcept {
    const Epilogue epilogue = shared;
    const Range own = part.of(rows, sweep_rows);
    for (Index wanted = own.first; wanted < own.end(); wanted += sweep_rows) {
        // The last tile moves up, rather than read past the end of A.
        const Index row = std::min(wanted, rows - sweep_rows);
        const auto tile = [&](Index column, auto width) WEFT_INLINE {
            sweep_tile(view<true>(a, rows, depth), view<false>(b, depth, columns), depth, row,
                       wanted - row, column, width, epilogue);
        };
        constexpr Index vectors =
            is_fixed<Columns> ? sweep_vectors(vectors_for<T>(at_most<Columns>)) : 4;
        for_each_vector<vectors * lanes_of<T>>(columns, [&](Index first, auto width) WEFT_INLINE {
            if constexpr (is_fixed<decltype(width)>) {
                tile(first, width);
            } else {
                for_each_vector<lanes_of<T>>(width, [&](Index offset, auto count) WEFT_INLINE {
                    tile(first + offset, count);
                });
            }
        });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
