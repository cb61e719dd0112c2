#pragma once

#include <concepts>
#include <initializer_list>
#include <tuple>
#include <type_traits>

#include <weft/core/timeout.hpp>
#include <weft/graph/feed.hpp>
#include <weft/graph/flatten.hpp>
#include <weft/graph/list.hpp>
#include <weft/graph/operand.hpp>

// Sorts the arguments of a call into the nodes that it fetches and those that it feeds.

namespace weft {

/// A fetch whose elements go to the caller's buffer. Made by `weft::into`.
template <class Source, class Buffer>
struct [[nodiscard]] Into {
    Buffer buffer;
};

namespace detail {

template <class... Nodes>
using IdsOf = Ids<Nodes::id...>;

/// Joins lists four at a time, so that a long pack nests neither a fold nor much recursion.
template <class... Lists>
struct Joined {
    using Type = List<>;
};
template <class... A>
struct Joined<List<A...>> {
    using Type = List<A...>;
};
template <class... A, class... B, class... Rest>
struct Joined<List<A...>, List<B...>, Rest...> : Joined<List<A..., B...>, Rest...> {};
template <class... A, class... B, class... C, class... D, class... E, class... Rest>
struct Joined<List<A...>, List<B...>, List<C...>, List<D...>, List<E...>, Rest...>
    : Joined<List<A..., B..., C..., D..., E...>, Rest...> {};

template <class... Lists>
using Join = typename Joined<Lists...>::Type;

/// Stands among the nodes for an argument that is neither a fetch nor a feed.
struct NotAFetch : Poison<float, Shape<>> {};

template <class A>
struct Fetched {
    using Type = List<NotAFetch>;
};

/// The nodes in some fetches, left to right, with lists opened.
template <class... A>
using NodesIn = typename Joined<typename Fetched<std::remove_cvref_t<A>>::Type...>::Type;

template <AnyNode A>
struct Fetched<A> {
    using Type = List<typename A::Handle>;
};
template <auto Value>
struct Fetched<Literal<Value>> {
    using Type = List<decltype(operand(Literal<Value>{}))>;
};
template <class... A>
struct Fetched<List<A...>> {
    using Type = NodesIn<A...>;
};
template <class... A>
struct Fetched<std::tuple<A...>> : Fetched<List<A...>> {};
template <class Source, class Buffer>
struct Fetched<Into<Source, Buffer>> : Fetched<Source> {};
template <class Target, class Value>
struct Fetched<Feed<Target, Value>> {
    using Type = List<>;
};

/// The count of a dequeue that leaves it to the call.
struct DequeueCount {
    Index count = 0;
};

/// The base of an argument that times a call's steps.
struct StepWatch {};

/// An argument of a call that is neither a fetch nor a feed.
template <class A>
concept CallSetting =
    WaitOption<A> || std::same_as<A, DequeueCount> || std::derived_from<A, StepWatch>;

template <CallSetting A>
struct Fetched<A> {
    using Type = List<>;
};

template <class A>
struct FedBy {
    using Type = List<>;
};
template <class Target, class Value>
struct FedBy<Feed<Target, Value>> {
    using Type = List<Target>;
};

template <class... Nodes>
auto ids_of(List<Nodes...>) -> IdsOf<Nodes...>;

/// The id of a write, or of a group of effects, that stands twice among `nodes`; else 0.
constexpr Hash repeated_effect(std::initializer_list<const Record*> nodes) {
    HashMap seen;
    for (const Record* node : nodes) {
        const bool groups_effects =
            node->role == Role::join && (node->upstream & upstream_effect) != 0;
        if (!node->is_effect && !groups_effects) continue;
        if (seen.find(node->id) != none) return node->id;
        seen.set(node->id, 0);
    }
    return 0;
}

template <class Op, class Effect>
constexpr auto refuse_repeated_effect() noexcept {
    static_assert(detail::holds<never<Effect>>,
                  "weft: one effect is listed twice, but would run once; to run it twice, name the "
                  "second, as in v.assign_add<\"again\">(1_w)");
}

/// The rules for the nodes listed in a `run` or a `group`.
template <class Nodes>
struct Listed;

template <class... Nodes>
struct Listed<List<Nodes...>> {
    static constexpr bool all_nodes = all_of({!std::is_same_v<Nodes, NotAFetch>...});
    static constexpr Hash repeated = repeated_effect({&record_of<Nodes>...});
    static constexpr bool is_valid = all_nodes && repeated == 0;

    static constexpr auto check() noexcept {
        static_assert(all_nodes,
                      "weft: expected nodes or lists of nodes; a value goes in as `placeholder = "
                      "value`, and a number as 1_w");
        if constexpr (all_nodes && repeated != 0) {
            refuse_repeated_effect<OpOf<repeated>, NodeOf<repeated>>();
        }
    }
};

template <class... A>
struct Arguments : Listed<NodesIn<A...>> {
    using Roots = decltype(ids_of(NodesIn<A...>{}));
    using Fed = decltype(ids_of(typename Joined<typename FedBy<A>::Type...>::Type{}));
};

}  // namespace detail
}  // namespace weft
