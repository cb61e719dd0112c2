#pragma once

#include <concepts>
#include <string_view>

#include <weft/ops/elementwise.hpp>

namespace weft {
namespace detail {

template <class T, class A>
constexpr auto converted(A) noexcept;

template <class T>
struct Cast : Elementwise<"cast", Domain::any> {
    static constexpr std::string_view integer_device_code = std::same_as<T, bool> ? "a != 0" : "a";
    static constexpr std::string_view device_code = !Integer<T> ? integer_device_code
                                                    : sizeof(T) == 8
                                                        ? "fabs(a) < 0x1p63f ? a : -0x1p63f"
                                                        : "(int)(fabs(a) < 0x1p31f ? a : -0x1p31f)";
    static constexpr bool is_linear = true;

    static constexpr auto apply(auto a) noexcept { return kernels::convert<Computed<T>>(a); }

    /// A constant is not folded into a 16-bit real, which would skip its rounding.
    template <class Op>
        requires(!Half<T>)
    static constexpr T on_scalars(auto value) noexcept {
        return Elementwise::on_scalars<Op>(value);
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return converted<typename A::Element>(dy);
    }
};

/// Unlike other ops, it sees a 16-bit operand as it was rounded.
template <class T, class A>
constexpr auto converted(A) noexcept {
    return MakeNode<Cast<T>, T, typename A::Shape, A>{};
}

}  // namespace detail

/// Converts the elements. A real number is truncated to an integer; one that does not fit, or a
/// NaN, gives the lowest `int` or `int64_t`. Anything but zero is `true`.
template <class T, class A>
constexpr auto cast(A a) noexcept {
    static_assert(
        detail::holds<Element<T>>,
        "weft: cast takes float, double, float16, bfloat16, int, int64_t, int8_t, uint8_t or bool");
    if constexpr (!Element<T>) {
        return detail::Poison<T, detail::ShapeOfOperand<A>>{};
    } else if constexpr (detail::operands_fit<T, A>) {
        return detail::AsNode<T, A>{};
    } else {
        return detail::converted<T>(detail::operand(a));
    }
}

}  // namespace weft
