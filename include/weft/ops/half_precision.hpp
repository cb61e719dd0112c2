#pragma once

#include <weft/ops/elementwise.hpp>

// Rounding to the values of a 16-bit real, without a change of element type.

namespace weft {
namespace detail {

template <Name Label, Half H>
struct RoundTo : Elementwise<Label, Domain::reals> {
    static constexpr int cost = 12;

    static auto apply(auto a) noexcept { return kernels::round_to<H>(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto) noexcept {
        return dy;
    }
};

}  // namespace detail

/// The nearest `float16` or `bfloat16`, in the operand's own type. A tie goes to even, and what is
/// too large to infinity. The gradient passes through unchanged, as it does through a `cast`.
inline constexpr detail::Unary<detail::RoundTo<"round_to_float16", float16>> round_to_float16{};
inline constexpr detail::Unary<detail::RoundTo<"round_to_bfloat16", bfloat16>> round_to_bfloat16{};

}  // namespace weft
