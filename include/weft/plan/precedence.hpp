#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// The order that several threads must keep to give what one thread gives. Beyond its needs, a step
// waits for those that used its buffers before it, and a step that cannot be undone waits for every
// earlier one that can fail or has an effect.

namespace weft::detail {

/// One step's place in that order.
struct Precedence {
    int waits = 0;           ///< How many steps have it among their followers.
    int first_follower = 0;  ///< A range of `Precedences::followers`.
    int end_follower = 0;
    bool is_gate = false;   ///< It can fail, or has an effect outside the call.
    bool is_gated = false;  ///< It also waits for every earlier gate.
};

template <std::size_t N>
struct Precedences {
    Precedence steps[N]{};
    StaticVector<int, 7 * N>
        followers;  ///< At most one for each need, each edge and each instruction.
};

/// Tells of each step that must end before another starts, perhaps more than once.
template <std::size_t N>
class PredecessorFinder {
public:
    constexpr explicit PredecessorFinder(const Table<N>& table)
        : table_(table), occupants_(table.buffers.size, none), users_(table.instructions.size) {}

    /// Call for each position in turn.
    constexpr void visit(int position, const auto& found) {
        const Step& step = table_.steps.at[position];
        for (int n = step.first_need; n < step.end_need; ++n) found(table_.needs.at[n]);

        for (int index = table_.instructions.at[step.instr].first_member; index != none;
             index = table_.instructions.at[index].next_member) {
            const Instruction& instr = table_.instructions.at[index];
            if (instr.place == Place::buffer) {
                if (occupants_.at[instr.slot] != none)
                    users_.for_each(occupants_.at[instr.slot], found);
                occupants_.at[instr.slot] = index;
                users_.add(index, position);
            }
            for (int e = instr.first_edge; e < instr.end_edge; ++e) {
                const Edge& edge = table_.edges.at[e];
                if (edge.use != Use::value) continue;
                const int holder = table_.instructions.at[edge.instr].holder;
                if (table_.instructions.at[holder].place == Place::buffer)
                    users_.add(holder, position);
            }
        }
    }

private:
    const Table<N>& table_;
    ConstexprVector<int>
        occupants_;         ///< Of each buffer: the instruction whose value it holds by now.
    AdjacencyLists users_;  ///< Of each such instruction: the steps that write or read it.
};

template <std::size_t N>
constexpr Precedences<N> find_precedences(const Table<N>& table) {
    Precedences<N> all;
    PredecessorFinder<N> finder(table);
    AdjacencyLists followers(table.steps.size);
    ConstexprVector<int> last_follower(table.steps.size, none);

    for (int position = 0; position < table.steps.size; ++position) {
        Precedence& own = all.steps[position];
        finder.visit(position, [&](int earlier) {
            if (last_follower.at[earlier] == position) return;
            last_follower.at[earlier] = position;
            followers.add(earlier, position);
            ++own.waits;
        });

        // A fetch has its source's node, but only copies or waits.
        const Step& step = table.steps.at[position];
        const Instruction& instr = table.instructions.at[step.instr];
        const bool runs_its_op = !is_elementwise(instr.role) && instr.role != Role::join;
        const bool has_effect = runs_its_op && instr.node->is_effect;
        own.is_gate = has_effect || (runs_its_op && instr.node->can_end_call());
        own.is_gated = has_effect || step.writes;
    }

    for (int position = 0; position < table.steps.size; ++position) {
        all.steps[position].first_follower = all.followers.size;
        followers.for_each(position, [&](int later) { all.followers.push(later); });
        all.steps[position].end_follower = all.followers.size;
    }
    return all;
}

}  // namespace weft::detail
