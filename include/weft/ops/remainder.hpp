// What a division leaves over, with either of the two usual signs.
#pragma once

#include <cmath>
#include <concepts>
#include <string_view>
#include <type_traits>

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/checks.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/maths.hpp>

namespace weft {
namespace detail {

template <bool Floored>
struct Remainder : Elementwise<"remainder", Domain::numbers> {
    static constexpr std::string_view device_code =
        Floored ? "FLOORED(fmod(a, b), b)" : "fmod(a, b)";
    static constexpr std::string_view integer_device_code =
        Floored ? "b == 0 || b == -1 ? 0 : FLOORED(a % b, b)" : "b == 0 || b == -1 ? 0 : a % b";

    template <class T>
    static T scalar(T a, T b) noexcept {
        T rest{};
        if constexpr (std::floating_point<T>) {
            rest = std::fmod(a, b);
        } else if (b != 0 && !(std::is_signed_v<T> && b == static_cast<T>(-1))) {
            // The lowest integer modulo -1 would trap.
            rest = static_cast<T>(a % b);
        }
        if constexpr (Floored && std::is_signed_v<T>) {
            if (rest != 0 && (rest < 0) != (b < 0)) rest += b;
        }
        return rest;
    }

    template <int I>
    static constexpr auto gradient(auto dy, auto y, auto a, auto b) noexcept {
        if constexpr (I == 0) {
            return dy;
        } else {
            return dy * round((y - a) / b);
        }
    }
};

template <bool Floored, class A, class B>
constexpr auto remainder_of(A a, B b) noexcept {
    using T = CommonElement<A, B>;
    if constexpr (Integer<T> && operands_fit<T, A, B>) {
        return make_op<Remainder<Floored>>()(a, checked_divisor(AsNode<T, B>{}));
    } else {
        return make_op<Remainder<Floored>>()(a, b);
    }
}

}  // namespace detail

/// The remainder with the sign of `b`, as Python's `%`. An integer divisor of zero raises
/// `InvalidArgumentError`.
template <class A, class B>
constexpr auto floor_mod(A a, B b) noexcept {
    return detail::remainder_of<true>(a, b);
}

/// The remainder with the sign of `a`, as C++'s `%` and `std::fmod`.
template <class A, class B>
constexpr auto truncate_mod(A a, B b) noexcept {
    return detail::remainder_of<false>(a, b);
}

/// `truncate_mod(a, b)`, which goes with the `/` of integers.
template <class A, class B>
    requires detail::OperatorArguments<A, B>
constexpr auto operator%(A a, B b) noexcept {
    return detail::remainder_of<false>(a, b);
}

}  // namespace weft
