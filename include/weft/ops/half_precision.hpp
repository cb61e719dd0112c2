#pragma once

#include <bit>
#include <limits>

#include <weft/backend/cpu/maths.hpp>
#include <weft/core/real.hpp>
#include <weft/ops/elementwise.hpp>

// Rounding to the values of a 16-bit real, without a change of element type.

namespace weft {
namespace detail {

/// Rounds to a binary format with `Digits` significant bits, and exponents up to `MaxExponent`.
template <Name Label, int Digits, int MaxExponent>
struct RoundToFormat : Elementwise<Label, Domain::reals> {
    static constexpr int cost = 12;

    template <class T, int N>
    static auto apply(kernels::Lanes<T, N> a) noexcept {
        using Reals = kernels::Lanes<T, N>;
        using Bits = kernels::native::Signed<sizeof(T)>;
        using Limits = std::numeric_limits<T>;
        constexpr int dropped = Limits::digits - Digits;
        constexpr Bits unit = Bits{1} << dropped;
        constexpr Bits beyond = bits_of_power<T>(MaxExponent + 1);

        // Adding just under half a unit, and the last bit that is kept, takes a tie to even.
        const auto bits = kernels::to_bits(kernels::abs(a));
        const auto nearest =
            ((bits < beyond ? bits : beyond) + (unit / 2 - 1) + (bits >> dropped & 1)) & -unit;
        const auto or_infinity = nearest < beyond ? nearest : Bits{infinity_bits<T>};
        auto rounded = Reals::from_raw(__builtin_bit_cast(typename Reals::Raw, or_infinity));

        if constexpr (MaxExponent + 1 < Limits::max_exponent) {
            // The format's subnormals are the multiples of one step.
            constexpr int min_exponent = 1 - MaxExponent;
            constexpr T step = std::bit_cast<T>(bits_of_power<T>(min_exponent + 1 - Digits));
            const auto is_subnormal = kernels::to_mask<N>(bits < bits_of_power<T>(min_exponent));
            const auto steps = kernels::round(kernels::abs(a) * Reals(1 / step));
            rounded = kernels::select(is_subnormal, steps * Reals(step), rounded);
        }
        return kernels::select(kernels::is_nan(a), a, kernels::copy_sign(rounded, a));
    }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto) noexcept {
        return dy;
    }

private:
    /// The bits of 2 to the `exponent`.
    template <class T>
    static consteval auto bits_of_power(int exponent) noexcept {
        using Limits = std::numeric_limits<T>;
        const kernels::native::Signed<sizeof(T)> biased = exponent + Limits::max_exponent - 1;
        return biased << (Limits::digits - 1);
    }
};

struct RoundToFloat16 : RoundToFormat<"round_to_float16", 11, 15> {};
struct RoundToBfloat16 : RoundToFormat<"round_to_bfloat16", 8, 127> {};

}  // namespace detail

/// The nearest `float16` or `bfloat16`, in the operand's own type. A tie goes to even, and what is
/// too large to infinity. The gradient passes through unchanged, as it does through a `cast`.
inline constexpr detail::Unary<detail::RoundToFloat16> round_to_float16{};
inline constexpr detail::Unary<detail::RoundToBfloat16> round_to_bfloat16{};

}  // namespace weft
