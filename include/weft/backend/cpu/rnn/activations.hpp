#pragma once

// A cell's activations, and their derivatives from their values.

#include <concepts>

#include <weft/backend/cpu/maths.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/simd/sigmoid.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// A gate needs no relative accuracy near 0.
template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N> gate(Lanes<T, N> a) noexcept {
    if constexpr (std::same_as<T, float>) {
        return quick_sigmoid(a);
    } else {
        return sigmoid(a);
    }
}

template <class V>
[[gnu::always_inline]] inline V sigmoid_slope(V y) noexcept {
    return y * (V(1) - y);
}

template <class V>
[[gnu::always_inline]] inline V tanh_slope(V y) noexcept {
    return multiply_add(-y, y, V(1));
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
