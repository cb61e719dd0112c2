#pragma once

#include <concepts>

#include <weft/autodiff/forward.hpp>

namespace weft {
namespace detail {

/// A tangent for `X`. A literal stands for itself in every element.
template <class X, class Given>
concept TangentFor =
    operands_fit<typename X::Element, Given> && (Adaptable<Given> || dims_of<Given> == dims_of<X>);

template <class... Y, class... X, class... Given>
constexpr auto differentiate_forward(List<Y...>, List<X...>, List<Given...>) noexcept {
    constexpr bool are_real = all_of({RealNode<Y>..., RealNode<X>...});
    static_assert(are_real, "weft: a jvp is of a float or double node, with respect to others");
    constexpr bool are_paired = [] {
        if constexpr (are_real && sizeof...(X) == sizeof...(Given))
            return all_of({TangentFor<X, Given>...});
        return false;
    }();
    constexpr bool is_sound = all_of({!is_poisoned_node<Y>..., !is_poisoned_node<Given>...});
    static_assert(!are_real || !is_sound || are_paired,
                  "weft: jvp takes a tangent for each input, of its element type and shape");
    if constexpr (are_paired && is_sound) {
        return tangents_of(
            List<Y...>{}, List<X...>{},
            list(stretch_to<typename X::Shape>(AsNode<typename X::Element, Given>{})...));
    } else {
        return List<Poison<CommonReal<Y>, ShapeFrom<dims_of<Y>>>...>{};
    }
}

}  // namespace detail

/// The derivative of `y` as `x` moves along `tangent`, by forward mode. It has the shape of `y`,
/// and is zeros if that does not depend on `x`. `y` may be a list, and so may the other two.
template <class Y, class X, class Tangent>
constexpr auto jvp(const Y& y, const X& x, const Tangent& tangent) noexcept {
    return detail::shaped_like<Y>(detail::differentiate_forward(
        detail::as_list(y), detail::as_list(x), detail::as_list(tangent)));
}

}  // namespace weft
