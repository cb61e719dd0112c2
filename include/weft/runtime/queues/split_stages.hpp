#pragma once

#include <weft/runtime/queues/find_events.hpp>
#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// Gives each instruction a stage: the last one that comes before all that need the instruction.
template <class Graph>
class StageSplitter {
public:
    constexpr StageSplitter(const Graph& graph, const StagingFor<Graph>& with_events)
        : staging(with_events), graph_(graph) {
        if (staging.problem.kind != Problem::Kind::nothing) return;
        staging.stages.push({.has_work = true});
        stage_publications();
        assign_stages();
        for (int index = 0; index < Graph::size; ++index) {
            // Only a value can pass between stages, and a tuple has none.
            if (graph_.role(index) == Role::result)
                staging.instructions[index].stage =
                    staging.instructions[graph_.input(index, 0)].stage;
        }
        for (int index = 0; index < Graph::size; ++index) {
            if (graph_.role(index) == Role::variable) save_old_value(index);
        }
        Stage& last = staging.stages.at[final_stage];
        last.needs.stages = every(staging.stages.size) & ~bit(final_stage);
    }

    StagingFor<Graph> staging;

private:
    /// The events that something must wait for. A value that only passes through `after` need not.
    [[nodiscard]] constexpr Mask awaited_events() const noexcept {
        Mask awaited = 0;
        for (int index = 0; index < Graph::size; ++index) {
            const StagedInstruction& instr = staging.instructions[index];
            const Role role = graph_.role(index);
            if (instr.event != none) {
                awaited |= staging.events.at[instr.event].needs.events;
            } else if (role == Role::read ||
                       (graph_.entries[index].node->is_effect && role != Role::fed)) {
                awaited |= instr.waits;
            }
        }
        return awaited;
    }

    /// Enqueues share a stage, and so wait for each other's room, only if the same dequeues come
    /// before them and the same after them. Otherwise a call could wait for itself.
    constexpr void stage_publications() noexcept {
        const Mask awaited = awaited_events();
        for (int e = 0; e < staging.events.size; ++e) {
            Event& event = staging.events.at[e];
            if (!is_published(event.role)) continue;
            const bool is_last =
                contains(event.needs.events, staging.dequeues) && !contains(awaited, bit(e));
            event.stage =
                is_last ? final_stage : stage_for(event.needs.events, followers_of(e), true);
            staging.stages.at[event.stage].publishes |= bit(e);
        }
        Stage& last = staging.stages.at[final_stage];
        last.needs.events = every(staging.events.size) & ~last.publishes;
    }

    [[nodiscard]] constexpr Mask followers_of(int published) const noexcept {
        Mask followers = 0;
        for (int e = 0; e < staging.events.size; ++e) {
            if (contains(staging.events.at[e].needs.events, bit(published))) followers |= bit(e);
        }
        return followers & staging.dequeues;
    }

    constexpr int stage_for(Mask events, Mask followers, bool publishes) noexcept {
        for (int s = final_stage + 1; s < staging.stages.size; ++s) {
            const Stage& stage = staging.stages.at[s];
            if (stage.needs.events == events && stage.followers == followers &&
                (stage.publishes != 0) == publishes) {
                return s;
            }
        }
        if (staging.stages.size == mask_bits) {
            staging.report(Problem::Kind::too_many_events, staging.events.at[0].resource);
            return final_stage;
        }
        return staging.stages.push({.needs = {events}, .followers = followers});
    }

    /// A stage that publishes nothing, and so waits for no room.
    constexpr int plain_stage(Mask events) noexcept { return stage_for(events, 0, false); }

    [[nodiscard]] constexpr bool precedes(int a, int b) const noexcept {
        return a == b || b == final_stage ||
               (staging.stages.at[a].publishes & staging.stages.at[b].needs.events) != 0;
    }

    /// The last stage that can come before both.
    constexpr int before_both(int a, int b) noexcept {
        if (a == none) return b;
        if (precedes(a, b)) return a;
        if (precedes(b, a)) return b;
        return plain_stage(staging.stages.at[a].needs.events & staging.stages.at[b].needs.events);
    }

    [[nodiscard]] constexpr bool needs_a_stage(int index) const noexcept {
        return staging.instructions[index].event == none && !is_leaf(graph_.role(index));
    }

    constexpr void assign_stages() noexcept {
        for (int root = 0; root < Graph::root_count; ++root)
            demand(graph_.roots[root], final_stage);
        for (int index = Graph::size - 1; index >= 0; --index) {
            StagedInstruction& instr = staging.instructions[index];
            const Event* event = instr.event == none ? nullptr : &staging.events.at[instr.event];
            if (instr.event != none && is_published(event->role)) instr.stage = event->stage;
            const bool leads = instr.event != none && event->instr == index;
            // What only an ignored placement of a dequeue waits for still runs.
            if (needs_a_stage(index) && instr.stage == none) instr.stage = final_stage;

            for (int i = 0; i < graph_.entries[index].input_count; ++i) {
                const int input = graph_.input(index, i);
                if (instr.stage != none) {
                    demand(input, instr.stage);
                } else if (leads && needs_a_stage(input)) {
                    demand(input, plain_stage(event->needs.events));
                }
            }
        }
    }

    constexpr void demand(int index, int stage) noexcept {
        if (needs_a_stage(index))
            staging.instructions[index].stage =
                before_both(staging.instructions[index].stage, stage);
    }

    struct Users {
        Mask readers = 0;
        Mask writers = 0;
    };

    constexpr Users stages_using(int variable) const noexcept {
        Users users;
        for (int index = variable + 1; index < Graph::size; ++index) {
            const Role role = graph_.role(index);
            const int stage = staging.instructions[index].stage;
            if (stage == none || is_leaf(role)) continue;
            for (int i = 0; i < graph_.entries[index].node->operand_count; ++i) {
                if (graph_.input(index, i) != variable) continue;
                if (i > 0 || !names_a_variable(role)) users.readers |= bit(stage);
                if (i == 0 && is_write(role)) users.writers |= bit(stage);
            }
        }
        return users;
    }

    /// Operands see a variable as it was before the call's own writes. A stage that may run after
    /// one of them takes a copy, which is made before it.
    constexpr void save_old_value(int variable) noexcept {
        if (staging.stages.size == 1) return;
        const auto [readers, writers] = stages_using(variable);
        StagedInstruction& instr = staging.instructions[variable];
        Mask later = 0;
        for (const int reader : members(readers)) {
            for (const int writer : members(writers)) {
                if (precedes(reader, writer)) continue;
                instr.stage = before_both(before_both(instr.stage, reader), writer);
                instr.stale_in |= bit(reader);
                later |= bit(reader) | bit(writer);
            }
        }
        if (instr.stage == none) return;
        instr.stale_in &= ~bit(instr.stage);
        for (const int stage : members(later & ~bit(instr.stage)))
            staging.stages.at[stage].needs.stages |= bit(instr.stage);
    }

    const Graph& graph_;
};

}  // namespace weft::detail
