#pragma once

#include <cstddef>

#include <weft/plan/phases.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// Has a fetched value computed straight into its result, unless it must also be somewhere else.
template <std::size_t N>
constexpr void place_result(Table<N>& table, Instruction& fetch) noexcept {
    const Edge& edge = table.edges.at[fetch.first_edge];
    Instruction& source = table.instructions.at[edge.instr];
    const bool direct = edge.use == Use::value && is_computed(source.role) &&
                        source.place == Place::nowhere && source.commits == none &&
                        same_layout(edge.as, fetch.node);
    Instruction& producer = direct ? source : fetch;
    producer.place = Place::result;
    producer.slot = fetch.slot;
    fetch.is_live = !direct;
}

/// Whether a slice's elements lie side by side, in memory that no buffer takes over.
template <std::size_t N>
constexpr bool can_be_a_view(const Table<N>& table, const Instruction& slice) noexcept {
    const Edge& edge = table.edges.at[slice.first_edge];
    const Instruction& whole = table.instructions.at[table.instructions.at[edge.instr].holder];
    const bool lasts = whole.role == Role::fed || whole.role == Role::variable ||
                       whole.role == Role::table || whole.commits != none;
    const Dims& dims = *edge.as->value->dims;
    int axis = 0;
    while (axis < dims.rank && dims[axis] == 1) ++axis;
    const Dims& part = *slice.node->value->dims;
    return lasts && slice.place == Place::nowhere && axis < dims.rank && dims[axis] != part[axis] &&
           dims.with(axis, part[axis]) == part;
}

/// Settles where the values that come from outside a call, or leave it, are kept.
template <std::size_t N>
constexpr Table<N> place(Table<N> table) {
    for (int index = 0; index < table.instructions.size; ++index) {
        Instruction& instr = table.instructions.at[index];
        if (!instr.is_live) continue;
        instr.holder = index;
        if (instr.role == Role::fed) {
            instr.place = Place::feed;
            instr.slot = index;
        } else if (instr.role == Role::variable) {
            instr.place = Place::variable;
            table.variables.at[instr.slot].is_read = true;
        } else if (instr.role == Role::stream) {
            instr.place = Place::stream;
            instr.slot = table.streams.push(index);
        } else if (instr.role == Role::table) {
            instr.place = Place::table;
            instr.slot = table.tables.push(index);
        } else if (is_object(instr.role)) {
            instr.place = Place::object;
            instr.slot = table.object_count++;
        } else if (instr.role == Role::inspect || (instr.role == Role::join && has_value(instr))) {
            instr.holder = table.instructions.at[table.edges.at[instr.first_edge].instr].holder;
        } else if (index >= table.first_fetch) {
            place_result(table, instr);
        }
    }
    // Steps around a host op may run outside the locks, where a view of a variable is not safe.
    if (table.object_count > 0) PhaseMarker<N>(table).run();
    for (int index = 0; table.object_count == 0 && index < table.first_fetch; ++index) {
        Instruction& instr = table.instructions.at[index];
        if (instr.node->shortcut == Shortcut::window && instr.is_live && instr.role == Role::kernel)
            instr.is_view = can_be_a_view(table, instr);
    }
    return table;
}

}  // namespace weft::detail
