// Activations that saturate, or weigh their input by a saturating function of it. Each is a few
// elementwise ops, which fuse into one loop.
#pragma once

#include <numbers>

#include <weft/ops/activations.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/maths.hpp>

namespace weft {
namespace detail {

struct Softsign {
    constexpr auto operator()(auto a) const noexcept {
        const auto x = operand_in<Domain::reals>(a);
        return x / (1_w + abs(x));
    }
};

struct HardSigmoid {
    constexpr auto operator()(auto a) const noexcept {
        return relu6(operand_in<Domain::reals>(a) + 3_w) * Literal<1.0 / 6>{};
    }
};

struct HardSilu {
    constexpr auto operator()(auto a) const noexcept {
        const auto x = operand_in<Domain::reals>(a);
        return x * HardSigmoid{}(x);
    }
};

struct Mish {
    constexpr auto operator()(auto a) const noexcept {
        const auto x = operand_in<Domain::reals>(a);
        return x * tanh(softplus(x));
    }
};

struct TanhGelu {
    constexpr auto operator()(auto a) const noexcept {
        using Slope = Literal<std::numbers::sqrt2 * std::numbers::inv_sqrtpi>;
        const auto x = operand_in<Domain::reals>(a);
        return 0.5_w * x * (1_w + tanh(Slope{} * x * (1_w + 0.044715_w * square(x))));
    }
};

}  // namespace detail

/// `a / (1 + abs(a))`.
inline constexpr detail::Softsign softsign{};

/// `relu6(a + 3) / 6`.
inline constexpr detail::HardSigmoid hard_sigmoid{};

/// `a * hard_sigmoid(a)`, also called hard swish.
inline constexpr detail::HardSilu hard_silu{};

/// `a * tanh(softplus(a))`.
inline constexpr detail::Mish mish{};

/// `a * (1 + tanh(sqrt(2 / pi) * (a + 0.044715 * a^3))) / 2`, which is within 5e-4 of `gelu`.
inline constexpr detail::TanhGelu tanh_gelu{};

}  // namespace weft
