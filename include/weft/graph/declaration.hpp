#pragma once

#include <string_view>

#include <weft/core/name.hpp>
#include <weft/graph/definition.hpp>

namespace weft::detail {

/// The base of every op that a user declares by name.
template <Name Label, Role TheRole>
struct Declared : OpBase {
    static constexpr Name declared_name = Label;
    static constexpr std::string_view label = Label.view();
    static constexpr Role role = TheRole;
};

template <class T, class S>
inline constexpr bool is_declarable = Element<T> && S::dims.is_valid();

template <Name Label, class T, class S>
constexpr auto check_declaration() noexcept {
    static_assert(detail::holds<Element<T>>,
                  "weft: an element type is float, double, float16, bfloat16, int, int64_t, "
                  "int8_t, uint8_t or bool");
    static_assert(detail::holds<(!Element<T> || S::dims.is_valid())>,
                  "weft: a shape has at most 6 sizes, none negative; write weft::dynamic for one "
                  "that is known at run time");
    static_assert(detail::holds<(!is_declarable<T, S> || !Label.view().empty())>,
                  "weft: a name cannot be empty");
}

}  // namespace weft::detail
