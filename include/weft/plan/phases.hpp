#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// A host op's callable may block, so it runs outside the locks wherever the graph allows: before
// them if nothing locked lies upstream of it, and after them if nothing locked depends on it and
// the call has no write that its failure would have to prevent.

namespace weft::detail {

template <std::size_t N>
constexpr bool has_operand(const Table<N>& table, const Instruction& instr, Role role) noexcept {
    for (int e = instr.first_edge; e < instr.end_edge; ++e) {
        const Edge& edge = table.edges.at[e];
        if (edge.use == Use::value &&
            table.instructions.at[table.instructions.at[edge.instr].holder].role == role)
            return true;
    }
    return false;
}

template <std::size_t N>
constexpr bool needs_locks(const Table<N>& table, const Instruction& instr) noexcept {
    return instr.commits != none || has_operand(table, instr, Role::variable) ||
           has_operand(table, instr, Role::state);
}

template <std::size_t N>
constexpr bool writes_a_variable(const Table<N>& table) noexcept {
    for (int v = 0; v < table.variables.size; ++v) {
        if (table.variables.at[v].after != none) return true;
    }
    return false;
}

template <std::size_t N>
class PhaseMarker {
public:
    constexpr explicit PhaseMarker(Table<N>& table)
        : table_(table),
          upstream_(table.instructions.size, false),
          downstream_(table.instructions.size, false) {}

    constexpr void run() {
        for (int index = 0; index < table_.instructions.size; ++index) {
            if (instr(index).is_live) look_upstream(index);
        }
        for (int index = table_.instructions.size - 1; index >= 0; --index) {
            if (instr(index).is_live) mark_early(index);
        }
        if (writes_a_variable(table_)) return;
        for (int index = 0; index < table_.instructions.size; ++index) {
            if (instr(index).is_live && instr(index).phase == Phase::locked) mark_late(index);
        }
    }

private:
    constexpr Instruction& instr(int index) const noexcept { return table_.instructions.at[index]; }

    constexpr bool calls_host(int index) const noexcept {
        return instr(index).node->is_effect && has_operand(table_, instr(index), Role::callable);
    }

    constexpr void for_each_input(int index, auto visit) const {
        for (int e = instr(index).first_edge; e < instr(index).end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.use != Use::immediate && edge.use != Use::nothing) visit(edge.instr);
        }
    }

    constexpr void look_upstream(int index) {
        downstream_.at[index] = upstream_.at[index] = needs_locks(table_, instr(index));
        for_each_input(index, [&](int input) {
            upstream_.at[index] = upstream_.at[index] || upstream_.at[input];
        });
    }

    constexpr void mark_early(int index) {
        if (calls_host(index) && !upstream_.at[index]) instr(index).phase = Phase::early;
        for_each_input(index, [&](int input) {
            downstream_.at[input] = downstream_.at[input] || downstream_.at[index];
            if (instr(index).phase == Phase::early) instr(input).phase = Phase::early;
        });
    }

    constexpr void mark_late(int index) {
        if (calls_host(index) && !downstream_.at[index]) instr(index).phase = Phase::late;
        for_each_input(index, [&](int input) {
            if (instr(input).phase == Phase::late) instr(index).phase = Phase::late;
        });
    }

    Table<N>& table_;
    ConstexprVector<bool>
        upstream_;  ///< The instruction, or one that it waits for, needs the locks.
    ConstexprVector<bool> downstream_;  ///< The instruction, or one that waits for it, does.
};

}  // namespace weft::detail
