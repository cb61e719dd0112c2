#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

// A dataset's element is a tuple or pair of components, or its only component.

namespace weft::detail {

template <class Drawn>
inline constexpr std::size_t component_count = 1;
template <class... Components>
inline constexpr std::size_t component_count<std::tuple<Components...>> = sizeof...(Components);
template <class First, class Second>
inline constexpr std::size_t component_count<std::pair<First, Second>> = 2;

/// `call(feeds...)`, with each of the element's components fed to its node.
template <class... Nodes, class Drawn>
decltype(auto) with_feeds(const Drawn& element, const auto& call) {
    const auto feed = [&](const auto&... components) { return call((Nodes{} = components)...); };
    if constexpr (requires { std::get<0>(element); } && !requires { element.begin(); }) {
        return std::apply(feed, element);
    } else {
        return feed(element);
    }
}

}  // namespace weft::detail
