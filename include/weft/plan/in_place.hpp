#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// `v.assign(scatter(v, ...))` need not copy `v`. Where a variable's new value is its old one with
// some parts replaced, those updates become the writes, and the assignments only wait for them.

namespace weft::detail {

template <std::size_t N>
class InPlaceUpdates {
public:
    constexpr explicit InPlaceUpdates(Table<N>& table) noexcept : table_(table) {}

    constexpr void run() {
        bool has_updates = false;
        for (int index = 0; !has_updates && index < table_.first_fetch; ++index)
            has_updates = updates_part(at(index));
        if (!has_updates) return;
        for (int v = 0; v < table_.variables.size; ++v) {
            if (is_updated_in_parts(table_.variables.at[v])) commit_updates(v);
        }
        choose_undos();
    }

private:
    [[nodiscard]] constexpr Instruction& at(int index) const noexcept {
        return table_.instructions.at[index];
    }

    static constexpr bool is_assignment(const Instruction& instr) noexcept {
        return instr.role == Role::copy && instr.node->role == Role::assign;
    }

    /// The instruction whose value this one passes on or updates, or `none`.
    [[nodiscard]] constexpr int previous(int index) const noexcept {
        const Instruction& instr = at(index);
        const bool continues = is_assignment(instr) || updates_part(instr) ||
                               (instr.role == Role::join && has_value(instr));
        if (!continues) return none;
        const Edge& edge = table_.edges.at[instr.first_edge + (is_assignment(instr) ? 1 : 0)];
        // A copy may broadcast.
        const bool is_whole = edge.as->value->static_bytes == instr.node->value->static_bytes &&
                              edge.as->value->scale == instr.node->value->scale;
        return edge.use == Use::value && is_whole ? edge.instr : none;
    }

    [[nodiscard]] constexpr bool is_updated_in_parts(const VariableUse& variable) const noexcept {
        bool is_updated = false;
        int index = variable.after;
        for (; index != none && index != variable.before; index = previous(index))
            is_updated = is_updated || updates_part(at(index));
        return is_updated && index != none;
    }

    constexpr void commit_updates(int v) noexcept {
        VariableUse& variable = table_.variables.at[v];
        int later = none;
        for (int index = variable.after; index != variable.before; index = previous(index)) {
            Instruction& instr = at(index);
            if (is_assignment(instr)) {
                instr.role = Role::join;
                instr.commits = none;
                ++instr.first_edge;
            } else if (updates_part(instr)) {
                if (later == none) variable.after = index;
                instr.commits = v;
                instr.overwritten_by = later;
                later = index;
            }
        }
        at(variable.before).overwritten_by = later;
    }

    /// A write that a step which can fail depends on cannot wait for that step. It keeps what it
    /// replaces instead. A host op or a collective may end a call with no chance to put that back.
    constexpr void choose_undos() {
        bool has_objects = false;
        for (int index = 0; index < table_.first_fetch; ++index)
            has_objects = has_objects || is_object(at(index).role);

        ConstexprVector<bool> precedes_check(table_.first_fetch, false);
        for (int index = table_.first_fetch - 1; index >= 0; --index) {
            Instruction& instr = at(index);
            if (updates_part(instr) && instr.node->shortcut == Shortcut::partial_update) {
                instr.can_be_undone =
                    instr.commits != none && precedes_check.at[index] && !has_objects;
                replaced_part(table_, instr).use = instr.can_be_undone ? Use::value : Use::nothing;
            }
            // A measure only looks at sizes.
            if (instr.role == Role::measure) continue;
            if (!precedes_check.at[index] && !instr.node->can_end_call()) continue;
            for (int e = instr.first_edge; e < instr.end_edge; ++e)
                precedes_check.at[table_.edges.at[e].instr] = true;
        }
    }

    Table<N>& table_;
};

}  // namespace weft::detail
