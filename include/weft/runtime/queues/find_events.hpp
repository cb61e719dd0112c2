#pragma once

#include <weft/graph/branching.hpp>
#include <weft/graph/flatten.hpp>
#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// Numbers a call's events, and finds for each instruction the events that it waits for.
template <class Graph>
class EventFinder {
public:
    constexpr explicit EventFinder(const Graph& graph)
        : graph_(graph), leader_(Graph::size, none), spans_(Graph::size, false) {
        // `lower` would miss it in a call of one stage, whose graph is listed anew.
        if (graph.straddler != 0) staging.report(Problem::Kind::write_straddles, graph.straddler);
        refuse_declarations();
        choose_leaders();
        for (int index = 0; index < Graph::size; ++index) {
            if (acts_on_queue(index)) mark_sections_around(index);
        }
        ConstexprVector<Mask> written(Graph::size, 0);
        for (int index = 0; index < Graph::size && staging.problem.kind == Problem::Kind::nothing;
             ++index) {
            trace_waits(index);
            trace_content(index, written);
        }
    }

    StagingFor<Graph> staging;

private:
    [[nodiscard]] constexpr const Record* node(int index) const noexcept {
        return graph_.entries[index].node;
    }

    [[nodiscard]] constexpr int subject(int index) const noexcept {
        return graph_.input(index, node(index)->operand_count);
    }

    constexpr void refuse_declarations() noexcept {
        const auto refuse = [&](int index) {
            if (is_declaration(graph_.role(index)))
                staging.report(Problem::Kind::declaration_fetched, node(index)->id);
        };
        for (int root = 0; root < Graph::root_count; ++root) refuse(graph_.roots[root]);
        for (int index = 0; index < Graph::size; ++index) {
            if (graph_.role(index) != Role::join) continue;
            for (int i = 0; i < graph_.entries[index].input_count; ++i)
                refuse(graph_.input(index, i));
        }
    }

    /// A dequeue runs once, however many of its components are used and wherever they are placed.
    /// One of those instructions says when: one that is not placed, else one in no branch, else the
    /// first.
    constexpr void choose_leaders() noexcept {
        for (int index = 0; index < Graph::size; ++index) {
            if (graph_.role(index) != Role::dequeue) continue;
            int& leader = leader_.at[subject(index)];
            if (leader == none || node(index)->origin == node(index)->id ||
                (node(index)->condition() == 0 && node(leader)->condition() != 0)) {
                leader = index;
            }
        }
    }

    [[nodiscard]] constexpr bool acts_on_queue(int index) const noexcept {
        const Role role = graph_.role(index);
        if (role == Role::dequeue) return leader_.at[subject(index)] == index;
        return is_published(role) || role == Role::observe;
    }

    constexpr void mark_sections_around(int index) noexcept {
        for (int i = 0; i < graph_.entries[index].input_count; ++i) {
            const int input = graph_.input(index, i);
            if (graph_.role(input) == Role::enter) spans_.at[input] = true;
        }
    }

    [[nodiscard]] constexpr Mask waits_of_inputs(int index) const noexcept {
        Mask waits = 0;
        for (int i = 0; i < graph_.entries[index].input_count; ++i)
            waits |= staging.instructions[graph_.input(index, i)].waits;
        return waits;
    }

    constexpr void trace_waits(int index) {
        StagedInstruction& instr = staging.instructions[index];
        const Role role = graph_.role(index);
        if (role == Role::dequeue) {
            const int request = subject(index);
            const int leader = leader_.at[request];
            if (staging.instructions[leader].event == none) {
                add_event(leader, role, subject(request), waits_of_inputs(leader));
            }
            instr.event = staging.instructions[leader].event;
            instr.waits = staging.instructions[leader].waits;
        } else if (acts_on_queue(index) || spans_.at[index]) {
            add_event(index, role, subject(index), waits_of_inputs(index));
        } else {
            instr.waits = waits_of_inputs(index);
        }
    }

    constexpr void add_event(int index, Role role, int resource, Mask waits) noexcept {
        if (staging.events.size == mask_bits)
            return staging.report(Problem::Kind::too_many_events, node(resource)->id);
        Event event{.role = role, .instr = index, .resource = node(resource)->id, .needs = {waits}};
        for (int e = 0; is_published(role) && e < staging.events.size; ++e) {
            const Event& other = staging.events.at[e];
            if (node(other.instr)->origin == node(index)->origin &&
                !exclude_each_other(*node(other.instr), *node(index))) {
                staging.report(Problem::Kind::write_placed_twice, event.resource);
            }
            // A close would otherwise cancel the enqueues that its own call lists before it.
            if (role == Role::close && other.role == Role::enqueue &&
                other.resource == event.resource) {
                event.earlier |= bit(e);
                event.needs.events |= other.needs.events;
            }
        }
        const int number = staging.events.push(event);
        if (role == Role::dequeue) staging.dequeues |= bit(number);
        staging.instructions[index].event = number;
        staging.instructions[index].waits = event.needs.events | event.earlier | bit(number);
    }

    /// `written` holds, for each variable, what the call's writes so far have put into it.
    constexpr void trace_content(int index, ConstexprVector<Mask>& written) noexcept {
        StagedInstruction& instr = staging.instructions[index];
        const Role role = graph_.role(index);
        if (role == Role::fed) return;
        if (role == Role::dequeue && instr.event != none) instr.content = bit(instr.event);
        for (int i = 0; i < node(index)->operand_count; ++i)
            instr.content |= staging.instructions[graph_.input(index, i)].content;
        if (!names_a_variable(role)) return;
        Mask& in_variable = written.at[graph_.input(index, 0)];
        instr.content |= in_variable;
        if (is_write(role)) in_variable = instr.content;
    }

    const Graph& graph_;
    ConstexprVector<int> leader_;  ///< By request.
    ConstexprVector<bool> spans_;  ///< The entries to sections that hold an op on a queue.
};

}  // namespace weft::detail
