#pragma once

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// Finds an op on a queue that only a branch or a loop's body uses. A call posts those before and
/// after its steps, so it could neither skip nor repeat one.
template <class Graph>
constexpr Problem check_queue_uses(const Graph& graph) {
    Scratch<bool> is_outside(Graph::size, false);
    for (int root = 0; root < Graph::root_count; ++root) is_outside.at[graph.roots[root]] = true;
    for (int row = Graph::size - 1; row >= 0; --row) {
        const Record& node = *graph.entries[row].node;
        const Role role = graph.role(row);
        if (!is_outside.at[row]) {
            if (role == Role::request || role == Role::enqueue || role == Role::close)
                return {Problem::Kind::queue_op_inside, node.subject()->id};
        } else if (node.control != Control::captured) {
            for (int i = 0; i < graph.entries[row].input_count; ++i) {
                if (!is_branch(node, i)) is_outside.at[graph.input(row, i)] = true;
            }
        }
    }
    return {};
}

}  // namespace weft::detail
