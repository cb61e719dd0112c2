#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include <weft/exec/execution.hpp>
#include <weft/plan/phases.hpp>

// Which of a Session's states and callables a plan uses, and in which of its steps.

namespace weft::detail {

struct ObjectAccess {
    std::size_t object = 0;  ///< Among the Session's of its kind.
    int slot = 0;            ///< Among the plan's.
};

/// A step that calls a callable. A loop may call several.
struct HostUse {
    int step = 0;
    int slot = 0;
};

/// In the order of `Owned`, which is the order of locking.
template <class Owned, class Plan>
inline constexpr auto objects_used = [] {
    constexpr auto found = [] {
        constexpr const auto& instructions = Plan::table.instructions;
        StaticVector<ObjectAccess, Owned::count + 1> all;
        for (std::size_t object = 0; object != Owned::count; ++object) {
            for (int index = 0; index < instructions.size; ++index) {
                const Instruction& instr = instructions.at[index];
                if (instr.place == Place::object && instr.node->id == Owned::record(object)->id)
                    all.push({object, instr.slot});
            }
        }
        return all;
    }();
    return first_of<found.size>(found.at);
}();

/// Calls `visit(step, instr)` for each instruction that runs, in order.
template <std::size_t N>
constexpr void for_each_member(const Table<N>& table, auto visit) {
    for (int step = 0; step < table.steps.size; ++step) {
        const int first = table.instructions.at[table.steps.at[step].instr].first_member;
        for (int index = first; index != none; index = table.instructions.at[index].next_member)
            visit(step, table.instructions.at[index]);
    }
}

template <std::size_t N>
constexpr auto find_host_uses(const Table<N>& table) {
    StaticVector<HostUse, 2 * N> uses;
    for_each_member(table, [&](int step, const Instruction& instr) {
        for (int e = instr.first_edge; instr.node->is_effect && e < instr.end_edge; ++e) {
            if (table.edges.at[e].use != Use::value) continue;
            const Instruction& operand =
                table.instructions.at[table.instructions.at[table.edges.at[e].instr].holder];
            if (operand.role == Role::callable) uses.push({step, operand.slot});
        }
    });
    return uses;
}

/// In the order of the steps.
template <class Plan>
inline constexpr auto host_uses = [] {
    constexpr auto found = find_host_uses(Plan::table);
    return first_of<found.size>(found.at);
}();

/// The steps that run with the variables and states locked. If one writes, they last to the end.
template <std::size_t N>
constexpr StepRange find_locked_steps(const Table<N>& table) {
    StepRange locked{table.steps.size, table.steps.size};
    for_each_member(table, [&](int step, const Instruction& instr) {
        if (needs_locks(table, instr)) locked = {std::min(locked.begin, step), step + 1};
    });
    if (writes_a_variable(table)) locked.end = table.steps.size;
    return locked;
}

}  // namespace weft::detail
