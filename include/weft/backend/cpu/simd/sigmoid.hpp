#pragma once

// 1 / (1 + exp(-x)) in `float`. With x = r - n ln 2, exp(-x) is 2^n p(-r) / p(r) for a short
// polynomial p, so the sigmoid is p(r) / (p(r) + 2^n p(-r)): one division serves both.

#include <numbers>

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>
#include <weft/backend/cpu/simd/type.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace logistic {

template <int N>
struct Reduced {
    Lanes<float, N> r;      ///< Within ln(2) / 2 of zero.
    Lanes<float, N> scale;  ///< 2^n, which is infinite where the sigmoid would be denormal.
};

/// Unless `IsExact`, `r` is off by a little for each multiple of ln 2 that it has lost.
template <bool IsExact, int N>
[[gnu::always_inline]] inline Reduced<N> reduce(Lanes<float, N> a) noexcept {
    using C = exponential::Constants<float>;
    using L = Lanes<float, N>;
    const L x = clamped(a, -88.7F, 20.F);
    // The low bits of `rounded` are the exponent field of 2^n.
    const L rounder(C::rounder + C::exponent_bias);
    const L rounded = multiply_add(x, L(-std::numbers::log2e_v<float>), rounder);
    const L n = rounded - rounder;
    const auto bits = wrapping(Lanes<native::Signed<4>, N>::from_raw(to_bits(rounded)))
                      << C::fraction_bits;
    const L scale = L::from_raw(__builtin_bit_cast(typename L::Raw, bits));
    if constexpr (IsExact) {
        return {multiply_add(n, L(C::ln2_low), multiply_add(n, L(C::ln2_high), x)), scale};
    } else {
        return {multiply_add(n, L(std::numbers::ln2_v<float>), x), scale};
    }
}

}  // namespace logistic

/// Within 4 units of the last place, wherever the result is not denormal. `p` is Padé's cubic.
template <int N>
[[gnu::always_inline]] inline Lanes<float, N> rational_sigmoid(Lanes<float, N> a) noexcept {
    using L = Lanes<float, N>;
    const auto [r, scale] = logistic::reduce<true>(a);
    const L square = r * r;
    const L even = multiply_add(square, L(0.1F), L(1.F));
    const L odd = multiply_add(square, L(1.F / 120), L(0.5F));
    const L rising = multiply_add(r, odd, even);
    return rising / multiply_add(multiply_add(-r, odd, even), scale, rising);
}

/// Within 3e-7 of the sigmoid, and exact in its limits. `p` is a minimax quadratic.
template <int N>
[[gnu::always_inline]] inline Lanes<float, N> quick_sigmoid(Lanes<float, N> a) noexcept {
    using L = Lanes<float, N>;
    const auto [r, scale] = logistic::reduce<false>(a);
    const L linear(6.0150213F);
    const L constant(12.030117F);
    const L rising = multiply_add(r + linear, r, constant);
    return rising / multiply_add(multiply_add(r - linear, r, constant), scale, rising);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
