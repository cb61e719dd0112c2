#pragma once

#include <cstddef>

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

// An instruction of a branch gets an edge to each of its conditions. Later passes take these for
// ordinary reads, which is what keeps a condition computed before its branch, and in memory until
// after it.

namespace weft::detail {

/// The most edges that `guard` adds.
template <class Graph, std::size_t Size>
constexpr int guard_edge_count(const Graph& graph, const Branching<Size>& branching) noexcept {
    int count = 0;
    for (int index = 0; index < static_cast<int>(Size); ++index) {
        if (branching.of(index).count > 0)
            count += graph.entries[index].input_count + branching.of(index).count;
    }
    return count;
}

template <std::size_t N, std::size_t Size>
constexpr Table<N> guard(Table<N> table, const Branching<Size>& branching) {
    if (branching.too_deep != 0) table.report(Problem::Kind::branches_too_deep, branching.too_deep);
    for (int index = 0; index < static_cast<int>(Size); ++index) {
        Instruction& instr = table.instructions.at[index];
        const Conditions& conditions = branching.of(index);
        if (!has_code(instr.role)) continue;
        if (instr.node->is_effect && !conditions.is_exact)
            table.report(Problem::Kind::effect_in_two_branches, instr.node->id);
        if (conditions.count == 0 || instr.role == Role::constant) continue;

        const int first = table.edges.size;
        for (int e = instr.first_edge; e < instr.end_edge; ++e) table.edges.push(table.edges.at[e]);
        for (int c = 0; c < conditions.count; ++c) {
            const Instruction& tested = table.instructions.at[conditions.at[c].instr];
            table.edges.push({.instr = tested.role == Role::view
                                           ? table.edges.at[tested.first_edge].instr
                                           : conditions.at[c].instr,
                              .as = tested.node,
                              .guard = conditions.at[c].holds ? Guard::if_true : Guard::if_false});
        }
        instr.first_edge = first;
        instr.end_edge = table.edges.size;
    }
    return table;
}

}  // namespace weft::detail
