#pragma once

#include <cstddef>
#include <utility>

#include <weft/graph/flatten.hpp>

namespace weft::detail {

/// The node that `Rule::rebuild<Id>()` makes in place of node `Id`, remembered.
template <class Rule, Hash Id>
struct Rebuilt {
    using Node = decltype(Rule::template rebuild<Id>());
};

/// The same for a rule that goes by the positions in a flat graph.
template <class Rule, int Pos>
struct RebuiltAt {
    using Node = decltype(Rule::template rebuild<Pos>());
};

/// Rebuilds the `Wanted` positions in order, so that none recurses through the graph's depth.
template <class Rule, const auto& Wanted, std::size_t... I>
constexpr auto rebuild_positions(std::index_sequence<I...>) noexcept {
    return all_of({(alignof(RebuiltAt<Rule, static_cast<int>(Wanted.in_order.at[I])>) > 0)...});
}

template <class Rule, class Nodes>
struct AllRebuilt;
template <class Rule, class... Nodes>
struct AllRebuilt<Rule, List<Nodes...>> {
    using Type = List<typename Rebuilt<Rule, Nodes::id>::Node...>;
};

/// A list of nodes, each rebuilt.
template <class Rule, class Nodes>
using RebuiltList = typename AllRebuilt<Rule, Nodes>::Type;

template <class Rule, class Flat, std::size_t... Pos>
constexpr auto rebuild_in_order(std::index_sequence<Pos...>) noexcept {
    return all_of({(alignof(Rebuilt<Rule, Flat::graph.entries[Pos].node->id>) > 0)...});
}

/// Rebuilds the graph upstream of `Root`. Inputs go first, so a rule that asks for them finds them
/// done, and never recurses through the graph's depth.
template <class Rule, Initializers Mode, class Root>
constexpr auto rewrite(Root) noexcept {
    using Flat = Flattened<Ids<Root::id>, Ids<>, Mode>;
    static_assert(rebuild_in_order<Rule, Flat>(std::make_index_sequence<Flat::graph.size>{}));
    return typename Rebuilt<Rule, Root::id>::Node{};
}

}  // namespace weft::detail
