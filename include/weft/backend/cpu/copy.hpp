#pragma once

#include <algorithm>
#include <type_traits>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

// Moving blocks of elements about: slices, concatenation, gathers and their gradients.

namespace weft::detail::inline WEFT_TARGET::kernels {

/// A few reals move in whole registers. A compiler's own copy may be a call, or may store pieces
/// that are too narrow for the next load to take them up at once.
template <class T, AnySize Count>
[[gnu::always_inline]] inline void copy(const T* from, T* to, Count count) noexcept {
    if constexpr (std::is_floating_point_v<T> && requires { requires Count::value <= 256; }) {
        for_each_vector<lanes_of<T>>(count, [&](Index at, auto width) {
            Register<T>::load(from + at, width).store(to + at, width);
        });
    } else {
        std::copy_n(from, Index{count}, to);
    }
}

template <class T>
void copy_rows(const T* from, Index from_stride, T* to, Index to_stride, AnySize auto rows,
               AnySize auto width) noexcept {
    for (Index row = 0; row < rows; ++row)
        copy(from + row * from_stride, to + row * to_stride, width);
}

/// The epilogue that only stores.
template <class T, AnySize Columns>
struct StoreRows {
    T* out;
    Columns columns;

    [[gnu::always_inline]] void operator()(Index row, Index column, Register<T> values,
                                           AnySize auto count) const noexcept {
        values.store(out + row * columns + column, count);
    }
};

/// `out[o, i, :] = in[o, indices[i], :]` for `in` of shape [outer, length, inner].
template <class T, class Position>
void gather(const T* in, const Position* indices, T* out, AnySize auto outer, AnySize auto length,
            AnySize auto inner, AnySize auto count) noexcept {
    for (Index o = 0; o < outer; ++o) {
        for (Index i = 0; i < count; ++i) {
            std::copy_n(in + (o * length + indices[i]) * inner, Index{inner},
                        out + (o * count + i) * inner);
        }
    }
}

/// The transpose of `gather`: zeros, to which each `in[o, i, :]` is added at `indices[i]`.
template <class T, class Position>
void scatter_add(const T* in, const Position* indices, T* out, AnySize auto outer,
                 AnySize auto length, AnySize auto inner, AnySize auto count) noexcept {
    using Vector = Lanes<T, lanes_of<T>>;
    std::fill_n(out, Index{outer * length * inner}, T{});
    for (Index o = 0; o < outer; ++o) {
        for (Index i = 0; i < count; ++i) {
            const T* from = in + (o * count + i) * inner;
            T* to = out + (o * length + indices[i]) * inner;
            for_each_vector<Vector::size>(inner, [&](Index at, auto width) {
                (Vector::load(to + at, width) + Vector::load(from + at, width))
                    .store(to + at, width);
            });
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
