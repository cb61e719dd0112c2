#pragma once

#include <cstddef>
#include <type_traits>

#include <weft/core/name.hpp>

// What the `static_assert`s that report a user's mistake are made of.

namespace weft {

template <auto... Sizes>
struct Shape;

namespace detail {

/// Clang spells out a failed condition ahead of the message, but only the values of these
/// arguments if the name is qualified. So `detail::holds<condition, culprits...>` shows the names
/// or shapes that are at fault, and nothing else.
template <bool Condition, Name... Culprits>
inline constexpr bool holds = Condition;

/// False, once the branch that asserts it is instantiated.
template <class...>
inline constexpr bool never = false;

template <auto Size>
constexpr auto size_text() noexcept {
    if constexpr (!std::is_integral_v<decltype(Size)>) {
        return Size;
    } else if constexpr (Size < 0) {
        return Name("-") + numeral<static_cast<std::size_t>(-Size)>();
    } else {
        return numeral<static_cast<std::size_t>(Size)>();
    }
}

/// Such as "[batch, 784]".
template <class S>
inline constexpr Name shape_text = "[]";
template <auto First, auto... Rest>
inline constexpr Name shape_text<Shape<First, Rest...>> =
    ((Name("[") + size_text<First>()) + ... + (Name(", ") + size_text<Rest>())) + "]";

}  // namespace detail
}  // namespace weft
