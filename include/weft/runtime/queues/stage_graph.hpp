#pragma once

#include <weft/graph/group.hpp>
#include <weft/runtime/queues/stages.hpp>

namespace weft::detail {

/// One stage as a graph of its own. What comes from events and other stages is fed to it, and what
/// goes to them is among its roots.
template <class Graph>
class StageLister : public Listing {
public:
    ConstexprVector<int>
        sources;  ///< For each entry, its instruction in the whole graph, or `none`.
    ConstexprVector<int> fed_values;  ///< For each fed entry, the value that it gets, or `none`.
    ConstexprVector<int> export_values;

    constexpr StageLister(const Graph& graph, const StagingFor<Graph>& staging, int stage)
        : graph_(graph),
          staging_(staging),
          stage_(stage),
          fed_(Graph::size, none),
          own_(Graph::size, none) {
        // Stands for whatever has happened before the stage, and gives it no value.
        add_fed(&record_of<GroupOf<List<>>>, none, none);
        for_each_use([&](int index, Reference how) {
            if (is_fed(index, how) && fed_.at[index] == none) feed(index);
        });
        feed_missing_sizes();
        fed_count = entries.size;

        for (int index = 0; index < Graph::size; ++index) {
            if (is_own(index)) add_instruction(index);
        }
        for_each_root([&](int index, Reference how) { roots.push(entry_for(index, how)); });
        for (int v = 0; v < staging_.values.size; ++v) {
            if (staging_.values.at[v].stage == stage_) export_values.push(v);
        }
        export_count = export_values.size;
    }

private:
    enum class Reference : std::uint8_t { order, value, variable_itself };

    static constexpr int already_done = 0;

    [[nodiscard]] constexpr const Record* node(int index) const noexcept {
        return graph_.entries[index].node;
    }

    [[nodiscard]] constexpr bool is_own(int index) const noexcept {
        const StagedInstruction& instr = staging_.instructions[index];
        return instr.stage == stage_ && instr.event == none && !is_leaf(graph_.role(index));
    }

    [[nodiscard]] constexpr Reference reference(int index, int position) const noexcept {
        if (position >= node(index)->operand_count) return Reference::order;
        return position == 0 && names_a_variable(node(index)->role) ? Reference::variable_itself
                                                                    : Reference::value;
    }

    [[nodiscard]] constexpr bool is_fed(int index, Reference how) const noexcept {
        const Role role = graph_.role(index);
        if (how == Reference::order || is_own(index)) return false;
        if (role != Role::variable) return role == Role::fed || !is_leaf(role);
        return how == Reference::value &&
               contains(staging_.instructions[index].stale_in, bit(stage_));
    }

    /// The fetches, then the exports. An effect runs without being a root.
    constexpr void for_each_root(auto visit) const {
        for (int root = 0; stage_ == final_stage && root < Graph::root_count; ++root) {
            const int index = graph_.roots[root];
            const bool has_value = node(index)->value->element_bytes > 0;
            visit(index, has_value ? Reference::variable_itself : Reference::order);
        }
        for (int v = 0; v < staging_.values.size; ++v) {
            if (staging_.values.at[v].stage == stage_)
                visit(staging_.values.at[v].instr, Reference::value);
        }
    }

    constexpr void for_each_use(auto visit) const {
        for (int index = 0; index < Graph::size; ++index) {
            for (int i = 0; is_own(index) && i < graph_.entries[index].input_count; ++i)
                visit(graph_.input(index, i), reference(index, i));
        }
        for_each_root(visit);
    }

    constexpr void add_fed(const Record* fed, int source, int value) {
        entries.push({fed, 0, 0});
        sources.push(source);
        fed_values.push(value);
    }

    constexpr void feed(int index) {
        fed_.at[index] = entries.size;
        add_fed(node(index), index, staging_.instructions[index].value);
    }

    /// A feed or a dequeue may be there only to give a run-time size.
    constexpr void feed_missing_sizes() {
        const Mask awaited = staging_.stages.at[stage_].needs.events;
        for (int index = 0; index < Graph::size; ++index) {
            const Role role = graph_.role(index);
            const bool is_at_hand =
                role == Role::fed ||
                (role == Role::dequeue && contains(awaited, staging_.instructions[index].waits));
            if (is_at_hand && adds_a_size(*node(index)->value->dims)) feed(index);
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

    constexpr int entry_for(int index, Reference how) {
        if (is_fed(index, how)) return fed_.at[index];
        if (own_.at[index] == none && how != Reference::order) add_instruction(index);  // A leaf.
        return own_.at[index] == none ? already_done : own_.at[index];
    }

    constexpr void add_instruction(int index) {
        const int count = graph_.entries[index].input_count;
        const int first_input = inputs.size;
        for (int i = 0; i < count; ++i)
            inputs.push(entry_for(graph_.input(index, i), reference(index, i)));
        own_.at[index] = entries.size;
        entries.push({node(index), first_input, count});
        sources.push(index);
    }

    const Graph& graph_;
    const StagingFor<Graph>& staging_;
    int stage_;
    ConstexprVector<int> fed_;  ///< By instruction of the whole graph: its fed entry,
    ConstexprVector<int> own_;  ///< and the entry that computes it. A saved variable has both.
};

}  // namespace weft::detail
