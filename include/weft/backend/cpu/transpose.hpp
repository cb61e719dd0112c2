#pragma once

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Transposes at most `N` rows and columns in registers.
template <int N, class T>
[[gnu::always_inline]] inline void transpose_square(const T* in, Index in_stride, T* out,
                                                    Index out_stride, AnySize auto rows,
                                                    AnySize auto columns) noexcept {
    Square<T, N> square;
#pragma GCC unroll 16
    for (Index i = 0; i < N; ++i) {
        if (i < rows)
            square[static_cast<std::size_t>(i)] = Lanes<T, N>::load(in + i * in_stride, columns);
    }
    transpose(square);
#pragma GCC unroll 16
    for (Index i = 0; i < N; ++i) {
        if (i < columns) square[static_cast<std::size_t>(i)].store(out + i * out_stride, rows);
    }
}

/// `out[j * out_stride + i] = in[i * in_stride + j]` for `rows` values of i and `columns` of j.
template <class T>
[[gnu::noinline]] void transpose(const T* in, Index in_stride, T* out, Index out_stride, Index rows,
                                 Index columns) noexcept {
    // Few targets shuffle single bytes well.
    constexpr int side = sizeof(T) == 1 ? 1 : lanes_of<T>;
    // A block spans whole cache lines both ways, and few enough pages to stay in the TLB.
    constexpr Index block = std::max(Index{32}, Index{alignment / sizeof(T)});

    // The three planes of a colour image would leave most of a square empty.
    if (constexpr Index few = 3; rows <= few) {
        for (Index j = 0; j < columns; ++j) {
            for (Index i = 0; i < few && i < rows; ++i)
                out[j * out_stride + i] = in[i * in_stride + j];
        }
        return;
    }
    for (Index top = 0; top < rows; top += block) {
        const Index bottom = std::min(rows, top + block);
        for (Index column = 0; column < columns; column += side) {
            const Index width = std::min(Index{side}, columns - column);
            for (Index row = top; row < bottom; row += side) {
                const Index height = std::min(Index{side}, bottom - row);
                const T* source = in + row * in_stride + column;
                T* target = out + column * out_stride + row;
                if (height == side && width == side) {
                    transpose_square<side>(source, in_stride, target, out_stride, Fixed<side>{},
                                           Fixed<side>{});
                } else {
                    transpose_square<side>(source, in_stride, target, out_stride, height, width);
                }
            }
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
