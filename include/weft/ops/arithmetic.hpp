#pragma once

#include <concepts>
#include <string_view>

#include <weft/ops/checks.hpp>
#include <weft/ops/elementwise.hpp>
#include <weft/ops/logic.hpp>

// Arithmetic on every number type, with broadcasting. Integers wrap around.

namespace weft {
namespace detail {

struct Add : Elementwise<"add", Domain::numbers> {
    static constexpr std::string_view device_code = "(U)a + (U)b";

    static constexpr auto apply(auto a, auto b) noexcept { return a + b; }

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return dy;
    }
};

struct Subtract : Elementwise<"subtract", Domain::numbers> {
    static constexpr std::string_view device_code = "(U)a - (U)b";

    static constexpr auto apply(auto a, auto b) noexcept { return a - b; }

    template <int I>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        if constexpr (I == 0) {
            return dy;
        } else {
            return -dy;
        }
    }
};

struct Multiply : Elementwise<"multiply", Domain::numbers> {
    static constexpr Shortcut shortcut = Shortcut::one_is_neutral;
    static constexpr std::string_view device_code = "(U)a * (U)b";

    static constexpr auto apply(auto a, auto b) noexcept { return a * b; }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto a, auto b) noexcept {
        return dy * get<1 - I>(list(a, b));
    }
};

/// `a * b`, except that a zero in `a` wins over an infinity or a NaN in `b`.
struct Weigh : Elementwise<"weigh", Domain::reals> {
    static constexpr std::string_view device_code = "a == 0 ? 0 : a * b";

    template <class V>
    static constexpr V apply(V a, V b) noexcept {
        return kernels::select(a == V{}, V{}, a * b);
    }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto a, auto b) noexcept {
        if constexpr (I == 0) {
            return elementwise<Weigh>(dy, b);
        } else {
            return elementwise<Weigh>(a, dy);
        }
    }
};

struct Divide : Elementwise<"divide", Domain::numbers> {
    static constexpr int cost = 8;
    static constexpr std::string_view device_code = "a / b";
    static constexpr std::string_view integer_device_code =
        "b == 0 || b == -1 ? (T)((U)a * (U)b) : a / b";

    static constexpr auto apply(auto a, auto b) noexcept { return a / b; }

    template <int I>
    static constexpr auto gradient(auto dy, auto y, auto, auto b) noexcept {
        if constexpr (I == 0) {
            return dy / b;
        } else {
            return -(dy / b) * y;
        }
    }

    /// All the directions of a Jacobian share one division.
    template <int I>
    static constexpr auto jvp(auto dx, auto y, auto, auto b) noexcept {
        return dx * (get<I>(list(1_w, -y)) / b);
    }
};

struct Negate : Elementwise<"negate", Domain::numbers> {
    static constexpr std::string_view device_code = "-(U)a";

    static constexpr auto apply(auto a) noexcept { return -a; }

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return -dy;
    }
};

struct Square : Elementwise<"square", Domain::numbers> {
    static constexpr std::string_view device_code = "(U)a * (U)a";

    static constexpr auto apply(auto a) noexcept { return a * a; }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * (a * 2_w);
    }
};

struct Sign : WithoutGradient<"sign", Domain::numbers> {
    static constexpr std::string_view device_code = "a > 0 ? 1 : a < 0 ? -1 : a";

    template <class V>
    static constexpr V apply(V a) noexcept {
        return kernels::select(a > V{}, splat<V>(1), kernels::select(a < V{}, -splat<V>(1), a));
    }
};

struct Abs : Elementwise<"abs", Domain::numbers> {
    static constexpr std::string_view device_code = "fabs(a)";
    static constexpr std::string_view integer_device_code = "a < 0 ? -(U)a : (U)a";

    static constexpr auto apply(auto a) noexcept { return kernels::abs(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return dy * elementwise<Sign>(a);
    }
};

struct Maximum : Elementwise<"maximum", Domain::numbers> {
    static constexpr std::string_view device_code = "b != b || b > a ? b : a";

    static constexpr auto apply(auto a, auto b) noexcept { return kernels::maximum(a, b); }

    template <int I>
    static constexpr auto gradient(auto dy, auto y, auto a, auto b) noexcept {
        return Where::gradient<I + 1>(dy, y, a >= b, a, b);
    }
};

struct Minimum : Elementwise<"minimum", Domain::numbers> {
    static constexpr std::string_view device_code = "b != b || b < a ? b : a";

    static constexpr auto apply(auto a, auto b) noexcept { return kernels::minimum(a, b); }

    template <int I>
    static constexpr auto gradient(auto dy, auto y, auto a, auto b) noexcept {
        return Where::gradient<I + 1>(dy, y, a <= b, a, b);
    }
};

}  // namespace detail

/// The elementwise sum. Like all arithmetic it broadcasts, and integers wrap around.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator+(A a, B b) noexcept {
    return detail::elementwise<detail::Add>(a, b);
}

/// The elementwise difference.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator-(A a, B b) noexcept {
    return detail::elementwise<detail::Subtract>(a, b);
}

/// The elementwise product. For that of matrices, use `matmul`.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator*(A a, B b) noexcept {
    return detail::elementwise<detail::Multiply>(a, b);
}

/// Integers truncate as in C++, and a zero divisor raises `InvalidArgumentError`.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator/(A a, B b) noexcept {
    using T = detail::CommonElement<A, B>;
    if constexpr (detail::Integer<T> && detail::operands_fit<T, A, B>) {
        return detail::elementwise<detail::Divide>(a,
                                                   detail::checked_divisor(detail::AsNode<T, B>{}));
    } else {
        return detail::elementwise<detail::Divide>(a, b);
    }
}

/// Negates each element.
constexpr auto operator-(AnyNode auto a) noexcept { return detail::elementwise<detail::Negate>(a); }

/// `a * a`.
inline constexpr detail::Unary<detail::Square> square{};

/// The gradient at 0 is 0.
inline constexpr detail::Unary<detail::Abs> abs{};

/// -1, 0 or 1. A NaN stays one.
inline constexpr detail::Unary<detail::Sign> sign{};

/// The larger, elementwise. A NaN passes through, and a tie gives the whole gradient to `a`.
template <class A, class B>
constexpr auto maximum(A a, B b) noexcept {
    return detail::elementwise<detail::Maximum>(a, b);
}

/// The smaller, likewise.
template <class A, class B>
constexpr auto minimum(A a, B b) noexcept {
    return detail::elementwise<detail::Minimum>(a, b);
}

/// `a`, held within `[low, high]`. The gradient is 1 at both bounds.
template <class A, class Low, class High>
constexpr auto clip(A a, Low low, High high) noexcept {
    return maximum(minimum(a, high), low);
}

}  // namespace weft
