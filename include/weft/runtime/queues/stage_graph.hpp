#pragma once

#include <weft/graph/group.hpp>
#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// One stage as a graph of its own. What comes from events and other stages is fed to it, and what
/// goes to them is among its roots.
template <class Graph>
class StageLister : public Listing {
public:
    Scratch<int> sources;     ///< For each entry, its row in the whole graph, or `none`.
    Scratch<int> fed_values;  ///< For each fed entry, the value that it gets, or `none`.
    Scratch<int> export_values;

    constexpr StageLister(const Graph& graph, const StagingFor<Graph>& staging, int stage)
        : graph_(graph),
          staging_(staging),
          stage_(stage),
          fed_(Graph::size, none),
          own_(Graph::size, none) {
        // Stands for whatever has happened before the stage, and gives it no value.
        add_fed(&record_of<GroupOf<List<>>>, none, none);
        for_each_use([&](int r, Reference how) {
            if (is_fed(r, how) && fed_.at[r] == none) feed(r);
        });
        feed_missing_sizes();
        fed_count = entries.size;

        for (int r = 0; r < Graph::size; ++r) {
            if (is_own(r)) add_row(r);
        }
        for_each_root([&](int r, Reference how) { roots.push(entry_for(r, how)); });
        for (int v = 0; v < staging_.values.size; ++v) {
            if (staging_.values.at[v].stage == stage_) export_values.push(v);
        }
        export_count = export_values.size;
    }

private:
    enum class Reference : std::uint8_t { order, value, variable_itself };

    static constexpr int already_done = 0;

    [[nodiscard]] constexpr const Record* node(int r) const noexcept {
        return graph_.entries[r].node;
    }

    [[nodiscard]] constexpr bool is_own(int r) const noexcept {
        const StagedRow& row = staging_.rows[r];
        return row.stage == stage_ && row.event == none && !is_leaf(graph_.role(r));
    }

    [[nodiscard]] constexpr Reference reference(int r, int position) const noexcept {
        if (position >= node(r)->operand_count) return Reference::order;
        return position == 0 && names_a_variable(node(r)->role) ? Reference::variable_itself
                                                                : Reference::value;
    }

    [[nodiscard]] constexpr bool is_fed(int r, Reference how) const noexcept {
        const Role role = graph_.role(r);
        if (how == Reference::order || is_own(r)) return false;
        if (role != Role::variable) return role == Role::fed || !is_leaf(role);
        return how == Reference::value && contains(staging_.rows[r].stale_in, bit(stage_));
    }

    /// The fetches, then the exports. An effect runs without being a root.
    constexpr void for_each_root(auto visit) const {
        for (int root = 0; stage_ == final_stage && root < Graph::root_count; ++root) {
            const int r = graph_.roots[root];
            const bool has_value = node(r)->value->element_bytes > 0;
            visit(r, has_value ? Reference::variable_itself : Reference::order);
        }
        for (int v = 0; v < staging_.values.size; ++v) {
            if (staging_.values.at[v].stage == stage_)
                visit(staging_.values.at[v].row, Reference::value);
        }
    }

    constexpr void for_each_use(auto visit) const {
        for (int r = 0; r < Graph::size; ++r) {
            for (int i = 0; is_own(r) && i < graph_.entries[r].input_count; ++i)
                visit(graph_.input(r, i), reference(r, i));
        }
        for_each_root(visit);
    }

    constexpr void add_fed(const Record* fed, int source, int value) {
        entries.push({fed, 0, 0});
        sources.push(source);
        fed_values.push(value);
    }

    constexpr void feed(int r) {
        fed_.at[r] = entries.size;
        add_fed(node(r), r, staging_.rows[r].value);
    }

    /// A feed or a dequeue may be there only to give a run-time size.
    constexpr void feed_missing_sizes() {
        const Mask awaited = staging_.stages.at[stage_].needs.events;
        for (int r = 0; r < Graph::size; ++r) {
            const Role role = graph_.role(r);
            const bool is_at_hand =
                role == Role::fed ||
                (role == Role::dequeue && contains(awaited, staging_.rows[r].waits));
            if (is_at_hand && adds_a_size(*node(r)->value->dims)) feed(r);
        }
    }

    [[nodiscard]] constexpr bool adds_a_size(const Dims& dims) const noexcept {
        for (int axis = 0; axis < dims.rank; ++axis) {
            if (!dims[axis].is_static() && !is_known(dims[axis])) return true;
        }
        return false;
    }

    [[nodiscard]] constexpr bool is_known(const Dim& size) const noexcept {
        for (int entry = 0; entry < entries.size; ++entry) {
            const Dims& dims = *entries.at[entry].node->value->dims;
            for (int axis = 0; axis < dims.rank; ++axis) {
                if (dims[axis] == size) return true;
            }
        }
        return false;
    }

    constexpr int entry_for(int r, Reference how) {
        if (is_fed(r, how)) return fed_.at[r];
        if (own_.at[r] == none && how != Reference::order) add_row(r);  // A leaf.
        return own_.at[r] == none ? already_done : own_.at[r];
    }

    constexpr void add_row(int r) {
        const int count = graph_.entries[r].input_count;
        const int first_input = inputs.size;
        for (int i = 0; i < count; ++i) inputs.push(entry_for(graph_.input(r, i), reference(r, i)));
        own_.at[r] = entries.size;
        entries.push({node(r), first_input, count});
        sources.push(r);
    }

    const Graph& graph_;
    const StagingFor<Graph>& staging_;
    int stage_;
    Scratch<int> fed_;  ///< By row of the whole graph: its fed entry,
    Scratch<int> own_;  ///< and the entry that computes it. A saved variable has both.
};

}  // namespace weft::detail
