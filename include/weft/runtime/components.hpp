#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// A dataset's element is a tuple or pair of components, or its only component.

namespace weft::detail {

template <class Drawn>
auto components_of(const Drawn& element) noexcept {
    return std::tie(element);
}

template <class... Components>
const auto& components_of(const std::tuple<Components...>& element) noexcept {
    return element;
}

template <class First, class Second>
auto components_of(const std::pair<First, Second>& element) noexcept {
    return std::tie(element.first, element.second);
}

template <class Drawn>
inline constexpr std::size_t component_count =
    std::tuple_size_v<std::remove_cvref_t<decltype(components_of(std::declval<const Drawn&>()))>>;

/// `call(feeds...)`, with each of the element's components fed to its node.
template <class... Nodes, class Drawn>
decltype(auto) with_feeds(const Drawn& element, const auto& call) {
    return std::apply([&](const auto&... components) { return call((Nodes{} = components)...); },
                      components_of(element));
}

}  // namespace weft::detail
