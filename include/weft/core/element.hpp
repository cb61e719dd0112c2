#pragma once

#include <weft/core/misuse.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming): <Eigen/Core> is too slow to parse for two names.
namespace Eigen {
struct half;
struct bfloat16;
}  // namespace Eigen

namespace weft {

/// The 16-bit reals, which are Eigen's. An op computes in `float`, and rounds its result.
using float16 = Eigen::half;
using bfloat16 = Eigen::bfloat16;

/// Names the 4-bit format of a frozen model's matrices. It is no element type.
struct int4 {};
// NOLINTEND(readability-identifier-naming)

/// What a tensor can hold.
template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, int> ||
                  std::same_as<T, std::int64_t> || std::same_as<T, std::int8_t> ||
                  std::same_as<T, std::uint8_t> || std::same_as<T, bool> ||
                  std::same_as<T, float16> || std::same_as<T, bfloat16>;

namespace detail {

template <class T>
concept Half = std::same_as<T, float16> || std::same_as<T, bfloat16>;

template <class T>
concept Real = std::floating_point<T> || Half<T>;

/// The type in which elements are computed, and held in registers.
template <class T>
using Computed = std::conditional_t<Half<T>, float, T>;

/// One of C++'s numbers, or one of weft's.
template <class T>
concept Arithmetic = std::is_arithmetic_v<T> || Half<T>;

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept Number = Integer<T> || Real<T>;

template <class T>
constexpr std::string_view element_name() noexcept {
    if constexpr (std::same_as<T, float>) return "float";
    if constexpr (std::same_as<T, double>) return "double";
    if constexpr (std::same_as<T, float16>) return "float16";
    if constexpr (std::same_as<T, bfloat16>) return "bfloat16";
    if constexpr (std::same_as<T, int>) return "int";
    if constexpr (std::same_as<T, std::int64_t>) return "int64";
    if constexpr (std::same_as<T, std::int8_t>) return "int8";
    if constexpr (std::same_as<T, std::uint8_t>) return "uint8";
    if constexpr (std::same_as<T, bool>) return "bool";
    return "void";
}

template <class First, class... Rest>
concept AllSame = (std::same_as<First, Rest> && ...);

}  // namespace detail
}  // namespace weft
