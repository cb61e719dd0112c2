#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include <weft/graph/flatten.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

template <class Graph, int SpareEdges>
inline constexpr std::size_t capacity_for = std::bit_ceil(static_cast<std::size_t>(
    std::max({16, Graph::size + Graph::root_count,
              (Graph::input_count + Graph::root_count + SpareEdges + 1) / 2})));

/// The first pass: an instruction for each node, then one for each fetch. A variable whose initial
/// value was followed becomes a write of that value, and such a plan gives no results.
template <int SpareEdges = 0, class Graph>
constexpr auto lower(const Graph& graph, Initializers initializers) {
    Table<capacity_for<Graph, SpareEdges>> table;
    table.fed_count = graph.fed_count;
    if (graph.straddler != 0) table.report(Problem::Kind::write_straddles, graph.straddler);

    for (int index = 0; index < Graph::size; ++index) {
        const Entry& entry = graph.entries[index];
        const Record* node = entry.node;
        Instruction instr{.node = node,
                          .role = index < graph.fed_count ? Role::fed : node->role,
                          .first_edge = table.edges.size,
                          .end_edge = table.edges.size + entry.input_count};
        const bool initialises = instr.role == Role::variable && entry.input_count > 0;

        for (int i = 0; i < entry.input_count; ++i) {
            const int input = graph.inputs[entry.first_input + i];
            table.edges.push(initialises || i < node->operand_count
                                 ? Edge{input, node->inputs[i], Use::value}
                                 : Edge{input, graph.entries[input].node, Use::order});
        }
        if (instr.role == Role::enter) {
            instr.role = Role::join;  // The runtime holds the section around the whole step.
        } else if (initialises) {
            instr.role = Role::copy;
            instr.commits = table.variables.push({.node = node, .after = index});
        } else if (instr.role == Role::variable) {
            instr.slot = table.variables.push({.node = node, .before = index});
        }
        table.instructions.push(instr);
    }

    table.first_fetch = table.instructions.size;
    table.first_export = table.instructions.size;
    if (initializers == Initializers::follow) return table;
    for (int fetch = 0; fetch < Graph::root_count; ++fetch) {
        const Instruction& source = table.instructions.at[graph.roots[fetch]];
        const bool valued = has_value(source);
        const int edge =
            table.edges.push({graph.roots[fetch], source.node, valued ? Use::value : Use::order});
        table.instructions.push({.node = source.node,
                                 .role = valued ? Role::copy : Role::join,
                                 .first_edge = edge,
                                 .end_edge = edge + 1,
                                 .slot = fetch});
    }
    table.first_export = table.instructions.size - graph.export_count;
    return table;
}

}  // namespace weft::detail
