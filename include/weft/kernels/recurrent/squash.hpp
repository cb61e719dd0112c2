#pragma once

// A cell's activations, and their derivatives from their values.

#include <weft/kernels/lanes.hpp>
#include <weft/kernels/maths.hpp>

namespace weft::detail::kernels::recurrent {

/// A gate needs no relative accuracy near 0, and this is much quicker than an exponential.
template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N> sigmoid(Lanes<T, N> a) noexcept {
    const Lanes<T, N> half(T{0.5});
    return multiply_add(tanh(a * half), half, half);
}

template <class V>
[[gnu::always_inline]] inline V sigmoid_slope(V y) noexcept {
    return y * (V(1) - y);
}

template <class V>
[[gnu::always_inline]] inline V tanh_slope(V y) noexcept {
    return multiply_add(-y, y, V(1));
}

}  // namespace weft::detail::kernels::recurrent
