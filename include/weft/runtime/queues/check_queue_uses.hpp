#pragma once

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// The rows that a graph's roots reach without going into a loop's body, or into a branch.
template <class Graph>
constexpr void mark_outside(const Graph& graph, bool enters_branches, Scratch<bool>& marks) {
    for (int root = 0; root < Graph::root_count; ++root) marks.at[graph.roots[root]] = true;
    for (int row = Graph::size - 1; row >= 0; --row) {
        const Record& node = *graph.entries[row].node;
        if (!marks.at[row] || node.control == Control::captured) continue;
        for (int i = 0; i < graph.entries[row].input_count; ++i) {
            if (enters_branches || !is_branch(node, i)) marks.at[graph.input(row, i)] = true;
        }
    }
}

/// Finds a dequeue that a call would have to repeat, or could not tell when to skip.
template <class Graph>
constexpr Problem check_queue_uses(const Graph& graph) {
    Scratch<bool> outside_loops(Graph::size, false);
    Scratch<bool> outside_both(Graph::size, false);
    mark_outside(graph, true, outside_loops);
    mark_outside(graph, false, outside_both);

    Scratch<bool> always_runs(Graph::size, false);  // These two are by request.
    Scratch<Hash> condition(Graph::size, 0);
    const auto request_of = [&](int row) {
        return graph.input(row, graph.entries[row].node->operand_count);
    };
    for (int row = 0; row < Graph::size; ++row) {
        if (graph.role(row) != Role::dequeue) continue;
        condition.at[request_of(row)] = graph.entries[row].node->condition();
        if (condition.at[request_of(row)] == 0) always_runs.at[request_of(row)] = true;
    }
    for (int row = 0; row < Graph::size; ++row) {
        if (graph.role(row) != Role::dequeue) continue;
        const Record& node = *graph.entries[row].node;
        const int request = request_of(row);
        const Hash queue = node.subject()->subject()->id;
        if (!outside_loops.at[request]) return {Problem::Kind::dequeue_in_loop, queue};
        const bool can_skip = node.condition() == condition.at[request] && !outside_both.at[row] &&
                              node.value->dims->dynamic_count() == 0;
        if (!always_runs.at[request] && !can_skip)
            return {Problem::Kind::dequeue_in_branches, queue};
    }
    return {};
}

}  // namespace weft::detail
