#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <weft/nn/hyper.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/reduce.hpp>

// Gradient clipping. Each takes a node or a list of nodes, and gives the same.

namespace weft {
namespace detail {

template <class Nodes, class Change>
constexpr auto map_nodes(const Nodes& nodes, Change change) noexcept {
    if constexpr (AnyNode<Nodes>) {
        return change(nodes);
    } else {
        return []<class... A>(List<A...>) {
            return List<std::invoke_result_t<Change, A>...>{};
        }(as_list(nodes));
    }
}

/// By halves, since a fold over a long list would be too deep for Clang.
template <class T, std::size_t Begin, std::size_t End, class Nodes>
constexpr auto sum_of_squares() noexcept {
    if constexpr (Begin == End) {
        return cast<T>(0_w);
    } else if constexpr (Begin + 1 == End) {
        return cast<T>(sum(square(get<Begin>(Nodes{}))));
    } else {
        constexpr std::size_t middle = Begin + (End - Begin) / 2;
        return decltype(sum_of_squares<T, Begin, middle, Nodes>() +
                        sum_of_squares<T, middle, End, Nodes>()){};
    }
}

}  // namespace detail

/// The Euclidean norm of all the elements of all the nodes: a `double` if any of them is one.
template <class Nodes>
constexpr auto global_norm(const Nodes& nodes) noexcept {
    return []<class... A>(List<A...>) {
        using T =
            std::conditional_t<detail::all_of({!std::same_as<typename A::Element, double>...}),
                               float, double>;
        return sqrt(detail::sum_of_squares<T, 0, sizeof...(A), List<A...>>());
    }(detail::as_list(nodes));
}

/// Holds every element within `[low, high]`.
template <class Nodes, class Low, class High>
constexpr auto clip_by_value(const Nodes& nodes, Low, High) noexcept {
    return detail::map_nodes(nodes, []<class A>(A a) {
        return clip(a, detail::hyper<A>(Low{}), detail::hyper<A>(High{}));
    });
}

/// Scales each node down, if need be, so that its own norm is at most `limit`.
template <class Nodes, class Limit>
constexpr auto clip_by_norm(const Nodes& nodes, Limit) noexcept {
    return detail::map_nodes(nodes, []<class A>(A a) {
        const auto limit = detail::hyper<A>(Limit{});
        return a * (limit / maximum(global_norm(a), limit));
    });
}

/// Scales all the nodes alike, if need be, so that their `global_norm` is at most `limit`. As in
/// Keras, a norm that is not finite makes every element NaN.
template <class Nodes, class Limit>
constexpr auto clip_by_global_norm(const Nodes& nodes, Limit) noexcept {
    using Norm = decltype(global_norm(nodes));
    using Bound = decltype(detail::hyper<Norm>(Limit{}));
    using Scale = decltype(Bound{} / maximum(Norm{}, Bound{}) + (Norm{} - Norm{}));
    return detail::map_nodes(nodes, []<class A>(A a) { return a * detail::hyper<A>(Scale{}); });
}

}  // namespace weft
