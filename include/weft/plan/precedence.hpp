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
    Bounded<int, 7 * N> followers;  ///< At most one for each need, each edge and each row.
};

/// Tells of each step that must end before another starts, perhaps more than once.
template <std::size_t N>
class PredecessorFinder {
public:
    constexpr explicit PredecessorFinder(const Table<N>& table)
        : table_(table), tenants_(table.buffers.size, none), users_(table.rows.size) {}

    /// Call for each position in turn.
    constexpr void visit(int position, const auto& found) {
        const Step& step = table_.steps.at[position];
        for (int n = step.first_need; n < step.end_need; ++n) found(table_.needs.at[n]);

        for (int r = table_.rows.at[step.row].first_member; r != none;
             r = table_.rows.at[r].next_member) {
            const Row& row = table_.rows.at[r];
            if (row.place == Place::buffer) {
                if (tenants_.at[row.slot] != none) users_.for_each(tenants_.at[row.slot], found);
                tenants_.at[row.slot] = r;
                users_.add(r, position);
            }
            for (int e = row.first_edge; e < row.end_edge; ++e) {
                const Edge& edge = table_.edges.at[e];
                if (edge.use != Use::value) continue;
                const int holder = table_.rows.at[edge.row].holder;
                if (table_.rows.at[holder].place == Place::buffer) users_.add(holder, position);
            }
        }
    }

private:
    const Table<N>& table_;
    Scratch<int> tenants_;  ///< Of each buffer: the row whose value it holds by now.
    Buckets users_;         ///< Of each such row: the steps that write or read it.
};

template <std::size_t N>
constexpr Precedences<N> find_precedences(const Table<N>& table) {
    Precedences<N> all;
    PredecessorFinder<N> finder(table);
    Buckets followers(table.steps.size);
    Scratch<int> last_follower(table.steps.size, none);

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
        const Row& row = table.rows.at[step.row];
        const bool runs_its_op = !is_lanewise(row.role) && row.role != Role::join;
        const bool has_effect = runs_its_op && row.node->is_effect;
        own.is_gate = has_effect || (runs_its_op && row.node->can_end_call());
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
