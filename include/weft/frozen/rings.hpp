#pragma once

#include <cstdint>
#include <string_view>

#include <weft/frozen/analysis.hpp>
#include <weft/graph/after.hpp>
#include <weft/graph/write.hpp>
#include <weft/ops/history.hpp>

// A streaming convolution's state becomes a ring buffer, so that a call costs what its block does.

namespace weft::detail::frozen {

/// Marks each `history.assign(slice(WithHistory(history, block)))`, and that `WithHistory`, where
/// nothing else in the graph could see the order of the rows.
template <class Graph>
constexpr Analysis<Graph> find_rings(const Graph& graph, Analysis<Graph> found) noexcept {
    for (int write = 0; write < Graph::size; ++write) {
        if (graph.entries[write].node->op_type != type_hash<Assign>) continue;
        const int history = graph.input(write, 0);
        const int latest = graph.input(write, 1);
        if (graph.entries[latest].input_count == 0 || found.at[history].uses != 2) continue;
        if (graph.entries[history].node->value->scale != 0) continue;
        const int joined = graph.input(latest, 0);
        if (graph.entries[joined].node->shortcut == Shortcut::history &&
            graph.input(joined, 0) == history) {
            found.at[write].is_on_ring = found.at[joined].is_on_ring = true;
        }
    }
    return found;
}

/// Counts the rows of all earlier blocks, for all the rings whose blocks have `Time` rows.
template <Dim Time>
struct ClockOp : OpBase {
    static constexpr std::string_view name = "clock";
    static constexpr Role role = Role::variable;
};

template <class Block>
using ClockOf = Defined<Definition<ClockOp<Block::Shape::dims[1]>, std::int64_t, Shape<>, List<>,
                                   List<MakeNode<Constant<0>, std::int64_t, Shape<>>>>>;

template <Index Dilation, class S, class History, class Block>
using OnRing =
    MakeNode<WithRing<Dilation>, typename Block::Element, S, History, ClockOf<Block>, Block>;

template <class History, class Block>
constexpr auto append_to_ring(History history, Block block) noexcept {
    using Clock = ClockOf<Block>;
    using Appended = decltype(updated<AppendToRing>(history, Clock{}, block));
    using Time = decltype(size_node<std::int64_t, Block::Shape::dims[1]>());
    return WithEffects<
        MakeNode<Assign, typename History::Element, typename History::Shape, History, Appended>,
        MakeNode<AssignAdd, std::int64_t, Shape<>, Clock, Time>>{};
}

}  // namespace weft::detail::frozen
