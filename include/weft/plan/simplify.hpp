#pragma once

#include <cstddef>

#include <weft/plan/in_place.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// A record knows its constant value, but only the plan knows whether a feed replaces part of it.
template <std::size_t N>
constexpr bool fold_constant(Table<N>& table, Instruction& instr) noexcept {
    if (!instr.node->uniform.known || instr.role == Role::fed || instr.role == Role::copy)
        return false;
    for (int e = instr.first_edge; e < instr.end_edge; ++e) {
        if (table.instructions.at[table.edges.at[e].instr].role != Role::constant) return false;
    }
    instr.role = Role::constant;
    instr.end_edge = instr.first_edge;
    return true;
}

/// Points an edge past what its consumer does not need computed: a view, a broadcast that a loop
/// does for nothing, or a transposition that a product can read in place.
template <std::size_t N>
constexpr void shorten(const Table<N>& table, const Instruction& consumer, Edge& edge) noexcept {
    const Instruction* source = &table.instructions.at[edge.instr];
    if (source->role == Role::view) {
        edge.instr = table.edges.at[source->first_edge].instr;
        source = &table.instructions.at[edge.instr];
    }
    if (edge.use != Use::value || source->role == Role::fed) return;

    if (source->role == Role::constant) {
        if (is_elementwise(consumer.role)) edge.use = Use::immediate;
    } else if (source->node->shortcut == Shortcut::broadcast) {
        if (is_elementwise(consumer.role) && same_layout(edge.as, source->node)) {
            edge = table.edges.at[source->first_edge];
        }
    }

    const Record* seen_as = edge.as;
    while (consumer.node->shortcut == Shortcut::reads_transposed && source->role == Role::kernel &&
           source->node->shortcut == Shortcut::matrix_transpose &&
           same_layout(seen_as, source->node)) {
        const Edge& input = table.edges.at[source->first_edge];
        edge.instr = input.instr;
        edge.transposed = !edge.transposed;
        seen_as = input.as;
        source = &table.instructions.at[input.instr];
    }
}

/// Makes `a * 1` a view of `a`. Every gradient starts from such a product.
template <std::size_t N>
constexpr void drop_unit_factor(Table<N>& table, Instruction& instr) noexcept {
    const std::uint64_t one = instr.node->value->is_floating ? to_bits(1.0) : 1;
    for (int side = 0; side < 2; ++side) {
        const Edge factor = table.edges.at[instr.first_edge + side];
        const Edge other = table.edges.at[instr.first_edge + 1 - side];
        if (factor.use == Use::immediate &&
            table.instructions.at[factor.instr].node->uniform.bits == one &&
            other.use == Use::value && same_layout(other.as, instr.node)) {
            table.edges.at[instr.first_edge] = other;
            instr.end_edge = instr.first_edge + 1;
            instr.role = Role::view;
            return;
        }
    }
}

/// An op takes a 16-bit result of another as that computed it, before it was rounded.
template <std::size_t N>
constexpr void skip_rounding(Table<N>& table, Instruction& widening) noexcept {
    Edge& edge = table.edges.at[widening.first_edge];
    const Instruction& source = table.instructions.at[edge.instr];
    if (source.role != Role::elementwise || source.node->shortcut != Shortcut::narrowing) return;
    const Edge& unrounded = table.edges.at[source.first_edge];
    if (unrounded.use != Use::value || !same_layout(unrounded.as, source.node)) return;
    edge = unrounded;
    widening.role = Role::view;
}

/// A loop draws afresh in each iteration, unless the call uses the same draw outside it.
template <std::size_t N>
constexpr void settle_freshness(Table<N>& table, Instruction& instr) noexcept {
    const int stream = table.edges.at[instr.first_edge].instr;
    bool is_shared = false;
    for (int index = table.fed_count; index < table.first_fetch; ++index) {
        const Instruction& user = table.instructions.at[index];
        if (user.node->control == Control::draw && table.edges.at[user.first_edge].instr == stream)
            is_shared = true;
    }
    instr.role = Role::view;
    instr.first_edge += is_shared ? 2 : 1;
    instr.end_edge = instr.first_edge + 1;
}

/// A tuple that is used both as it is and as `after` placed it runs once, but each form has its own
/// nodes for the results. The later ones become views of the earlier.
template <std::size_t N>
constexpr void share_result(Table<N>& table, int index) noexcept {
    Instruction& instr = table.instructions.at[index];
    Edge& source = table.edges.at[instr.first_edge];
    for (int earlier = source.instr + 1; earlier < index && instr.role == Role::result; ++earlier) {
        const Instruction& other = table.instructions.at[earlier];
        if (other.role != Role::result || other.node->op_type != instr.node->op_type ||
            table.edges.at[other.first_edge].instr != source.instr)
            continue;
        source = {earlier, other.node};
        instr.role = Role::view;
    }
}

/// Folds constants and rewires edges around needless instructions, which pruning then drops.
template <std::size_t N>
constexpr Table<N> simplify(Table<N> table) {
    for (int index = 0; index < table.instructions.size; ++index) {
        Instruction& instr = table.instructions.at[index];
        if (fold_constant(table, instr)) continue;
        if (instr.role == Role::kernel && instr.node->control == Control::freshness)
            settle_freshness(table, instr);
        if (instr.role == Role::result) share_result(table, index);
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            shorten(table, instr, table.edges.at[e]);
        }
        if (instr.role == Role::elementwise && instr.node->shortcut == Shortcut::one_is_neutral) {
            drop_unit_factor(table, instr);
        }
        if (instr.role == Role::elementwise && instr.node->shortcut == Shortcut::widening)
            skip_rounding(table, instr);
    }
    InPlaceUpdates<N>(table).run();
    return table;
}

}  // namespace weft::detail
