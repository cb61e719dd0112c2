#pragma once

#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// Once each instruction has its stage: numbers the values that pass between stages, and completes
/// what each stage and event waits for.
template <class Graph>
class StageConnector {
public:
    constexpr StageConnector(const Graph& graph, const StagingFor<Graph>& split)
        : staging(split), graph_(graph) {
        if (staging.problem.kind != Problem::Kind::nothing) return;
        for (int index = 0; index < Graph::size; ++index) {
            if (is_given(index)) pass(index);
        }
        for (int index = 0; index < Graph::size; ++index) connect(index);
        for (int root = 0; root < Graph::root_count; ++root) {
            const int index = graph_.roots[root];
            if (graph_.entries[index].node->value->element_bytes > 0) use_value(index, final_stage);
        }
        for (int e = 0; e < staging.events.size; ++e) assign_room(e);
    }

    StagingFor<Graph> staging;

private:
    /// Whether an instruction's value is there without any stage asking for it. Feeds come first.
    [[nodiscard]] constexpr bool is_given(int index) const noexcept {
        const Role role = graph_.role(index);
        return role == Role::fed || role == Role::dequeue || role == Role::observe ||
               (role == Role::variable && staging.instructions[index].stale_in != 0);
    }

    constexpr void pass(int index) noexcept {
        StagedInstruction& instr = staging.instructions[index];
        instr.value = staging.values.push({index, instr.event, instr.stage});
        if (instr.stage != none) staging.stages.at[instr.stage].has_work = true;
        if (graph_.role(index) == Role::observe)
            staging.events.at[instr.event].first_value = instr.value;
    }

    constexpr void use_value(int index, int stage) noexcept {
        const StagedInstruction& instr = staging.instructions[index];
        if (instr.value == none && instr.stage != stage && !is_leaf(graph_.role(index)))
            pass(index);
    }

    constexpr void connect(int index) noexcept {
        const StagedInstruction& instr = staging.instructions[index];
        const Role role = graph_.role(index);
        const bool leads = instr.event != none && staging.events.at[instr.event].instr == index;
        if (is_leaf(role) || (instr.stage == none && !leads)) return;
        Prerequisites& needs = instr.stage == none ? staging.events.at[instr.event].needs
                                                   : staging.stages.at[instr.stage].needs;

        for (int i = 0; i < graph_.entries[index].input_count; ++i) {
            const int input = graph_.input(index, i);
            const StagedInstruction& source = staging.instructions[input];
            if (i < graph_.entries[index].node->operand_count) use_value(input, instr.stage);
            if (graph_.role(input) == Role::enter) put_inside(index, source);
            if (source.event == none && !is_leaf(graph_.role(input)) &&
                source.stage != instr.stage) {
                needs.stages |= bit(source.stage);
            }
        }
        if (instr.stage != none) describe(index, staging.stages.at[instr.stage]);
        if (role == Role::enqueue) export_components(index);
        if (leads && graph_.entries[index].node->condition() != 0) export_condition(index);
    }

    /// A section with no queue inside is held just around the steps that have part of its body.
    constexpr void put_inside(int index, const StagedInstruction& entry) noexcept {
        const StagedInstruction& instr = staging.instructions[index];
        if (entry.event == none) {
            if (instr.stage != none) staging.stages.at[instr.stage].enters_sections = true;
        } else if (instr.event != none) {
            staging.events.at[entry.event].inside.events |= bit(instr.event);
        } else if (graph_.role(index) != Role::join) {
            staging.events.at[entry.event].inside.stages |= bit(instr.stage);
        }
    }

    constexpr void describe(int index, Stage& stage) const noexcept {
        const Record* node = graph_.entries[index].node;
        if (node->role == Role::join || node->role == Role::enter || node->role == Role::close)
            return;
        stage.has_work = true;
        if (node->is_effect && node->role != Role::enqueue) stage.has_effects = true;
        for (int i = 0; i < node->operand_count; ++i) {
            if (graph_.role(graph_.input(index, i)) == Role::variable) stage.uses_variables = true;
        }
    }

    constexpr void export_components(int index) noexcept {
        const StagedInstruction& instr = staging.instructions[index];
        staging.events.at[instr.event].first_value = staging.values.size;
        const Record& node = *graph_.entries[index].node;
        for (int i = 0; i < node.operand_count - (node.condition() == 0 ? 0 : 1); ++i)
            staging.values.push({graph_.input(index, i), instr.event, instr.stage});
    }

    constexpr void export_condition(int index) noexcept {
        const int condition = graph_.input(index, graph_.entries[index].node->operand_count - 1);
        if (staging.instructions[condition].value == none) pass(condition);
        staging.events.at[staging.instructions[index].event].condition =
            staging.instructions[condition].value;
    }

    /// A stage claims room once on each queue, through its first enqueue there. A dequeue keeps the
    /// room that it leaves for an enqueue that depends on it.
    constexpr void assign_room(int index) noexcept {
        Event& event = staging.events.at[index];
        for (int e = 0; e < staging.events.size && event.room == none; ++e) {
            const Event& enqueue = staging.events.at[e];
            if (enqueue.role != Role::enqueue || enqueue.resource != event.resource) continue;
            const Mask awaited = staging.stages.at[enqueue.stage].needs.events;
            if ((event.role == Role::enqueue && enqueue.stage == event.stage) ||
                (event.role == Role::dequeue && contains(awaited, bit(index)))) {
                event.room = e;
            }
        }
    }

    const Graph& graph_;
};

}  // namespace weft::detail
