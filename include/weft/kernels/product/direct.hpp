#pragma once

// Small products of fixed shape, such as one example through a small layer. Latency is all that
// counts here, so everything is inlined, and each sum is spread over several chains.

#include <algorithm>
#include <bit>
#include <cstddef>

#include <weft/core/index.hpp>
#include <weft/kernels/lanes.hpp>
#include <weft/kernels/part.hpp>
#include <weft/kernels/product/blocking.hpp>
#include <weft/kernels/product/operands.hpp>
#include <weft/kernels/product/tile.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::product {

template <class T>
constexpr bool is_small(Index rows, Index columns, Index depth) noexcept {
    const Index operations = rows * depth * vectors_for<T>(columns);
    if (columns == 1) return operations <= 64;  // Beyond this, dot products repay their set-up.
    return operations <= 256 || (rows == 1 && columns * depth <= elements_in<T>(64 * 1024));
}

/// With so few terms in a sum, a tile costs more to set up than to fill, however many rows there
/// are.
template <class T>
constexpr bool is_shallow(Index columns, Index depth) noexcept {
    return depth <= 4 && columns >= lanes_of<T> && columns * depth <= elements_in<T>(16 * 1024);
}

/// Computes `Width` columns of one row, from column `first`, and gives them to the epilogue.
template <class T, Index Width, Index Depth>
[[gnu::always_inline]] inline void multiply_row_directly(Matrix<T> a, Matrix<T> b, Index row,
                                                         Index first, Fixed<Width>, Fixed<Depth>,
                                                         const auto& epilogue) noexcept {
    constexpr int vectors = vectors_for<T>(Width);
    constexpr Fixed<Width - (vectors - 1) * lanes_of<T>> last;
    constexpr auto chains = static_cast<Index>(std::bit_floor(
        static_cast<std::size_t>(std::clamp<Index>(Depth / 4, 1, row_vectors / vectors))));

    Register<T> sums[std::size_t{chains}][1][std::size_t{vectors}];
    for_each_vector<chains>(
        Fixed<Depth>{}, [&](Index k, auto count) __attribute__((always_inline)) {
#pragma GCC unroll 8
            for (Index i = 0; i < decltype(count)::value; ++i) {
                add_outer_product<T>(sums[i], a.at(row, k + i), 0, b.at(k + i, first), last);
            }
        });

    // Adding from the far end of this array makes a balanced tree of the chains.
#pragma GCC unroll 8
    for (Index i = chains - 1; i > 0; --i) {
        const auto parent = i - static_cast<Index>(std::bit_floor(static_cast<std::size_t>(i)));
#pragma GCC unroll 8
        for (int j = 0; j < vectors; ++j) sums[parent][0][j] = sums[parent][0][j] + sums[i][0][j];
    }

    Register<T> totals[std::size_t{vectors}];
#pragma GCC unroll 8
    for (int j = 0; j < vectors; ++j) totals[j] = sums[0][0][j];
    for_each_vector<lanes_of<T>>(
        Fixed<Width>{}, [&](Index offset, auto count) __attribute__((always_inline)) {
            epilogue(row, first + offset, totals[offset / lanes_of<T>], count);
        });
}

template <class T, Index Columns, Index Depth, class Epilogue>
[[gnu::always_inline]] inline void multiply_directly(Matrix<T> a, Matrix<T> b, Range rows,
                                                     Fixed<Columns> columns, Fixed<Depth> depth,
                                                     const Epilogue& shared) noexcept {
    const Epilogue epilogue = shared;
    for (Index row = rows.first; row < rows.end(); ++row) {
        for_each_vector<row_vectors * lanes_of<T>>(
            columns, [&](Index first, auto width) __attribute__((always_inline)) {
                multiply_row_directly(a, b, row, first, width, depth, epilogue);
            });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::product
