#pragma once

#include <concepts>
#include <limits>
#include <string_view>

#include <weft/ops/elementwise.hpp>

// Comparisons, logic on their results, and `where`. All of them broadcast.

namespace weft {
namespace detail {

struct Equal : WithoutGradient<"equal", Domain::any> {
    static constexpr std::string_view device_code = "a == b";

    static constexpr auto apply(auto a, auto b) noexcept { return a == b; }
};
struct NotEqual : WithoutGradient<"not_equal", Domain::any> {
    static constexpr std::string_view device_code = "a != b";

    static constexpr auto apply(auto a, auto b) noexcept { return a != b; }
};
struct Less : WithoutGradient<"less", Domain::numbers> {
    static constexpr std::string_view device_code = "a < b";

    static constexpr auto apply(auto a, auto b) noexcept { return a < b; }
};
struct LessEqual : WithoutGradient<"less_equal", Domain::numbers> {
    static constexpr std::string_view device_code = "a <= b";

    static constexpr auto apply(auto a, auto b) noexcept { return a <= b; }
};
struct Greater : WithoutGradient<"greater", Domain::numbers> {
    static constexpr std::string_view device_code = "a > b";

    static constexpr auto apply(auto a, auto b) noexcept { return a > b; }
};
struct GreaterEqual : WithoutGradient<"greater_equal", Domain::numbers> {
    static constexpr std::string_view device_code = "a >= b";

    static constexpr auto apply(auto a, auto b) noexcept { return a >= b; }
};
struct And : WithoutGradient<"and", Domain::booleans> {
    static constexpr std::string_view device_code = "a && b";

    static constexpr auto apply(auto a, auto b) noexcept { return a & b; }
};
struct Or : WithoutGradient<"or", Domain::booleans> {
    static constexpr std::string_view device_code = "a || b";

    static constexpr auto apply(auto a, auto b) noexcept { return a | b; }
};
struct Not : WithoutGradient<"not", Domain::booleans> {
    static constexpr std::string_view device_code = "!a";

    static constexpr auto apply(auto a) noexcept { return !a; }
};
struct IsNan : WithoutGradient<"is_nan", Domain::reals> {
    static constexpr std::string_view device_code = "a != a";

    static constexpr auto apply(auto a) noexcept { return kernels::is_nan(a); }
};
struct IsFinite : WithoutGradient<"is_finite", Domain::reals> {
    static constexpr std::string_view device_code = "isfinite(a) != 0";

    template <class V>
    static constexpr auto apply(V a) noexcept {
        return kernels::abs(a) <= V(std::numeric_limits<typename V::Element>::max());
    }
};

struct Where : Elementwise<"where", Domain::any> {
    static constexpr std::string_view device_code = "a ? b : c";
    static constexpr bool is_linear = true;

    static constexpr auto apply(auto condition, auto a, auto b) noexcept {
        return kernels::select(condition, a, b);
    }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto condition, auto, auto) noexcept {
        if constexpr (I == 1) {
            return where(condition, dy, 0_w);
        } else {
            return where(condition, 0_w, dy);
        }
    }
};

}  // namespace detail

/// Comparisons are elementwise, broadcast, and give a `bool` node.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator==(A a, B b) noexcept {
    return detail::elementwise<detail::Equal>(a, b);
}

template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator!=(A a, B b) noexcept {
    return detail::elementwise<detail::NotEqual>(a, b);
}

template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator<(A a, B b) noexcept {
    return detail::elementwise<detail::Less>(a, b);
}

template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator<=(A a, B b) noexcept {
    return detail::elementwise<detail::LessEqual>(a, b);
}

template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator>(A a, B b) noexcept {
    return detail::elementwise<detail::Greater>(a, b);
}

template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator>=(A a, B b) noexcept {
    return detail::elementwise<detail::GreaterEqual>(a, b);
}

/// Both sides are computed. For exclusive or, use `!=`.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator&&(A a, B b) noexcept {
    return detail::elementwise<detail::And>(a, b);
}

/// Either of two `bool` nodes. Both are computed.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator||(A a, B b) noexcept {
    return detail::elementwise<detail::Or>(a, b);
}

/// The opposite of a `bool` node.
constexpr auto operator!(AnyNode auto a) noexcept { return detail::elementwise<detail::Not>(a); }

/// Test each element of a real node, and give a `bool` node.
inline constexpr detail::Unary<detail::IsNan> is_nan{};
inline constexpr detail::Unary<detail::IsFinite> is_finite{};

/// `a` where the condition holds, and `b` elsewhere. Both are computed, so a NaN in the gradient
/// of the side not taken still reaches its input, as in TensorFlow.
template <class Condition, class A, class B>
constexpr auto where(Condition, A, B) noexcept {
    using T = detail::CommonElement<A, B>;
    using Mask = detail::AsNode<bool, Condition>;
    using Left = detail::AsNode<T, A>;
    using Right = detail::AsNode<T, B>;
    using Shapes =
        detail::Broadcast<typename Mask::Shape, typename Left::Shape, typename Right::Shape>;
    constexpr bool values_fit = detail::operands_fit<T, A, B>;
    constexpr bool all_fit = values_fit && detail::operands_fit<bool, Condition>;
    detail::check_operands<T, A, B>();
    static_assert(!values_fit || all_fit, "weft: where takes a bool node as its condition");
    static_assert(
        detail::holds<(!all_fit || Shapes::is_possible), detail::shape_text<typename Mask::Shape>,
                      detail::shape_text<typename Left::Shape>,
                      detail::shape_text<typename Right::Shape>>,
        "weft: where's three shapes do not broadcast");
    constexpr bool valid = all_fit && Shapes::is_possible;
    return detail::make_node<detail::Where, T, typename Shapes::Shape, valid>(Mask{}, Left{},
                                                                              Right{});
}

}  // namespace weft
