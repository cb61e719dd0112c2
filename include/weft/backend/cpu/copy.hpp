#pragma once

#include <algorithm>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

// Moving blocks of elements about: slices, concatenation, gathers and their gradients.

namespace weft::detail::inline WEFT_TARGET::kernels {

template <class T>
void copy_rows(const T* from, Index from_stride, T* to, Index to_stride, AnySize auto rows,
               AnySize auto width) noexcept {
    for (Index row = 0; row < rows; ++row) {
        std::copy_n(from + row * from_stride, Index{width}, to + row * to_stride);
    }
}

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
