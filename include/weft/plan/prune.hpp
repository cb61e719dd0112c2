#pragma once

#include <cstddef>

#include <weft/plan/sizes.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

template <std::size_t N>
constexpr void report_missing_feeds(Table<N>& table) noexcept {
    for (int r = 0; r < table.rows.size; ++r) {
        const Row& row = table.rows.at[r];
        if (row.is_live && row.role == Role::placeholder) {
            table.report(Problem::Kind::missing_feed, row.node->id);
        }
    }
}

/// Marks the rows that the fetches and the effects beneath them need.
template <std::size_t N>
constexpr Table<N> prune(Table<N> table) {
    list_fed_sizes(table);

    // A join that nothing waits for needs its inputs run, but is no step itself.
    Scratch<bool> wanted(table.rows.size, false);
    for (int r = table.rows.size - 1; r >= 0; --r) {
        Row& row = table.rows.at[r];
        const bool is_effect =
            row.commits != none || (row.node->is_effect && row.role != Role::fed);
        if (!wanted.at[r] && !is_effect && r < table.first_fetch) continue;
        if (row.role != Role::join) row.is_live = true;

        if (row.role == Role::measure) {
            Edge& measured = table.edges.at[row.first_edge];
            measured.use = feeds_give(table, *measured.as->value->dims) ? Use::nothing : Use::order;
        }
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            const Edge& edge = table.edges.at[e];
            if (edge.use != Use::value && edge.use != Use::order) continue;
            wanted.at[edge.row] = true;
            if (row.is_live) table.rows.at[edge.row].is_live = true;
        }
    }

    report_missing_feeds(table);
    return table;
}

}  // namespace weft::detail
