#pragma once

#include <weft/kernels/lanes/arithmetic.hpp>
#include <weft/kernels/lanes/native.hpp>
#include <weft/kernels/lanes/target.hpp>
#include <weft/kernels/lanes/type.hpp>

namespace weft::detail::kernels {

/// `a`, cut off at `-bound` and `bound`. NaN passes.
template <int N>
[[gnu::always_inline]] inline Lanes<float, N> within(Lanes<float, N> a, float bound) noexcept {
    Lanes<float, N> low(-bound);
    Lanes<float, N> high(bound);
    if constexpr (N >= 4 && N <= lanes_of<float>) {
        // Against a known constant, GCC compares and blends where one instruction would do.
        native::keep_in_register(low.raw);
        native::keep_in_register(high.raw);
    }
    const auto raised = low.raw > a.raw ? low.raw : a.raw;
    return Lanes<float, N>::from_raw(high.raw < raised ? high.raw : raised);
}

/// tanh(x) as x p(x^2) / q(x^2), a minimax fit of the relative error on [0, 8.3]. With rounding it
/// is within 7 units of the last place.
///
/// Both polynomials start at 1, so a tiny argument comes out exactly. Beyond the fit the ratio
/// rises past 1, where it is cut off.
template <int N>
[[gnu::always_inline]] inline Lanes<float, N> rational_tanh(Lanes<float, N> a) noexcept {
    using L = Lanes<float, N>;
    const L x = within(a, 10.F);
    const L square = x * x;
    const auto series = [square](float c1, float c2, float c3, float c4)
                            __attribute__((always_inline)) {
                                L sum = multiply_add(L(c4), square, L(c3));
                                sum = multiply_add(sum, square, L(c2));
                                sum = multiply_add(sum, square, L(c1));
                                return multiply_add(sum, square, L(1.F));
                            };
    const L p = series(1.3428353e-1F, 3.5520834e-3F, 2.155528e-5F, 1.471139e-8F);
    const L q = series(4.676168e-1F, 2.6091123e-2F, 3.3786628e-4F, 8.3212745e-7F);
    return within(x * p / q, 1.F);
}

}  // namespace weft::detail::kernels
