#pragma once

// The matrix products at the 36 points, which are nearly all of the arithmetic.

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include <weft/backend/cpu/conv/winograd/layout.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

using gemm::panel_width;
using gemm::tile_rows;

/// Few rows do too little work for each load, so the last two tiles share theirs evenly.
constexpr Index next_tile_rows(Index left) noexcept {
    if (left <= tile_rows) return left;
    return left < 2 * tile_rows ? (left + 1) / 2 : tile_rows;
}

/// What all the tiles of some products share. A is `stacked`, so its depth comes in runs.
struct Steps {
    Index depth;
    Index run;  ///< The depths that lie `a_depth` apart, before A moves on by one stack.
    Index a_depth;
    Index a_row;
    Index b_depth;
    Index sums_row;
    bool adds;  ///< Whether the sums hold earlier depths.
};

template <class T, int Rows, int Vectors>
void multiply_tile(const Steps& steps, const T* a, const T* b, T* out) noexcept {
    const Steps own = steps;  // GCC would read them again after each store.
    gemm::Microkernel<T, Rows, Vectors> sums;
    for (Index left = own.depth; left > 0; left -= own.run, a += stack<T>) {
        // The next point's A lies beside this one's.
        for (Index row = 0; row < Rows; ++row) prefetch(a + row * own.a_row + line<T>);
        Index column = 0;
        for (Index k = std::min(left, own.run); k > 0;
             --k, column += own.a_depth, b += own.b_depth) {
            sums.add_outer_product(gemm::StridedRows<const T>{a + column, own.a_row}, 0, b,
                                   whole<T>);
        }
    }
    const auto for_each_sum = [&](const auto& visit) WEFT_INLINE {
#pragma GCC unroll 32
        for (Index i = 0; i < Index{Rows} * Vectors; ++i) {
            const Index row = i / Vectors;
            const Index column = i % Vectors * lanes_of<T>;
            visit(sums(row, i % Vectors),
                  out + row * own.sums_row + column / line<T> * stack<T> + column % line<T>);
        }
    };
    if (own.adds) {
        for_each_sum([](Register<T> sum, T* total) {
            (sum + Register<T>::load(total, whole<T>)).store(total, whole<T>);
        });
    } else {
        for_each_sum([](Register<T> sum, T* total) { sum.store(total, whole<T>); });
    }
}

template <class T>
using TileKernel = void (*)(const Steps&, const T*, const T*, T*) noexcept;

/// The kernels of one width, for one row and up.
template <class T>
using TileKernels = std::array<TileKernel<T>, tile_rows>;

template <class T, Index Columns>
constexpr TileKernels<T> tile_kernels() noexcept {
    if constexpr (Columns == 0) {
        return {};
    } else {
        return []<int... Row>(std::integer_sequence<int, Row...>) {
            return TileKernels<T>{multiply_tile<T, Row + 1, gemm::vectors_for<T>(Columns)>...};
        }(std::make_integer_sequence<int, tile_rows>{});
    }
}

/// `sums = a * b` at each point, or `+=`. Both `a` and `sums` are `stacked`.
template <class T>
struct Products {
    Matrices<T> a;
    Matrices<const T> b;
    Matrices<T> sums;
    Index rows;
    Index columns;
    Index depth;
    bool transposes_a = false;
    bool adds = false;
    std::span<const T> upcoming{};  ///< Memory to fetch meanwhile, a little at each point.
};

/// Holds the kernels for full panels, and for a last and narrower one.
template <class T>
struct Multiplier {
    TileKernels<T> full;
    TileKernels<T> edge;

    [[gnu::noinline]] void operator()(const Products<T>& job) const noexcept {
        const auto& [a, b, sums, rows, columns, depth, transposes_a, adds, upcoming] = job;
        const Steps steps{.depth = depth,
                          .run = transposes_a ? depth : line<T>,
                          .a_depth = transposes_a ? a.row_step : 1,
                          .a_row = transposes_a ? 1 : a.row_step,
                          .b_depth = b.row_step,
                          .sums_row = sums.row_step,
                          .adds = adds};
        // The rows of a transposed A are evenly spaced only within a line.
        const Index band = transposes_a ? line<T> : rows;
        const Range ahead{0, std::ssize(upcoming)};
        const Index share = round_up(ahead.size, points * line<T>) / points;
        for (Index point = 0; point < points; ++point) {
            const Range some = ahead.part(point * share, share);
            for (Index i = some.first; i < some.end(); i += line<T>) prefetch(upcoming.data() + i);
            for (Index column = 0; column < columns; column += panel_width<T>) {
                for (Index top = 0; top < rows; top += band) {
                    sweep(columns - column >= panel_width<T> ? full : edge, steps,
                          std::min(band, rows - top), a.at(0, top) + point * line<T>,
                          b.at(0, column) + point * b.point_step,
                          sums.at(top, column) + point * line<T>);
                }
            }
        }
    }

private:
    /// Takes some rows of A across one panel.
    static void sweep(const TileKernels<T>& kernels, const Steps& steps, Index rows, const T* a,
                      const T* panel, T* out) noexcept {
        for (Index row = 0; row < rows;) {
            const Index height = next_tile_rows(rows - row);
            kernels[static_cast<std::size_t>(height - 1)](steps, a + row * steps.a_row, panel,
                                                          out + row * steps.sums_row);
            row += height;
        }
    }
};

/// Names only the kernels that so many columns need.
template <class T, Index Columns>
inline constexpr Multiplier<T> multiplier_for{
    tile_kernels<T, (Columns < panel_width<T> ? 0 : panel_width<T>)>(),
    tile_kernels<T, Columns % panel_width<T>>()};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
