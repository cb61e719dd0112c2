// The circular and hyperbolic functions beyond `sin`, `cos` and `tanh`. They fuse like any
// elementwise op, but call <cmath> for each element.
#pragma once

#include <cmath>
#include <string_view>

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/maths.hpp>

namespace weft {
namespace detail {

struct Tan : Elementwise<"tan", Domain::reals> {
    static constexpr std::string_view device_code = "tan(a)";

    static auto scalar(auto a) noexcept { return std::tan(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return dy * (1_w + square(y));
    }
};

struct Asin : Elementwise<"asin", Domain::reals> {
    static constexpr std::string_view device_code = "asin(a)";

    static auto scalar(auto a) noexcept { return std::asin(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * rsqrt(1_w - square(a));
    }
};

struct Acos : Elementwise<"acos", Domain::reals> {
    static constexpr std::string_view device_code = "acos(a)";

    static auto scalar(auto a) noexcept { return std::acos(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return -dy * rsqrt(1_w - square(a));
    }
};

struct Atan : Elementwise<"atan", Domain::reals> {
    static constexpr std::string_view device_code = "atan(a)";

    static auto scalar(auto a) noexcept { return std::atan(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy / (1_w + square(a));
    }
};

struct Atan2 : Elementwise<"atan2", Domain::reals> {
    static constexpr std::string_view device_code = "atan2(a, b)";

    static auto scalar(auto y, auto x) noexcept { return std::atan2(y, x); }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto y, auto x) noexcept {
        return dy * (get<I>(list(x, -y)) / (square(x) + square(y)));
    }
};

template <bool IsCosine>
struct Hyperbolic : Elementwise<(IsCosine ? Name("cosh") : Name("sinh")), Domain::reals> {
    static constexpr std::string_view device_code = IsCosine ? "cosh(a)" : "sinh(a)";

    static auto scalar(auto a) noexcept { return IsCosine ? std::cosh(a) : std::sinh(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * make_op<Hyperbolic<!IsCosine>>()(a);
    }
};

struct Asinh : Elementwise<"asinh", Domain::reals> {
    static constexpr std::string_view device_code = "asinh(a)";

    static auto scalar(auto a) noexcept { return std::asinh(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return dy / make_op<Hyperbolic<true>>()(y);  // The square of the operand could overflow.
    }
};

struct Acosh : Elementwise<"acosh", Domain::reals> {
    static constexpr std::string_view device_code = "acosh(a)";

    static auto scalar(auto a) noexcept { return std::acosh(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * rsqrt(a - 1_w) * rsqrt(a + 1_w);
    }
};

struct Atanh : Elementwise<"atanh", Domain::reals> {
    static constexpr std::string_view device_code = "atanh(a)";

    static auto scalar(auto a) noexcept { return std::atanh(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy / (1_w - square(a));
    }
};

}  // namespace detail

/// Elementwise functions of `float` or `double`, as in `<cmath>`.
inline constexpr auto tan = make_op<detail::Tan>();
inline constexpr auto asin = make_op<detail::Asin>();
inline constexpr auto acos = make_op<detail::Acos>();
inline constexpr auto atan = make_op<detail::Atan>();
inline constexpr auto sinh = make_op<detail::Hyperbolic<false>>();
inline constexpr auto cosh = make_op<detail::Hyperbolic<true>>();
inline constexpr auto asinh = make_op<detail::Asinh>();
inline constexpr auto acosh = make_op<detail::Acosh>();
inline constexpr auto atanh = make_op<detail::Atanh>();

/// `atan2(y, x)`: the angle of the point (x, y), from -pi to pi. It broadcasts.
inline constexpr auto atan2 = make_op<detail::Atan2>();

}  // namespace weft
