#pragma once

#include <type_traits>

#include <weft/graph/flatten.hpp>
#include <weft/graph/size_names.hpp>
#include <weft/plan/allocate.hpp>
#include <weft/plan/chain_writes.hpp>
#include <weft/plan/check_names.hpp>
#include <weft/plan/fuse.hpp>
#include <weft/plan/guard.hpp>
#include <weft/plan/lower.hpp>
#include <weft/plan/place.hpp>
#include <weft/plan/prune.hpp>
#include <weft/plan/schedule.hpp>
#include <weft/plan/simplify.hpp>
#include <weft/plan/sizes.hpp>

namespace weft::detail {

/// The static scheduler. The compilers limit each constant evaluation, so each pass has its own.
template <class Flat, Initializers Mode = Initializers::skip>
class PlanOfGraph {
    static constexpr auto lowered =
        lower<guard_edge_count(Flat::graph, branching_of<Flat>)>(Flat::graph, Mode);
    static constexpr auto chained = chain_writes(lowered);
    static constexpr auto simplified = simplify(chained);
    static constexpr auto pruned = [] {
        if constexpr (has_branches<Flat>) {
            return prune(guard(simplified, branching_of<Flat>));
        } else {
            return prune(simplified);
        }
    }();
    static constexpr auto placed = place(pruned);
    static constexpr auto sized = list_sizes(placed);
    static constexpr auto fused = fuse(sized);
    static constexpr auto scheduled = schedule(fused);

public:
    static constexpr auto table = allocate(scheduled);

    static constexpr Problem problem = [] {
        const Problem names = check_names(Flat::graph);
        return names.kind == Problem::Kind::nothing ? table.problem : names;
    }();

    /// The same, or else a size that neither the feeds nor `Names` give.
    template <class Names>
    static constexpr Problem problem_with = or_unknown_size(problem, table, Names::names);

    static constexpr bool is_poisoned = contains_poison(Flat::graph);
};

/// The plan of a call that is one step.
template <class Roots, class Fed = Ids<>, Initializers Mode = Initializers::skip>
struct Planned : PlanOfGraph<Flattened<Roots, Fed, Mode>, Mode> {};

/// A call that uses queues or critical sections has several plans. `runtime/queues/` makes them.
template <class Roots, class Fed>
class Staged;

template <class Roots, class Fed>
inline constexpr bool is_staged = first_node(Flattened<Roots, Fed>::graph, is_declaration) != 0;

/// The plans of any call. Both kinds have `problem`, `problem_with` and `is_poisoned`.
template <class Roots, class Fed>
using PlansOf = std::conditional_t<is_staged<Roots, Fed>, Staged<Roots, Fed>, Planned<Roots, Fed>>;

/// The mistake, if any, in a plan that writes initial values.
template <class Plan, class Names>
constexpr Problem initial_value_problem() noexcept {
    for (int v = 0; v < Plan::table.variables.size; ++v) {
        const VariableUse& use = Plan::table.variables.at[v];
        if (use.is_read) return {Problem::Kind::unassigned_initial_value, use.node->id};
    }
    Problem found = Plan::template problem_with<Names>;
    if (found.kind == Problem::Kind::missing_feed) found.kind = Problem::Kind::fed_initial_value;
    return found;
}

}  // namespace weft::detail
