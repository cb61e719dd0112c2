#pragma once

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// The instructions that a graph's roots reach without going into a loop's body, or into a branch.
template <class Graph>
constexpr void mark_outside(const Graph& graph, bool enters_branches,
                            ConstexprVector<bool>& marks) {
    for (int root = 0; root < Graph::root_count; ++root) marks.at[graph.roots[root]] = true;
    for (int instr = Graph::size - 1; instr >= 0; --instr) {
        const Record& node = *graph.entries[instr].node;
        if (!marks.at[instr] || node.control == Control::captured) continue;
        for (int i = 0; i < graph.entries[instr].input_count; ++i) {
            if (enters_branches || !is_branch(node, i)) marks.at[graph.input(instr, i)] = true;
        }
    }
}

/// Finds a dequeue that a call would have to repeat, or could not tell when to skip.
template <class Graph>
constexpr Problem check_queue_uses(const Graph& graph) {
    ConstexprVector<bool> outside_loops(Graph::size, false);
    ConstexprVector<bool> outside_both(Graph::size, false);
    mark_outside(graph, true, outside_loops);
    mark_outside(graph, false, outside_both);

    ConstexprVector<bool> always_runs(Graph::size, false);  // These two are by request.
    ConstexprVector<Hash> condition(Graph::size, 0);
    const auto request_of = [&](int instr) {
        return graph.input(instr, graph.entries[instr].node->operand_count);
    };
    for (int instr = 0; instr < Graph::size; ++instr) {
        if (graph.role(instr) != Role::dequeue) continue;
        condition.at[request_of(instr)] = graph.entries[instr].node->condition();
        if (condition.at[request_of(instr)] == 0) always_runs.at[request_of(instr)] = true;
    }
    for (int instr = 0; instr < Graph::size; ++instr) {
        if (graph.role(instr) != Role::dequeue) continue;
        const Record& node = *graph.entries[instr].node;
        const int request = request_of(instr);
        const Hash queue = node.subject()->subject()->id;
        if (!outside_loops.at[request]) return {Problem::Kind::dequeue_in_loop, queue};
        const bool can_skip = node.condition() == condition.at[request] &&
                              !outside_both.at[instr] && node.value->dims->dynamic_count() == 0;
        if (!always_runs.at[request] && !can_skip)
            return {Problem::Kind::dequeue_in_branches, queue};
    }
    return {};
}

}  // namespace weft::detail
