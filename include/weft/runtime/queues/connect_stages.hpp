#pragma once

#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// Once each row has its stage: numbers the values that pass between stages, and completes what
/// each stage and event waits for.
template <class Graph>
class StageConnector {
public:
    constexpr StageConnector(const Graph& graph, const StagingFor<Graph>& split)
        : staging(split), graph_(graph) {
        if (staging.problem.kind != Problem::Kind::nothing) return;
        for (int r = 0; r < Graph::size; ++r) {
            if (is_given(r)) pass(r);
        }
        for (int r = 0; r < Graph::size; ++r) connect(r);
        for (int root = 0; root < Graph::root_count; ++root) {
            const int r = graph_.roots[root];
            if (graph_.entries[r].node->value->element_bytes > 0) use_value(r, final_stage);
        }
        for (int e = 0; e < staging.events.size; ++e) assign_room(e);
    }

    StagingFor<Graph> staging;

private:
    /// Whether a row's value is there without any stage asking for it. Feeds come first.
    [[nodiscard]] constexpr bool is_given(int r) const noexcept {
        const Role role = graph_.role(r);
        return role == Role::fed || role == Role::dequeue || role == Role::observe ||
               (role == Role::variable && staging.rows[r].stale_in != 0);
    }

    constexpr void pass(int r) noexcept {
        StagedRow& row = staging.rows[r];
        row.value = staging.values.push({r, row.event, row.stage});
        if (row.stage != none) staging.stages.at[row.stage].has_work = true;
        if (graph_.role(r) == Role::observe) staging.events.at[row.event].first_value = row.value;
    }

    constexpr void use_value(int r, int stage) noexcept {
        const StagedRow& row = staging.rows[r];
        if (row.value == none && row.stage != stage && !is_leaf(graph_.role(r))) pass(r);
    }

    constexpr void connect(int r) noexcept {
        const StagedRow& row = staging.rows[r];
        const Role role = graph_.role(r);
        const bool leads = row.event != none && staging.events.at[row.event].row == r;
        if (is_leaf(role) || (row.stage == none && !leads)) return;
        Prerequisites& needs = row.stage == none ? staging.events.at[row.event].needs
                                                 : staging.stages.at[row.stage].needs;

        for (int i = 0; i < graph_.entries[r].input_count; ++i) {
            const int input = graph_.input(r, i);
            const StagedRow& source = staging.rows[input];
            if (i < graph_.entries[r].node->operand_count) use_value(input, row.stage);
            if (graph_.role(input) == Role::enter) put_inside(r, source);
            if (source.event == none && !is_leaf(graph_.role(input)) && source.stage != row.stage) {
                needs.stages |= bit(source.stage);
            }
        }
        if (row.stage != none) describe(r, staging.stages.at[row.stage]);
        if (role == Role::enqueue) export_components(r);
        if (leads && graph_.entries[r].node->condition() != 0) export_condition(r);
    }

    /// A section with no queue inside is held just around the steps that have part of its body.
    constexpr void put_inside(int r, const StagedRow& entry) noexcept {
        const StagedRow& row = staging.rows[r];
        if (entry.event == none) {
            if (row.stage != none) staging.stages.at[row.stage].enters_sections = true;
        } else if (row.event != none) {
            staging.events.at[entry.event].inside.events |= bit(row.event);
        } else if (graph_.role(r) != Role::join) {
            staging.events.at[entry.event].inside.stages |= bit(row.stage);
        }
    }

    constexpr void describe(int r, Stage& stage) const noexcept {
        const Record* node = graph_.entries[r].node;
        if (node->role == Role::join || node->role == Role::enter || node->role == Role::close)
            return;
        stage.has_work = true;
        if (node->is_effect && node->role != Role::enqueue) stage.has_effects = true;
        for (int i = 0; i < node->operand_count; ++i) {
            if (graph_.role(graph_.input(r, i)) == Role::variable) stage.uses_variables = true;
        }
    }

    constexpr void export_components(int r) noexcept {
        const StagedRow& row = staging.rows[r];
        staging.events.at[row.event].first_value = staging.values.size;
        const Record& node = *graph_.entries[r].node;
        for (int i = 0; i < node.operand_count - (node.condition() == 0 ? 0 : 1); ++i)
            staging.values.push({graph_.input(r, i), row.event, row.stage});
    }

    constexpr void export_condition(int r) noexcept {
        const int condition = graph_.input(r, graph_.entries[r].node->operand_count - 1);
        if (staging.rows[condition].value == none) pass(condition);
        staging.events.at[staging.rows[r].event].condition = staging.rows[condition].value;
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
