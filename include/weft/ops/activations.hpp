#pragma once

#include <concepts>
#include <numbers>
#include <string_view>

#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/ops/maths.hpp>

namespace weft {
namespace detail {

/// The gradient is read from the result, so that the input need not be kept for it.
struct Relu : Elementwise<"relu", Domain::numbers> {
    static constexpr std::string_view device_code = "a < 0 ? 0 : a";

    template <class V>
    static constexpr V apply(V a) noexcept {
        using T = typename V::Element;
        if constexpr (std::floating_point<T>) {
            return kernels::raised_to(a, T{0});
        } else {
            return kernels::maximum(a, V{});
        }
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return where(y > 0_w, dy, 0_w);
    }
};

struct Relu6 : Elementwise<"relu6", Domain::numbers> {
    static constexpr std::string_view device_code = "a < 0 ? 0 : a > 6 ? 6 : a";

    template <class V>
    static constexpr V apply(V a) noexcept {
        using T = typename V::Element;
        if constexpr (std::floating_point<T>) {
            return kernels::clamped(a, T{0}, T{6});
        } else {
            return kernels::minimum(Relu::apply(a), splat<V>(6));
        }
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return where(y > 0_w && y < 6_w, dy, 0_w);
    }
};

struct Elu : Elementwise<"elu", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "a < 0 ? expm1(a) : a";

    template <class V>
    static V apply(V a) noexcept {
        return kernels::select(a < V{}, kernels::expm1(a), a);
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return where(y < 0_w, dy * (y + 1_w), dy);
    }
};

struct Sigmoid : Elementwise<"sigmoid", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "1 / (1 + exp(-a))";

    template <class V>
    static V apply(V a) noexcept {
        return kernels::sigmoid(a);
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return dy * (y * (1_w - y));
    }
};

struct Softplus : Elementwise<"softplus", Domain::reals> {
    static constexpr int cost = 48;
    static constexpr std::string_view device_code = "(a < 0 ? 0 : a) + log1p(exp(-fabs(a)))";

    /// What softplus adds to relu. The exponent is never positive, so nothing overflows.
    static auto excess(auto a) noexcept { return kernels::log1p(kernels::exp(-kernels::abs(a))); }

    static auto apply(auto a) noexcept { return Relu::apply(a) + excess(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * elementwise<Sigmoid>(a);
    }
};

struct Linear {
    constexpr auto operator()(auto a) const noexcept { return operand(a); }
};

struct LeakyRelu {
    template <class A, class Slope = Literal<0.2>>
        requires Operand<Slope> || std::is_arithmetic_v<Slope>
    constexpr auto operator()(A a, Slope slope = {}) const noexcept {
        const auto x = operand_in<Domain::reals>(a);
        return where(x > 0_w, x, x * slope);
    }
};

struct Silu {
    constexpr auto operator()(auto a) const noexcept {
        const auto x = operand_in<Domain::reals>(a);
        return x * elementwise<Sigmoid>(x);
    }
};

struct Gelu {
    constexpr auto operator()(auto a) const noexcept {
        const auto x = operand_in<Domain::reals>(a);
        return 0.5_w * x * (1_w + erf(x * Literal<1 / std::numbers::sqrt2>{}));
    }
};

}  // namespace detail

/// `a` unchanged: a layer's default activation.
inline constexpr detail::Linear linear{};

/// `max(a, 0)`. A NaN passes through. The gradient at 0 is 0.
inline constexpr detail::Unary<detail::Relu> relu{};

/// `min(relu(a), 6)`. The gradient at both ends is 0.
inline constexpr detail::Unary<detail::Relu6> relu6{};

/// `leaky_relu(a, slope = 0.2_w)`: `a` if it is positive, else `slope * a`.
inline constexpr detail::LeakyRelu leaky_relu{};

/// `a` if it is positive, else `exp(a) - 1`.
inline constexpr detail::Unary<detail::Elu> elu{};

/// `1 / (1 + exp(-a))`.
inline constexpr detail::Unary<detail::Sigmoid> sigmoid{};

/// `log(1 + exp(a))`.
inline constexpr detail::Unary<detail::Softplus> softplus{};

/// `a * sigmoid(a)`.
inline constexpr detail::Silu silu{};

/// The exact form, `a * (1 + erf(a / sqrt(2))) / 2`.
inline constexpr detail::Gelu gelu{};

}  // namespace weft
