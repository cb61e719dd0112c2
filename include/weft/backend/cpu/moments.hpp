#pragma once

// The reductions behind norms and variances. Elements are scaled by a `unit` and moved by a `pivot`
// as they are read, so that no square overflows and equal elements cancel exactly.

#include <concepts>
#include <limits>

#include <weft/backend/cpu/reduce.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// The element that is farthest from zero.
template <std::floating_point T>
struct Peak : reduction::OfElements {
    static constexpr T identity = 0;

    template <class L>
    [[gnu::always_inline]] L operator()(L a, L b) const noexcept {
        return select(abs(b) > abs(a), b, a);
    }
};

/// The power of two that brings the size of `peak` below 2^33, and with `Raises` also to 2^-32 or
/// more. It is 1 where the size is so already.
template <bool Raises, std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> unit_for(Lanes<T, N> peak) noexcept {
    using Limits = std::numeric_limits<T>;
    constexpr T largest_power = 2 / Limits::min();
    const auto exponent = to_bits(peak) & native::Signed<sizeof(T)>{infinity_bits<T>};
    const auto power = Lanes<T, N>::from_raw(__builtin_bit_cast(decltype(peak.raw), exponent));
    const auto size = clamped(power, Limits::min(), largest_power);
    return clamped(size, Raises ? T{0x1p-32} : Limits::min(), T{0x1p32}) / size;
}

template <std::floating_point T>
struct SumOfOffsets : reduction::Combine<Reduction::sum, T> {
    template <class L>
    [[gnu::always_inline]] static L term(L element, L unit, L pivot) noexcept {
        return multiply_add(element, unit, -pivot);
    }
};

/// `offset` is the mean's distance from the pivot. Adding the two would round it.
template <class L>
[[gnu::always_inline]] inline L deviation(L element, L unit, L pivot, L offset) noexcept {
    return multiply_add(element, unit, -pivot) - offset;
}

template <std::floating_point T>
struct SumOfSquares : reduction::Combine<Reduction::sum, T> {
    template <class L>
    [[gnu::always_inline]] static L term(L element, L unit, L pivot, L offset) noexcept {
        const L centred = deviation(element, unit, pivot, offset);
        return centred * centred;
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
