#pragma once

// A tile of sums that stays in registers while rows of B stream past it.

#include <algorithm>
#include <cstddef>

#include <weft/core/index.hpp>
#include <weft/kernels/lanes.hpp>
#include <weft/kernels/product/tile.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::convolution {

using product::panel_width;
using product::tile_rows;
using product::tile_vectors;

template <class T>
constexpr std::size_t vectors_for(Index columns) noexcept {
    return static_cast<std::size_t>(round_up(columns, lanes_of<T>) / lanes_of<T>);
}

/// Few rows do too little work for each load, so the last two tiles share theirs evenly.
constexpr Index next_tile_rows(Index left) noexcept {
    if (left <= tile_rows) return left;
    return left < 2 * tile_rows ? (left + 1) / 2 : tile_rows;
}

/// One register of a row, the last of which has `last` elements.
template <std::size_t Vectors, class T>
[[gnu::always_inline]] inline Register<T> load_vector(const T* row, std::size_t index,
                                                      AnySize auto last) noexcept {
    const T* const first = row + index * lanes_of<T>;
    return index + 1 < Vectors ? Register<T>::load(first, whole<T>)
                               : Register<T>::load(first, last);
}

template <class T>
[[gnu::always_inline]] inline Register<T> held(Register<T> value) noexcept {
    auto raw = value.raw;
    if constexpr (has_fused_multiply_add) native::keep_in_register(raw);
    return Register<T>::from_raw(raw);
}

template <class T, std::size_t Vectors>
[[gnu::always_inline]] inline void load_row(Register<T> (&row)[Vectors], const T* source,
                                            AnySize auto last) noexcept {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < Vectors; ++j)
        row[j] = held<T>(load_vector<Vectors>(source, j, last));
}

/// Adds the outer product of a column of A, whose elements are `a(row)`, and a row of B.
template <class T, std::size_t Rows, std::size_t Vectors>
[[gnu::always_inline]] inline void add_outer_product(Register<T> (&sums)[Rows][Vectors],
                                                     const auto& a, const T* b,
                                                     AnySize auto last) noexcept {
    Register<T> b_row[Vectors];
    load_row<T>(b_row, b, last);
#pragma GCC unroll 16
    for (Index i = 0; i < Index{Rows}; ++i) {
        const Register<T> factor(a(i));
#pragma GCC unroll 8
        for (std::size_t j = 0; j < Vectors; ++j)
            sums[i][j] = multiply_add(factor, b_row[j], sums[i][j]);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::convolution
