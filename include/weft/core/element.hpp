#pragma once

#include <weft/core/misuse.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>

namespace weft {

/// What a tensor can hold.
template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, int> ||
                  std::same_as<T, std::int64_t> || std::same_as<T, std::int8_t> ||
                  std::same_as<T, std::uint8_t> || std::same_as<T, bool>;

namespace detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept Number = Integer<T> || std::floating_point<T>;

template <class T>
constexpr std::string_view element_name() noexcept {
    if constexpr (std::same_as<T, float>) return "float";
    if constexpr (std::same_as<T, double>) return "double";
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
