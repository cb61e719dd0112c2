#pragma once

#include <cstddef>

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

// A row of a branch gets an edge to each of its conditions. Later passes take these for ordinary
// reads, which is what keeps a condition computed before its branch, and in memory until after it.

namespace weft::detail {

/// The most edges that `guard` adds.
template <class Graph, std::size_t Size>
constexpr int guard_edge_count(const Graph& graph, const Branching<Size>& branching) noexcept {
    int count = 0;
    for (int r = 0; r < static_cast<int>(Size); ++r) {
        if (branching.of(r).count > 0)
            count += graph.entries[r].input_count + branching.of(r).count;
    }
    return count;
}

template <std::size_t N, std::size_t Size>
constexpr Table<N> guard(Table<N> table, const Branching<Size>& branching) {
    if (branching.too_deep != 0) table.report(Problem::Kind::branches_too_deep, branching.too_deep);
    for (int r = 0; r < static_cast<int>(Size); ++r) {
        Row& row = table.rows.at[r];
        const Conditions& conditions = branching.of(r);
        if (!has_code(row.role)) continue;
        if (row.node->is_effect && !conditions.is_exact)
            table.report(Problem::Kind::effect_in_two_branches, row.node->id);
        if (conditions.count == 0 || row.role == Role::constant) continue;

        const int first = table.edges.size;
        for (int e = row.first_edge; e < row.end_edge; ++e) table.edges.push(table.edges.at[e]);
        for (int c = 0; c < conditions.count; ++c) {
            const Row& tested = table.rows.at[conditions.at[c].row];
            table.edges.push({.row = tested.role == Role::view
                                         ? table.edges.at[tested.first_edge].row
                                         : conditions.at[c].row,
                              .as = tested.node,
                              .guard = conditions.at[c].holds ? Guard::if_true : Guard::if_false});
        }
        row.first_edge = first;
        row.end_edge = table.edges.size;
    }
    return table;
}

}  // namespace weft::detail
