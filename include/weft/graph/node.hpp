#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/hash.hpp>
#include <weft/core/shape.hpp>
#include <weft/graph/feed.hpp>

namespace weft {

template <detail::Hash Id, class T, class S>
struct Node;

/// Any node: a placeholder, a variable, an op's result or an effect.
template <class A>
concept AnyNode = requires { typename A::Handle; } && std::is_base_of_v<typename A::Handle, A>;

/// A value in a graph, or with `T = void` an effect. It is empty, and `Id` is a hash of its whole
/// definition, so equal expressions have equal types however deep they are.
template <detail::Hash Id, class T, class S>
struct [[nodiscard]] Node {
    using Handle = Node;
    using Element = T;
    using Shape = S;

    static constexpr detail::Hash id = Id;
    static constexpr int rank = S::rank;

    // NOLINTBEGIN(misc-unconventional-assign-operator): `x = value` makes a feed.

    /// Feeds this node for one call, which skips what lies behind it.
    template <class Value>
        requires(!std::is_base_of_v<Node, std::remove_cvref_t<Value>>)
    [[nodiscard]] constexpr auto operator=(Value&& value) const {
        if constexpr (AnyNode<std::remove_cvref_t<Value>>) {
            static_assert(detail::holds<detail::never<Value>>,
                          "weft: a node cannot be assigned to another, since its type is its "
                          "definition; give the result a new name, or stack layers with "
                          "weft::repeat<N>");
        } else {
            return Feed<Node, detail::Held<Value>>{std::forward<Value>(value)};
        }
    }

    /// Feeds elements in braces: `x = {1.F, 2.F}`.
    template <std::size_t N>
    [[nodiscard]] constexpr auto operator=(detail::Storable<T> (&&elements)[N]) const {
        return Feed<Node, std::array<detail::Storable<T>, N>>{std::to_array(std::move(elements))};
    }

    /// Feeds rows in braces: `x = {{1.F, 2.F}, {3.F, 4.F}}`.
    template <std::size_t N, std::size_t Width>
        requires(Width > 1)  // The flat form takes `{{1.F}, {2.F}}`.
    [[nodiscard]] constexpr auto operator=(detail::Storable<T> (&&rows)[N][Width]) const {
        Feed<Node, std::array<std::array<detail::Storable<T>, Width>, N>> feed{};
        for (std::size_t i = 0; i != N; ++i) feed.value[i] = std::to_array(rows[i]);
        return feed;
    }

    // NOLINTEND(misc-unconventional-assign-operator)

    /// A mistake, which the error explains.
    template <class Number>
        requires std::is_arithmetic_v<Number>
    explicit constexpr operator Number() const noexcept {
        static_assert(detail::holds<detail::never<Number>>,
                      "weft: a node has no value until it is run; fetch it with session.run, or "
                      "branch in the graph with weft::cond or weft::where");
        return {};
    }

    /// A mistake, which the error explains.
    template <class Position>
    constexpr auto operator[](const Position&) const noexcept {
        static_assert(detail::holds<detail::never<Position>>,
                      "weft: a node has no elements to index; use weft::slice<axis, begin, end> or "
                      "weft::gather, or index the Tensor that session.run gives");
        return *this;
    }
};

}  // namespace weft
