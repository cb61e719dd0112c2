#pragma once

#include <weft/backend/cpu/cost.hpp>
#include <weft/exec/program.hpp>
#include <weft/runtime/queues/call_spec.hpp>
#include <weft/runtime/queues/stages.hpp>

// Which calls may try their queue's fast path before they turn to the `CallDriver`. Such a call
// claims nothing. So after a dequeue nothing may fail, and an enqueue that finds no room must be
// free to start over.

namespace weft::detail {

/// Whether all that a call does with its Session is to move one element in or out of a queue.
constexpr bool moves_one_element(const CallSpec& spec) noexcept {
    if (spec.events.size() != 1 || spec.stages.size() != 1 || !spec.sections.empty()) return false;
    for (const ValueSpec& value : spec.values) {
        if (value.event == none && value.stage != none) return false;
    }
    const EventSpec& event = spec.events[0];
    return (event.role == Role::enqueue || event.role == Role::dequeue) &&
           event.access.batching == Batching::single && event.condition == none;
}

/// Whether a plan cannot fail, leaves no trace, and takes less time than waking a thread.
template <class Plan>
constexpr bool is_cheap() noexcept {
    constexpr kernels::Cycles most_cycles = 2000;
    constexpr const auto& table = Plan::table;
    if (table.sizes.size + table.variables.size + table.streams.size + table.object_count > 0)
        return false;
    for (int index = 0; index < table.instructions.size; ++index) {
        const Instruction& instr = table.instructions.at[index];
        if (instr.step == none || instr.role == Role::copy || instr.role == Role::join) continue;
        // A kernel's estimate may be far too low, as a loop's is.
        if (instr.role == Role::kernel || instr.node->can_fail || instr.node->is_effect)
            return false;
    }
    return Program<Plan>::cycles_at(0) <= most_cycles;
}

template <class TheLayout, class Stages>
inline constexpr bool may_take_fast_path = [] {
    if constexpr (moves_one_element(SpecOfCall<TheLayout, Stages>::spec))
        return is_cheap<typename Stages::template Plan<final_stage>>();
    return false;
}();

}  // namespace weft::detail
