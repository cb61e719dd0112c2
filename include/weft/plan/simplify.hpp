#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

namespace weft::detail {

/// A record knows its constant value, but only the plan knows whether a feed replaces part of it.
template <std::size_t N>
constexpr bool fold_constant(Table<N>& table, Row& row) noexcept {
    if (!row.node->uniform.known || row.role == Role::fed || row.role == Role::copy) return false;
    for (int e = row.first_edge; e < row.end_edge; ++e) {
        if (table.rows.at[table.edges.at[e].row].role != Role::constant) return false;
    }
    row.role = Role::constant;
    row.end_edge = row.first_edge;
    return true;
}

/// Points an edge past what its consumer does not need computed: a view, a broadcast that a loop
/// does for nothing, or a transposition that a product can read in place.
template <std::size_t N>
constexpr void shorten(const Table<N>& table, const Row& consumer, Edge& edge) noexcept {
    const Row* source = &table.rows.at[edge.row];
    if (source->role == Role::view) {
        edge.row = table.edges.at[source->first_edge].row;
        source = &table.rows.at[edge.row];
    }
    if (edge.use != Use::value || source->role == Role::fed) return;

    if (source->role == Role::constant) {
        if (is_lanewise(consumer.role)) edge.use = Use::immediate;
    } else if (source->node->shortcut == Shortcut::broadcast) {
        if (is_lanewise(consumer.role) && same_layout(edge.as, source->node)) {
            edge = table.edges.at[source->first_edge];
        }
    }

    const Record* seen_as = edge.as;
    while (consumer.node->shortcut == Shortcut::reads_transposed && source->role == Role::kernel &&
           source->node->shortcut == Shortcut::matrix_transpose &&
           same_layout(seen_as, source->node)) {
        const Edge& input = table.edges.at[source->first_edge];
        edge.row = input.row;
        edge.transposed = !edge.transposed;
        seen_as = input.as;
        source = &table.rows.at[input.row];
    }
}

/// Makes `a * 1` a view of `a`. Every gradient starts from such a product.
template <std::size_t N>
constexpr void drop_unit_factor(Table<N>& table, Row& row) noexcept {
    const std::uint64_t one = row.node->value->is_floating ? to_bits(1.0) : 1;
    for (int side = 0; side < 2; ++side) {
        const Edge factor = table.edges.at[row.first_edge + side];
        const Edge other = table.edges.at[row.first_edge + 1 - side];
        if (factor.use == Use::immediate && table.rows.at[factor.row].node->uniform.bits == one &&
            other.use == Use::value && same_layout(other.as, row.node)) {
            table.edges.at[row.first_edge] = other;
            row.end_edge = row.first_edge + 1;
            row.role = Role::view;
            return;
        }
    }
}

/// A loop draws afresh in each iteration, unless the call uses the same draw outside it.
template <std::size_t N>
constexpr void settle_freshness(Table<N>& table, Row& row) noexcept {
    const int stream = table.edges.at[row.first_edge].row;
    bool is_shared = false;
    for (int r = table.fed_count; r < table.first_fetch; ++r) {
        const Row& user = table.rows.at[r];
        if (user.node->control == Control::draw && table.edges.at[user.first_edge].row == stream)
            is_shared = true;
    }
    row.role = Role::view;
    row.first_edge += is_shared ? 2 : 1;
    row.end_edge = row.first_edge + 1;
}

/// A tuple that is used both as it is and as `after` placed it runs once, but each form has its own
/// nodes for the results. The later ones become views of the earlier.
template <std::size_t N>
constexpr void share_result(Table<N>& table, int r) noexcept {
    Row& row = table.rows.at[r];
    Edge& source = table.edges.at[row.first_edge];
    for (int earlier = source.row + 1; earlier < r && row.role == Role::result; ++earlier) {
        const Row& other = table.rows.at[earlier];
        if (other.role != Role::result || other.node->op_type != row.node->op_type ||
            table.edges.at[other.first_edge].row != source.row)
            continue;
        source = {earlier, other.node};
        row.role = Role::view;
    }
}

/// Folds constants and rewires edges around needless rows, which pruning then drops.
template <std::size_t N>
constexpr Table<N> simplify(Table<N> table) {
    for (int r = 0; r < table.rows.size; ++r) {
        Row& row = table.rows.at[r];
        if (fold_constant(table, row)) continue;
        if (row.role == Role::kernel && row.node->control == Control::freshness)
            settle_freshness(table, row);
        if (row.role == Role::result) share_result(table, r);
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            shorten(table, row, table.edges.at[e]);
        }
        if (row.role == Role::elementwise && row.node->shortcut == Shortcut::one_is_neutral) {
            drop_unit_factor(table, row);
        }
    }
    return table;
}

}  // namespace weft::detail
