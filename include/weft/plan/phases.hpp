#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// A host op's callable may block, so it runs outside the locks wherever the graph allows: before
// them if nothing locked lies beneath it, and after them if nothing locked lies above it and the
// call has no write that its failure would have to prevent.

namespace weft::detail {

template <std::size_t N>
constexpr bool has_operand(const Table<N>& table, const Row& row, Role role) noexcept {
    for (int e = row.first_edge; e < row.end_edge; ++e) {
        const Edge& edge = table.edges.at[e];
        if (edge.use == Use::value && table.rows.at[table.rows.at[edge.row].holder].role == role)
            return true;
    }
    return false;
}

template <std::size_t N>
constexpr bool needs_locks(const Table<N>& table, const Row& row) noexcept {
    return row.commits != none || has_operand(table, row, Role::variable) ||
           has_operand(table, row, Role::state);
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
        : table_(table), beneath_(table.rows.size, false), above_(table.rows.size, false) {}

    constexpr void run() {
        for (int r = 0; r < table_.rows.size; ++r) {
            if (row(r).is_live) look_beneath(r);
        }
        for (int r = table_.rows.size - 1; r >= 0; --r) {
            if (row(r).is_live) mark_early(r);
        }
        if (writes_a_variable(table_)) return;
        for (int r = 0; r < table_.rows.size; ++r) {
            if (row(r).is_live && row(r).phase == Phase::locked) mark_late(r);
        }
    }

private:
    constexpr Row& row(int r) const noexcept { return table_.rows.at[r]; }

    constexpr bool calls_host(int r) const noexcept {
        return row(r).node->is_effect && has_operand(table_, row(r), Role::callable);
    }

    constexpr void for_each_input(int r, auto visit) const {
        for (int e = row(r).first_edge; e < row(r).end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.use != Use::immediate && edge.use != Use::nothing) visit(edge.row);
        }
    }

    constexpr void look_beneath(int r) {
        above_.at[r] = beneath_.at[r] = needs_locks(table_, row(r));
        for_each_input(r,
                       [&](int input) { beneath_.at[r] = beneath_.at[r] || beneath_.at[input]; });
    }

    constexpr void mark_early(int r) {
        if (calls_host(r) && !beneath_.at[r]) row(r).phase = Phase::early;
        for_each_input(r, [&](int input) {
            above_.at[input] = above_.at[input] || above_.at[r];
            if (row(r).phase == Phase::early) row(input).phase = Phase::early;
        });
    }

    constexpr void mark_late(int r) {
        if (calls_host(r) && !above_.at[r]) row(r).phase = Phase::late;
        for_each_input(r, [&](int input) {
            if (row(input).phase == Phase::late) row(r).phase = Phase::late;
        });
    }

    Table<N>& table_;
    Scratch<bool> beneath_;  ///< The row, or one that it waits for, needs the locks.
    Scratch<bool> above_;    ///< The row, or one that waits for it, does.
};

}  // namespace weft::detail
