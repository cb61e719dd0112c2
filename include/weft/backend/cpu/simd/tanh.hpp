#pragma once

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/backend/cpu/simd/type.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// tanh(x) as x p(x^2) / q(x^2), a minimax fit of the relative error on [0, 8.3]. With rounding it
/// is within 7 units of the last place.
///
/// Both polynomials start at 1, so a tiny argument comes out exactly. Beyond the fit the ratio
/// rises past 1, where it is cut off. Terms are added in pairs, since a small network waits for
/// each result.
template <int N>
[[gnu::always_inline]] inline Lanes<float, N> rational_tanh(Lanes<float, N> x) noexcept {
    using L = Lanes<float, N>;
    const L s = lowered_to(x * x, 100.F);
    const L s2 = s * s;
    const auto pair = [s](float low, float high)
                          WEFT_INLINE { return multiply_add(L(high), s, L(low)); };
    const L p =
        multiply_add(pair(2.155528e-5F, 1.471139e-8F), s2, pair(1.3428353e-1F, 3.5520834e-3F));
    const L q = multiply_add(multiply_add(L(8.3212745e-7F), s2, pair(2.6091123e-2F, 3.3786628e-4F)),
                             s2, pair(1.F, 4.676168e-1F));
    return clamped(multiply_add(x * s, p, x) / q, -1.F, 1.F);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
