#pragma once

#include <cstddef>

#include <weft/graph/flatten.hpp>

// Which conditions hold whenever a node is needed: those that all its uses have in common. So a
// node that two branches share, or that is also used outside, belongs to neither.

namespace weft::detail {

/// That the bool in some instruction has some value.
struct Condition {
    int instr = none;
    bool holds = true;

    constexpr bool operator==(const Condition&) const = default;
};

/// In the order of their instructions. A condition's own instruction is computed if all earlier
/// ones are met.
struct Conditions {
    static constexpr int capacity = 16;

    Condition at[capacity]{};
    int count = 0;
    bool is_exact = true;  ///< False if all of them can be met, and the node still not be needed.

    [[nodiscard]] constexpr bool contains(Condition wanted) const noexcept {
        for (int i = 0; i < count; ++i) {
            if (at[i] == wanted) return true;
        }
        return false;
    }

    /// False if there is no room.
    constexpr bool add(Condition condition) noexcept {
        if (contains(condition)) return true;
        if (count == capacity) return false;
        int i = count++;
        for (; i > 0 && at[i - 1].instr > condition.instr; --i) at[i] = at[i - 1];
        at[i] = condition;
        return true;
    }

    [[nodiscard]] constexpr Conditions without(const Conditions& other) const noexcept {
        Conditions rest;
        for (int i = 0; i < count; ++i) {
            if (!other.contains(at[i])) rest.at[rest.count++] = at[i];
        }
        return rest;
    }

    /// What holds where these or the others do.
    [[nodiscard]] constexpr Conditions or_else(const Conditions& other) const noexcept {
        const Conditions only_here = without(other);
        const Conditions only_there = other.without(*this);
        const bool are_opposite = only_here.count == 1 && only_there.count == 1 &&
                                  only_here.at[0].instr == only_there.at[0].instr;
        Conditions common = without(only_here);
        common.is_exact = (only_here.count == 0 && is_exact) ||
                          (only_there.count == 0 && other.is_exact) ||
                          (are_opposite && is_exact && other.is_exact);
        return common;
    }
};

/// Whether input `position` of a node is needed only in one case.
constexpr bool is_branch(const Record& user, int position) noexcept {
    return position > 0 && (user.control == Control::if_true || user.control == Control::if_false);
}

/// The conditions of each instruction of a graph. `Size` is 0 for a graph without branches.
template <std::size_t Size>
struct Branching {
    Conditions of_instruction[Size + 1]{};
    Hash too_deep = 0;  ///< A node inside more branches than fit.

    template <class Graph>
    constexpr explicit Branching(const Graph& graph) {
        if (Size == 0) return;
        reset_in_order(of_instruction);
        ConstexprVector<bool> is_seen(Graph::size, false);
        for (int root = 0; root < Graph::root_count; ++root) is_seen.at[graph.roots[root]] = true;

        for (int user = Graph::size - 1; user >= 0; --user) {
            const Entry& entry = graph.entries[user];
            // It always runs, and has its condition as an operand.
            if (is_write(entry.node->role) || entry.node->control == Control::conditional)
                of_instruction[user] = Conditions{};
            for (int i = 0; i < entry.input_count; ++i) {
                const int input = graph.input(user, i);
                if (is_branch(*entry.node, i) && of_instruction[user].count == Conditions::capacity)
                    too_deep = entry.node->id;
                const Conditions use = of_use(graph, user, i);
                of_instruction[input] =
                    is_seen.at[input] ? of_instruction[input].or_else(use) : use;
                is_seen.at[input] = true;
            }
        }
    }

    [[nodiscard]] constexpr const Conditions& of(int instr) const noexcept {
        return of_instruction[Size == 0 ? 0 : instr];
    }

    /// The conditions under which `user` needs its input `position`.
    template <class Graph>
    [[nodiscard]] constexpr Conditions of_use(const Graph& graph, int user, int position) const {
        Conditions conditions = of(user);
        if (const Record& node = *graph.entries[user].node; is_branch(node, position)) {
            conditions.add(
                {graph.input(user, 0), (position == 1) == (node.control == Control::if_true)});
        }
        return conditions;
    }
};

template <class Flat>
inline constexpr bool has_branches = (upstream_flags_of(Flat::graph) & upstream_branch) != 0;

template <class Flat>
inline constexpr Branching<has_branches<Flat> ? Flat::graph.size : 0> branching_of{Flat::graph};

/// Whether two conditional effects lie in opposite branches of one `cond`. Each one's last operand
/// is its condition: a gate for each `cond` around it, from the outside in.
constexpr bool exclude_each_other(const Record& first, const Record& second) noexcept {
    if (first.control != Control::conditional || second.control != Control::conditional)
        return false;
    for (const Record* a = first.inputs[first.operand_count - 1]; is_branch(*a, 1);
         a = a->inputs[1]) {
        for (const Record* b = second.inputs[second.operand_count - 1]; is_branch(*b, 1);
             b = b->inputs[1]) {
            if (a->inputs[0]->id == b->inputs[0]->id && a->control != b->control) return true;
        }
    }
    return false;
}

}  // namespace weft::detail
