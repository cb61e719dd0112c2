#pragma once

// The matrix products at the 36 points, which are nearly all of the arithmetic.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/kernels/convolution/registers.hpp>
#include <weft/kernels/lanes.hpp>
#include <weft/kernels/prefetch.hpp>
#include <weft/kernels/winograd/layout.hpp>

namespace weft::detail::kernels::winograd {

using convolution::panel_width;
using convolution::tile_rows;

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

template <class T, std::size_t Rows, std::size_t Vectors>
void multiply_tile(const Steps& steps, const T* a, const T* b, T* out) noexcept {
    const auto [depth, run, a_depth, a_row, b_depth, sums_row, adds] = steps;
    Register<T> sums[Rows][Vectors];
    for (Index left = depth; left > 0; left -= run, a += stack<T>) {
        const T* column = a;
        // The next point's A lies beside this one's.
        for (Index row = 0; row < Index{Rows}; ++row) prefetch(a + row * a_row + line<T>);
        for (Index k = std::min(left, run); k > 0; --k, column += a_depth, b += b_depth) {
            convolution::add_outer_product<T>(
                sums, [&, step = a_row](Index row) { return column[row * step]; }, b, whole<T>);
        }
    }
    const auto for_each_sum = [&,
                               step = sums_row](const auto& visit) __attribute__((always_inline)) {
#pragma GCC unroll 32
        for (Index i = 0; i < Index{Rows * Vectors}; ++i) {
            const Index row = i / Index{Vectors};
            const Index column = i % Index{Vectors} * lanes_of<T>;
            visit(sums[row][i % Index{Vectors}],
                  out + row * step + column / line<T> * stack<T> + column % line<T>);
        }
    };
    if (adds) {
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
template <class T, std::size_t Vectors, class = std::make_index_sequence<tile_rows>>
inline constexpr const TileKernel<T>* tile_kernels = nullptr;
template <class T, std::size_t Vectors, std::size_t... Row>
    requires(Vectors > 0)
inline constexpr TileKernel<T> tile_kernels<T, Vectors, std::index_sequence<Row...>>[] {
    multiply_tile<T, Row + 1, Vectors>...
};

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
    const TileKernel<T>* full;
    const TileKernel<T>* edge;

    [[gnu::noinline]] void operator()(const Products<T>& job) const noexcept {
        const auto& [a, b, sums, rows, columns, depth, transposes_a, adds, upcoming] = job;
        const Steps steps{depth,
                          transposes_a ? depth : line<T>,
                          transposes_a ? a.row_step : 1,
                          transposes_a ? 1 : a.row_step,
                          b.row_step,
                          sums.row_step,
                          adds};
        // The rows of a transposed A are evenly spaced only within a line.
        const Index band = transposes_a ? line<T> : rows;
        const Range ahead{0, std::ssize(upcoming)};
        const Index share = round_up(ahead.size, points * line<T>) / points;
        for (Index point = 0; point < points; ++point) {
            const Range some = ahead.part(point * share, share);
            for (Index i = some.first; i < some.end(); i += line<T>) prefetch(upcoming.data() + i);
            for (Index column = 0; column < columns; column += panel_width<T>) {
                const bool is_full = columns - column >= panel_width<T>;
                const T* const panel = b.at(0, column) + point * b.point_step;
                T* const out = sums.at(0, column) + point * line<T>;
                for (Index top = 0; top < rows; top += band) {
                    const T* next = a.at(0, top) + point * line<T>;
                    for (Index row = top, end = std::min(top + band, rows); row < end;) {
                        const Index height = convolution::next_tile_rows(end - row);
                        (is_full ? full : edge)[height - 1](steps, next, panel,
                                                            out + row * steps.sums_row);
                        next += height * steps.a_row;
                        row += height;
                    }
                }
            }
        }
    }
};

/// Names only the kernels that so many columns need.
template <class T, Index Columns>
inline constexpr Multiplier<T> multiplier_for{
    tile_kernels < T, Columns >= panel_width<T> ? convolution::tile_vectors : 0 >,
    tile_kernels<T, convolution::vectors_for<T>(Columns % panel_width<T>)>};

}  // namespace weft::detail::kernels::winograd
