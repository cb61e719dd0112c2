#pragma once

#include <weft/graph/branching.hpp>
#include <weft/graph/flatten.hpp>
#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// Numbers a call's events, and finds for each row the events that it waits for.
template <class Graph>
class EventFinder {
public:
    constexpr explicit EventFinder(const Graph& graph)
        : graph_(graph), leader_(Graph::size, none), spans_(Graph::size, false) {
        // `lower` would miss it in a call of one stage, whose graph is listed anew.
        if (graph.straddler != 0) staging.report(Problem::Kind::write_straddles, graph.straddler);
        refuse_declarations();
        choose_leaders();
        for (int r = 0; r < Graph::size; ++r) {
            if (acts_on_queue(r)) mark_sections_around(r);
        }
        Scratch<Mask> written(Graph::size, 0);
        for (int r = 0; r < Graph::size && staging.problem.kind == Problem::Kind::nothing; ++r) {
            trace_waits(r);
            trace_content(r, written);
        }
    }

    StagingFor<Graph> staging;

private:
    [[nodiscard]] constexpr const Record* node(int r) const noexcept {
        return graph_.entries[r].node;
    }

    [[nodiscard]] constexpr int subject(int r) const noexcept {
        return graph_.input(r, node(r)->operand_count);
    }

    constexpr void refuse_declarations() noexcept {
        const auto refuse = [&](int r) {
            if (is_declaration(graph_.role(r)))
                staging.report(Problem::Kind::declaration_fetched, node(r)->id);
        };
        for (int root = 0; root < Graph::root_count; ++root) refuse(graph_.roots[root]);
        for (int r = 0; r < Graph::size; ++r) {
            if (graph_.role(r) != Role::join) continue;
            for (int i = 0; i < graph_.entries[r].input_count; ++i) refuse(graph_.input(r, i));
        }
    }

    /// A dequeue runs once, however many of its components are used and wherever they are placed.
    /// One of those rows says when: one that is not placed, else one in no branch, else the first.
    constexpr void choose_leaders() noexcept {
        for (int r = 0; r < Graph::size; ++r) {
            if (graph_.role(r) != Role::dequeue) continue;
            int& leader = leader_.at[subject(r)];
            if (leader == none || node(r)->origin == node(r)->id ||
                (node(r)->condition() == 0 && node(leader)->condition() != 0)) {
                leader = r;
            }
        }
    }

    [[nodiscard]] constexpr bool acts_on_queue(int r) const noexcept {
        const Role role = graph_.role(r);
        if (role == Role::dequeue) return leader_.at[subject(r)] == r;
        return is_published(role) || role == Role::observe;
    }

    constexpr void mark_sections_around(int r) noexcept {
        for (int i = 0; i < graph_.entries[r].input_count; ++i) {
            const int input = graph_.input(r, i);
            if (graph_.role(input) == Role::enter) spans_.at[input] = true;
        }
    }

    [[nodiscard]] constexpr Mask waits_of_inputs(int r) const noexcept {
        Mask waits = 0;
        for (int i = 0; i < graph_.entries[r].input_count; ++i)
            waits |= staging.rows[graph_.input(r, i)].waits;
        return waits;
    }

    constexpr void trace_waits(int r) {
        StagedRow& row = staging.rows[r];
        const Role role = graph_.role(r);
        if (role == Role::dequeue) {
            const int request = subject(r);
            const int leader = leader_.at[request];
            if (staging.rows[leader].event == none) {
                add_event(leader, role, subject(request), waits_of_inputs(leader));
            }
            row.event = staging.rows[leader].event;
            row.waits = staging.rows[leader].waits;
        } else if (acts_on_queue(r) || spans_.at[r]) {
            add_event(r, role, subject(r), waits_of_inputs(r));
        } else {
            row.waits = waits_of_inputs(r);
        }
    }

    constexpr void add_event(int r, Role role, int resource, Mask waits) noexcept {
        if (staging.events.size == mask_bits)
            return staging.report(Problem::Kind::too_many_events, node(resource)->id);
        Event event{.role = role, .row = r, .resource = node(resource)->id, .needs = {waits}};
        for (int e = 0; is_published(role) && e < staging.events.size; ++e) {
            const Event& other = staging.events.at[e];
            if (node(other.row)->origin == node(r)->origin &&
                !exclude_each_other(*node(other.row), *node(r))) {
                staging.report(Problem::Kind::write_placed_twice, event.resource);
            }
            // A close would otherwise cancel the enqueues that its own call lists before it.
            if (role == Role::close && other.role == Role::enqueue &&
                other.resource == event.resource) {
                event.earlier |= bit(e);
                event.needs.events |= other.needs.events;
            }
        }
        const int index = staging.events.push(event);
        if (role == Role::dequeue) staging.dequeues |= bit(index);
        staging.rows[r].event = index;
        staging.rows[r].waits = event.needs.events | event.earlier | bit(index);
    }

    /// `written` holds, for each variable, what the call's writes so far have put into it.
    constexpr void trace_content(int r, Scratch<Mask>& written) noexcept {
        StagedRow& row = staging.rows[r];
        const Role role = graph_.role(r);
        if (role == Role::fed) return;
        if (role == Role::dequeue && row.event != none) row.content = bit(row.event);
        for (int i = 0; i < node(r)->operand_count; ++i)
            row.content |= staging.rows[graph_.input(r, i)].content;
        if (!names_a_variable(role)) return;
        Mask& in_variable = written.at[graph_.input(r, 0)];
        row.content |= in_variable;
        if (is_write(role)) in_variable = row.content;
    }

    const Graph& graph_;
    Scratch<int> leader_;  ///< By request.
    Scratch<bool> spans_;  ///< The entries to sections that hold an op on a queue.
};

}  // namespace weft::detail
