#pragma once

#include <string_view>

#include <weft/core/name.hpp>
#include <weft/graph/declaration.hpp>
#include <weft/graph/make_node.hpp>

namespace weft {
namespace detail {

template <Name Label>
struct PlaceholderOp : Declared<Label, Role::placeholder> {
    static constexpr std::string_view name = "placeholder";
};

}  // namespace detail

/// An input, which every call that needs it must feed: `x = value`.
template <Name Label, class T, Dim... Sizes>
constexpr auto placeholder() noexcept {
    using S = detail::ShapeOf<Sizes...>;
    detail::check_declaration<Label, T, S>();
    return detail::make_node<detail::PlaceholderOp<Label>, T, S, detail::is_declarable<T, S>>();
}

}  // namespace weft
