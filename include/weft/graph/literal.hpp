#pragma once

#include <cstdint>
#include <limits>
#include <ostream>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/core/dim.hpp>
#include <weft/core/element.hpp>

namespace weft {

/// A number such as `1_w` or `0.5_w`, which takes the element type of the operand beside it.
/// Alone, it is an `int` (an `int64_t` if it must be) or a `float`.
template <auto Value>
struct [[nodiscard]] Literal {
    static constexpr auto value = Value;

    friend std::ostream& operator<<(std::ostream& out, Literal) { return out << Value; }
};

namespace detail {

template <class A>
inline constexpr bool is_literal = false;
template <auto Value>
inline constexpr bool is_literal<Literal<Value>> = true;

template <class T>
constexpr T scaled_by_ten(std::uint64_t digits, int exponent) noexcept {
    T power = 1;
    for (int i = 0; i < exponent || i < -exponent; ++i) power *= 10;
    return exponent < 0 ? static_cast<T>(digits) / power : static_cast<T>(digits) * power;
}

/// A literal's text as `digits * 10^exponent`.
struct Decimal {
    std::uint64_t digits = 0;
    int exponent = 0;
    bool has_point = false;
    bool is_valid = true;

    /// Whole numbers stay exact, `1e3_w` among them. `2.0_w` counts as a fraction.
    [[nodiscard]] constexpr bool is_whole() const noexcept {
        return !has_point && exponent >= 0 && exponent <= 18 &&
               digits <= std::numeric_limits<std::int64_t>::max() /
                             scaled_by_ten<std::uint64_t>(1, exponent);
    }

    [[nodiscard]] constexpr std::int64_t whole() const noexcept {
        return static_cast<std::int64_t>(scaled_by_ten<std::uint64_t>(digits, exponent));
    }

    /// Correctly rounded up to 15 digits and 10^22, where both factors are exact in a double.
    /// Beyond that it goes through long double, and may be off by one in the last bit.
    [[nodiscard]] constexpr double real() const noexcept {
        const bool exact = digits < (std::uint64_t{1} << 53U) && exponent >= -22 && exponent <= 22;
        return exact ? scaled_by_ten<double>(digits, exponent)
                     : static_cast<double>(scaled_by_ten<long double>(digits, exponent));
    }
};

constexpr Decimal parse_decimal(std::string_view text) noexcept {
    constexpr std::uint64_t room = (std::numeric_limits<std::uint64_t>::max() - 9) / 10;
    Decimal number;
    std::size_t at = 0;
    for (; at < text.size() && text[at] != 'e' && text[at] != 'E'; ++at) {
        if (text[at] == '.') {
            number.has_point = true;
        } else if (!is_digit(text[at])) {
            number.is_valid = number.is_valid && text[at] == '\'';
        } else if (number.digits <= room) {
            number.digits = number.digits * 10 + static_cast<std::uint64_t>(text[at] - '0');
            if (number.has_point) --number.exponent;
        } else if (!number.has_point) {
            ++number.exponent;
        }
    }
    const bool is_octal =
        text.size() > 1 && text[0] == '0' && !number.has_point && at == text.size();
    number.is_valid = number.is_valid && !is_octal;

    int written = 0;
    int sign = 1;
    for (; at < text.size(); ++at) {
        if (text[at] == '-') sign = -1;
        if (is_digit(text[at])) written = written * 10 + (text[at] - '0');
    }
    number.exponent += sign * written;
    return number;
}

template <auto A, auto B>
using CommonOf = std::common_type_t<decltype(A), decltype(B)>;

}  // namespace detail

inline namespace literals {

/// A decimal number as a `Literal`: `1_w`, `0.5_w`, `1e-3_w`.
template <char... Letters>
constexpr auto operator""_w() noexcept {
    constexpr detail::Decimal number = [] {
        const char text[] = {Letters...};
        return detail::parse_decimal({text, sizeof...(Letters)});
    }();
    static_assert(number.is_valid, "weft: a _w literal is decimal; write weft::scalar<0xff>");
    if constexpr (number.is_whole()) {
        return Literal<number.whole()>{};
    } else {
        return Literal<number.real()>{};
    }
}

}  // namespace literals

/// Arithmetic on literals gives a literal, so `1_w - 0.9_w` has not yet chosen a type.
template <auto A>
constexpr Literal<-A> operator-(Literal<A>) noexcept {
    return {};
}

template <auto A, auto B, class T = detail::CommonOf<A, B>>
constexpr auto operator+(Literal<A>, Literal<B>) noexcept {
    return Literal<static_cast<T>(A) + static_cast<T>(B)>{};
}

template <auto A, auto B, class T = detail::CommonOf<A, B>>
constexpr auto operator-(Literal<A>, Literal<B>) noexcept {
    return Literal<static_cast<T>(A) - static_cast<T>(B)>{};
}

template <auto A, auto B, class T = detail::CommonOf<A, B>>
constexpr auto operator*(Literal<A>, Literal<B>) noexcept {
    return Literal<static_cast<T>(A) * static_cast<T>(B)>{};
}

/// Never truncates: `1_w / 2_w` is `0.5_w`.
template <auto A, auto B>
    requires(B != 0)
constexpr auto operator/(Literal<A>, Literal<B>) noexcept {
    constexpr double quotient = static_cast<double>(A) / static_cast<double>(B);
    if constexpr (std::is_integral_v<detail::CommonOf<A, B>>) {
        if constexpr (A % B == 0) {
            return Literal<A / B>{};
        } else {
            return Literal<quotient>{};
        }
    } else {
        return Literal<quotient>{};
    }
}

}  // namespace weft
