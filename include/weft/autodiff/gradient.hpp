#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <weft/autodiff/sweep.hpp>

namespace weft {
namespace detail {

template <class Loss, class... Targets>
constexpr auto differentiate(List<Targets...>) noexcept {
    constexpr bool valid = RealNode<Loss> && all_of({RealNode<Targets>...});
    static_assert(valid, "weft: a gradient is of a float or double node, with respect to others");
    if constexpr (!valid) {
        return List<Poison<float, ShapeFrom<dims_of<Targets>>>...>{};
    } else if constexpr (is_poisoned<Loss>) {
        return List<Poison<typename Targets::Element, typename Targets::Shape>...>{};
    } else {
        return decltype(Backward<Loss::id, Targets::id...>::gradients()){};
    }
}

/// Those of some nodes that a gradient of `Loss` flows to.
template <class Loss, class... Targets>
constexpr auto reached_by(Loss, List<Targets...> targets) noexcept {
    return [targets]<std::size_t... I>(std::index_sequence<I...>) {
        return filter<Backward<Loss::id, Targets::id...>::reaches(I)...>(targets);
    }(std::index_sequence_for<Targets...>{});
}

}  // namespace detail

/// The gradient of `loss`, or of its sum if it is no scalar, with respect to a variable, a
/// placeholder or any other node. It is a node like any other, so it has a gradient too. Where
/// `loss` does not depend on `target` it is zeros.
template <class Loss, AnyNode Target>
constexpr auto gradient(Loss, Target) noexcept {
    return get<0>(detail::differentiate<Loss>(List<Target>{}));
}

/// A list with the gradient for each node in a list.
template <class Loss, class Targets>
constexpr auto gradients(Loss, const Targets& targets) noexcept {
    return detail::differentiate<Loss>(detail::as_list(targets));
}

/// A mistake, which the error explains.
template <class Loss, class... Targets>
constexpr auto gradient(Loss loss, List<Targets...> targets) noexcept {
    static_assert(detail::holds<detail::never<Loss>>,
                  "weft: gradient takes one node; for a list, use weft::gradients");
    return gradients(loss, targets);
}

}  // namespace weft
