#pragma once

#include <cstddef>

#include <weft/plan/phases.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// Has a fetched value computed straight into its result, unless it must also be somewhere else.
template <std::size_t N>
constexpr void place_result(Table<N>& table, Row& fetch) noexcept {
    const Edge& edge = table.edges.at[fetch.first_edge];
    Row& source = table.rows.at[edge.row];
    const bool direct = edge.use == Use::value && is_computed(source.role) &&
                        source.place == Place::nowhere && source.commits == none &&
                        same_layout(edge.as, fetch.node);
    Row& producer = direct ? source : fetch;
    producer.place = Place::result;
    producer.slot = fetch.slot;
    fetch.is_live = !direct;
}

/// Settles where the values that come from outside a call, or leave it, are kept.
template <std::size_t N>
constexpr Table<N> place(Table<N> table) {
    for (int r = 0; r < table.rows.size; ++r) {
        Row& row = table.rows.at[r];
        if (!row.is_live) continue;
        row.holder = r;
        if (row.role == Role::fed) {
            row.place = Place::feed;
            row.slot = r;
        } else if (row.role == Role::variable) {
            row.place = Place::variable;
            table.variables.at[row.slot].is_read = true;
        } else if (row.role == Role::stream) {
            row.place = Place::stream;
            row.slot = table.streams.push(r);
        } else if (row.role == Role::table) {
            row.place = Place::table;
            row.slot = table.tables.push(r);
        } else if (is_object(row.role)) {
            row.place = Place::object;
            row.slot = table.object_count++;
        } else if (row.role == Role::inspect || (row.role == Role::join && has_value(row))) {
            row.holder = table.rows.at[table.edges.at[row.first_edge].row].holder;
        } else if (r >= table.first_fetch) {
            place_result(table, row);
        }
    }
    if (table.object_count > 0) PhaseMarker<N>(table).run();
    return table;
}

}  // namespace weft::detail
