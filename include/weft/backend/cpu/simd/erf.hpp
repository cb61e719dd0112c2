#pragma once

#include <cstddef>

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/backend/cpu/simd/type.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// By Horner's rule. The constant term comes first.
template <int N, std::size_t Count>
[[gnu::always_inline]] inline Lanes<float, N> polynomial(Lanes<float, N> x,
                                                         const float (&terms)[Count]) noexcept {
    Lanes<float, N> sum(terms[Count - 1]);
#pragma GCC unroll 16
    for (std::size_t i = Count - 1; i > 0; --i)
        sum = multiply_add(sum, x, Lanes<float, N>(terms[i - 1]));
    return sum;
}

/// erf(x) as x + x p(x^2) near 0, and elsewhere as 1 - q(|x| - 1)^4, which needs no exponential.
/// Both are minimax fits. With rounding it is within 1.5 units of the last place.
template <int N>
[[gnu::always_inline]] inline Lanes<float, N> polynomial_erf(Lanes<float, N> x) noexcept {
    using L = Lanes<float, N>;
    constexpr float p[] = {0.12837915F,   -0.37612468F, 0.11281552F,
                           -0.026757024F, 0.004979115F, -0.0005919342F};
    constexpr float q[] = {0.6297695F,    -0.4154851F,    0.004319349F,
                           0.05083505F,   -0.0037880903F, -0.0054194904F,
                           0.0012808368F, 3.7250433e-5F,  -2.698052e-5F};
    const L size = lowered_to(abs(x), 4.F);
    const L root = polynomial(size - L(1), q);
    const L square = root * root;
    const L inner = multiply_add(size, polynomial(size * size, p), size);
    return copy_sign(select(size < L(0.9375F), inner, multiply_add(-square, square, L(1))), x);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
