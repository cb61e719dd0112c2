#pragma once

#include <numbers>
#include <string_view>

#include <weft/backend/cpu/maths.hpp>
#include <weft/ops/arithmetic.hpp>

// Elementwise functions of real numbers.

namespace weft {
namespace detail {

struct Exp : Elementwise<"exp", Domain::reals> {
    static constexpr int cost = 16;
    static constexpr std::string_view device_code = "exp(a)";

    static auto apply(auto a) noexcept { return kernels::exp(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return dy * y;
    }
};

struct Expm1 : Elementwise<"expm1", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "expm1(a)";

    static auto apply(auto a) noexcept { return kernels::expm1(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * elementwise<Exp>(a);
    }
};

struct Log : Elementwise<"log", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "log(a)";

    static auto apply(auto a) noexcept { return kernels::log(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy / a;
    }
};

struct Log1p : Elementwise<"log1p", Domain::reals> {
    static constexpr int cost = 32;
    static constexpr std::string_view device_code = "log1p(a)";

    static auto apply(auto a) noexcept { return kernels::log1p(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy / (a + 1_w);
    }
};

struct Sqrt : Elementwise<"sqrt", Domain::reals> {
    static constexpr int cost = 16;
    static constexpr std::string_view device_code = "sqrt(a)";

    static auto apply(auto a) noexcept { return kernels::sqrt(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return elementwise<Weigh>(dy, 0.5_w / y);
    }
};

struct Rsqrt : Elementwise<"rsqrt", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "1 / sqrt(a)";

    template <class V>
    static V apply(V a) noexcept {
        return splat<V>(1) / kernels::sqrt(a);
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return elementwise<Weigh>(dy, -0.5_w * y * square(y));
    }
};

struct Tanh : Elementwise<"tanh", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "tanh(a)";

    static auto apply(auto a) noexcept { return kernels::tanh(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return dy * (1_w - square(y));
    }
};

struct Cos;

struct Sin : Elementwise<"sin", Domain::reals> {
    static constexpr int cost = 32;
    static constexpr std::string_view device_code = "sin(a)";

    static auto apply(auto a) noexcept { return kernels::sin(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * elementwise<Cos>(a);
    }
};

struct Cos : Elementwise<"cos", Domain::reals> {
    static constexpr int cost = 32;
    static constexpr std::string_view device_code = "cos(a)";

    static auto apply(auto a) noexcept { return kernels::cos(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return -dy * elementwise<Sin>(a);
    }
};

struct Erf : Elementwise<"erf", Domain::reals> {
    static constexpr int cost = 24;
    static constexpr std::string_view device_code = "erf(a)";

    static auto apply(auto a) noexcept { return kernels::erf(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * (elementwise<Exp>(-square(a)) * Literal<2 * std::numbers::inv_sqrtpi>{});
    }
};

struct Floor : WithoutGradient<"floor", Domain::reals> {
    static constexpr std::string_view device_code = "floor(a)";

    static auto apply(auto a) noexcept { return kernels::floor(a); }
};

struct Ceil : WithoutGradient<"ceil", Domain::reals> {
    static constexpr std::string_view device_code = "ceil(a)";

    static auto apply(auto a) noexcept { return kernels::ceil(a); }
};

struct Round : WithoutGradient<"round", Domain::reals> {
    static constexpr std::string_view device_code = "rint(a)";

    static auto apply(auto a) noexcept { return kernels::round(a); }
};

struct Pow : Elementwise<"pow", Domain::reals> {
    static constexpr int cost = 128;
    static constexpr std::string_view device_code = "pow(a, b)";

    static auto apply(auto a, auto b) noexcept { return kernels::pow(a, b); }

    template <int I>
    static constexpr auto gradient(auto dy, auto y, auto a, auto b) noexcept {
        if constexpr (I == 0) {
            return elementwise<Weigh>(dy * b, elementwise<Pow>(a, b - 1_w));
        } else {
            return dy * y * elementwise<Log>(where(a > 0_w, a, 1_w));
        }
    }
};

}  // namespace detail

/// Elementwise functions of `float` or `double`, as in `<cmath>`. `rsqrt(a)` is `1 / sqrt(a)`.
inline constexpr detail::Unary<detail::Exp> exp{};
inline constexpr detail::Unary<detail::Expm1> expm1{};
inline constexpr detail::Unary<detail::Log> log{};
inline constexpr detail::Unary<detail::Log1p> log1p{};
inline constexpr detail::Unary<detail::Sqrt> sqrt{};
inline constexpr detail::Unary<detail::Rsqrt> rsqrt{};
inline constexpr detail::Unary<detail::Tanh> tanh{};
inline constexpr detail::Unary<detail::Sin> sin{};
inline constexpr detail::Unary<detail::Cos> cos{};
inline constexpr detail::Unary<detail::Erf> erf{};
inline constexpr detail::Unary<detail::Floor> floor{};
inline constexpr detail::Unary<detail::Ceil> ceil{};

/// Halves go to the even neighbour.
inline constexpr detail::Unary<detail::Round> round{};

/// `base` to the power `exponent`, with broadcasting. Where the exponent is 0, so is the gradient
/// for the base, even at a base of 0.
template <class A, class B>
constexpr auto pow(A base, B exponent) noexcept {
    return detail::elementwise<detail::Pow>(base, exponent);
}

}  // namespace weft
