#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <weft/core/compiler.hpp>

// NaN and infinity, by their bits. With -ffast-math the compiler assumes that neither occurs: it
// folds `std::isnan` to false, and Clang treats such a constant as undefined once it is passed or
// returned by value.

namespace weft::detail {

template <class T>
concept Ieee754 = std::same_as<T, float> || std::same_as<T, double>;

template <Ieee754 T>
using BitsOf = std::conditional_t<std::same_as<T, float>, std::uint32_t, std::uint64_t>;

template <Ieee754 T>
inline constexpr BitsOf<T> infinity_bits = ~BitsOf<T>{0} << std::numeric_limits<T>::digits >> 1;

template <Ieee754 T>
constexpr BitsOf<T> magnitude_bits(const T& value) noexcept {
    return opaque(std::bit_cast<BitsOf<T>>(value)) << 1 >> 1;
}

template <Ieee754 T>
constexpr bool is_nan(const T& value) noexcept {
    return magnitude_bits(value) > infinity_bits<T>;
}

template <Ieee754 T>
constexpr bool is_infinite(const T& value) noexcept {
    return magnitude_bits(value) == infinity_bits<T>;
}

template <Ieee754 T>
constexpr bool is_finite(const T& value) noexcept {
    return magnitude_bits(value) < infinity_bits<T>;
}

template <Ieee754 T>
constexpr T positive_infinity() noexcept {
    return std::bit_cast<T>(opaque(infinity_bits<T>));
}

template <Ieee754 T>
constexpr T quiet_nan() noexcept {
    return std::bit_cast<T>(opaque(infinity_bits<T> | infinity_bits<T> >> 1));
}

}  // namespace weft::detail
