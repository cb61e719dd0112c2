#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include <weft/plan/pipeline.hpp>
#include <weft/runtime/queues/check_queue_uses.hpp>
#include <weft/runtime/queues/connect_stages.hpp>
#include <weft/runtime/queues/find_events.hpp>
#include <weft/runtime/queues/split_stages.hpp>
#include <weft/runtime/queues/stage_graph.hpp>

namespace weft::detail {

/// A call's events and stages. Each pass has its own constant evaluation.
template <class Roots, class Fed>
class Split {
    using Flat = Flattened<Roots, Fed>;

    static constexpr auto with_events = EventFinder(Flat::graph).staging;
    static constexpr auto with_stages = StageSplitter(Flat::graph, with_events).staging;

public:
    static constexpr const auto& graph = Flat::graph;
    static constexpr auto staging = StageConnector(Flat::graph, with_stages).staging;
};

/// One stage of a call, in the form that `PlanOfGraph` takes.
template <class Roots, class Fed, int Position>
class StageGraph {
    using Whole = Split<Roots, Fed>;

    /// Were the graph no parameter, GCC would list the stage again, to fold each mention of the
    /// call.
    static constexpr auto totals = [](const auto& whole) {
        const StageLister listed(whole, Whole::staging, Position);
        return std::array{listed.entries.size, listed.inputs.size, listed.roots.size};
    }(Whole::graph);

    struct Listed {
        FlatGraph<totals[0], totals[1], totals[2]> graph;
        int sources[totals[0]]{};
        int fed_values[totals[0]]{};
        int export_values[totals[2] + 1]{};
    };

    static constexpr Listed listed = [](const auto& whole) {
        const StageLister found(whole, Whole::staging, Position);
        Listed kept{decltype(Listed::graph)(found)};
        for (int i = 0; i < found.sources.size; ++i) kept.sources[i] = found.sources.at[i];
        for (int i = 0; i < found.fed_count; ++i) kept.fed_values[i] = found.fed_values.at[i];
        for (int i = 0; i < found.export_count; ++i)
            kept.export_values[i] = found.export_values.at[i];
        return kept;
    }(Whole::graph);

public:
    static constexpr const auto& graph = listed.graph;
    static constexpr const auto& sources = listed.sources;
    static constexpr const auto& fed_values = listed.fed_values;
    static constexpr const auto& export_values = listed.export_values;
};

template <class Roots, class Fed, int Position>
struct StagePlan : PlanOfGraph<StageGraph<Roots, Fed, Position>> {
    using Flat = StageGraph<Roots, Fed, Position>;
};

/// The plans of a call that uses queues or critical sections.
template <class Roots, class Fed>
class Staged : public Split<Roots, Fed> {
    using Whole = Split<Roots, Fed>;

    /// Without `Names`, a stage may have any sizes.
    template <int Position, class... Names>
    static constexpr Problem problem_from() {
        if constexpr (Position == Whole::staging.stages.size) {
            return {};
        } else if constexpr (!Whole::staging.stages.at[Position].has_work) {
            return problem_from<Position + 1, Names...>();
        } else {
            constexpr const auto& table = Plan<Position>::table;
            Problem own = table.problem;
            ((own = or_unknown_size(own, table, Names::names)), ...);
            return own.kind == Problem::Kind::nothing ? problem_from<Position + 1, Names...>()
                                                      : own;
        }
    }

    static constexpr Problem problem_of_whole = [] {
        Problem found = check_names(Whole::graph);
        if (found.kind == Problem::Kind::nothing) found = check_queue_uses(Whole::graph);
        if (found.kind == Problem::Kind::nothing) found = Whole::staging.problem;
        if constexpr (Whole::staging.stages.size > 1) {
            // Two writes may clash although no one stage has both.
            if (found.kind == Problem::Kind::nothing)
                found = chain_writes(lower(Whole::graph, Initializers::skip)).problem;
        }
        return found;
    }();

public:
    template <int Position>
    using Plan = StagePlan<Roots, Fed, Position>;
    using FinalPlan = Plan<final_stage>;

    static constexpr bool is_poisoned = contains_poison(Whole::graph);

    template <class... Names>
    static constexpr Problem problem_with = [] {
        if constexpr (is_poisoned || problem_of_whole.kind != Problem::Kind::nothing) {
            return problem_of_whole;
        } else {
            return problem_from<0, Names...>();
        }
    }();

    static constexpr Problem problem = problem_with<>;
};

}  // namespace weft::detail
