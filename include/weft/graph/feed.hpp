#pragma once

#include <type_traits>
#include <weft/core/element.hpp>

namespace weft {

/// What `node = value` gives: an argument for `run` or `eval`. It refers to a named value and
/// owns a temporary one, so keeping a feed in a variable never dangles by itself.
template <class Target, class Value>
struct [[nodiscard]] Feed {
    using Node = Target;

    Value value;
};

namespace detail {

template <class Value>
using Held =
    std::conditional_t<std::is_lvalue_reference_v<Value> && !Arithmetic<std::remove_cvref_t<Value>>,
                       const std::remove_reference_t<Value>&, std::remove_cvref_t<Value>>;

/// An array of these is well-formed even for a node without a value.
template <class T>
using Storable = std::conditional_t<std::is_void_v<T>, char, T>;

template <class T>
inline constexpr bool is_feed = false;
template <class Target, class Value>
inline constexpr bool is_feed<Feed<Target, Value>> = true;

}  // namespace detail
}  // namespace weft
