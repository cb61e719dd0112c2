#pragma once

#include <string_view>

#include <weft/exec/execution.hpp>
#include <weft/graph/definition.hpp>

// A graph with collectives has one more state, its link to the other processes. The op of that leaf
// names a hook, which wraps the locked steps of each call that uses the link. So the runtime knows
// nothing of MPI.

namespace weft::detail {

inline constexpr std::string_view link_label = "weft/link";

/// The id of the link among some instructions of a plan or a flat graph, or 0.
constexpr Hash link_among(const auto* instructions, int count) noexcept {
    for (int index = 0; index < count; ++index) {
        const Record& node = *instructions[index].node;
        if (node.role == Role::state && node.label == link_label) return node.id;
    }
    return 0;
}

template <class Graph>
constexpr Hash link_in(const Graph& graph) noexcept {
    return link_among(graph.entries, Graph::size);
}

/// The hook of a call that stays within its process.
struct NoCollectives {
    explicit NoCollectives(const auto& /*resources*/) noexcept {}

    /// `steps()` runs all the locked steps. `rethrow()` throws what a callable among them threw.
    static Status wrap(const auto& steps, const auto& /*rethrow*/) { return steps(); }

    /// Runs some of those steps, none of which calls a callable.
    static Status run(const Execution& execution, StepRange steps) noexcept {
        return execution.run(steps);
    }
};

template <class Plan>
inline constexpr Hash link_of =
    link_among(Plan::table.instructions.at, Plan::table.instructions.size);

template <class TheLayout, class Plan, Hash Link = link_of<Plan>>
struct CollectiveHookFor {
    using Type = typename OpOf<Link>::template Hook<TheLayout, Plan>;
};

template <class TheLayout, class Plan>
struct CollectiveHookFor<TheLayout, Plan, 0> {
    using Type = NoCollectives;
};

}  // namespace weft::detail
