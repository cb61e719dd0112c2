#pragma once

#include <string_view>

#include <weft/graph/definition.hpp>
#include <weft/runtime/parallel_work.hpp>

// A graph with collectives has one more state, its link to the other processes. The op of that leaf
// names an escort, which goes with the locked steps of each call that uses the link.

namespace weft::detail {

inline constexpr std::string_view link_label = "weft/link";

/// The id of the link among some rows of a plan or a flat graph, or 0.
constexpr Hash link_among(const auto* rows, int count) noexcept {
    for (int r = 0; r < count; ++r) {
        const Record& node = *rows[r].node;
        if (node.role == Role::state && node.label == link_label) return node.id;
    }
    return 0;
}

template <class Graph>
constexpr Hash link_in(const Graph& graph) noexcept {
    return link_among(graph.entries, Graph::size);
}

/// The escort of a call that stays within its process.
struct Unescorted {
    explicit Unescorted(const auto& /*resources*/) noexcept {}

    /// `steps()` runs all the locked steps. `rethrow()` throws what a callable among them threw.
    static Status accompany(const auto& steps, const auto& /*rethrow*/) { return steps(); }

    /// `run(some)` runs consecutive steps, perhaps with the pool.
    static Status lead(const ParallelWork& work, void* /*scratch*/, const auto& run) noexcept {
        return run(work);
    }
};

template <class Plan>
inline constexpr Hash link_of = link_among(Plan::table.rows.at, Plan::table.rows.size);

template <class TheLayout, class Plan, Hash Link = link_of<Plan>>
struct EscortFor {
    using Type = typename OpOf<Link>::template Escort<TheLayout, Plan>;
};

template <class TheLayout, class Plan>
struct EscortFor<TheLayout, Plan, 0> {
    using Type = Unescorted;
};

}  // namespace weft::detail
