#pragma once

// Cutting floating-point lanes off at a constant, in one instruction for each end. NaN passes.

#include <concepts>
#include <type_traits>

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/native.hpp>
#include <weft/backend/cpu/simd/type.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Against a constant that it knows, GCC compares and blends.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> hidden(Lanes<T, N> lanes) noexcept {
    if constexpr (N == 1 || sizeof(lanes) >= 16) {
        if (!std::is_constant_evaluated()) native::keep_in_register(lanes.raw);
    }
    return lanes;
}

template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> raised_to(Lanes<T, N> a, T low) noexcept {
    return first_if_beyond<true>(hidden(Lanes<T, N>(low)), a);
}

template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> lowered_to(Lanes<T, N> a, T high) noexcept {
    return first_if_beyond<false>(hidden(Lanes<T, N>(high)), a);
}

template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> clamped(Lanes<T, N> a, T low, T high) noexcept {
    return lowered_to(raised_to(a, low), high);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
