#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/frozen/arena.hpp>
#include <weft/frozen/split.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/plan/diagnose.hpp>
#include <weft/plan/pipeline.hpp>

// All that is known of a frozen model while compiling: its two plans, and its memory.

namespace weft::detail::frozen {

template <Name Resource>
constexpr auto refuse_coordination() noexcept {
    static_assert(detail::holds<never<decltype(Resource)>, Resource>,
                  "weft: a frozen model never waits, so its fetches cannot use this queue or "
                  "critical section; build them on a placeholder");
}

template <Name Op>
constexpr auto refuse_object() noexcept {
    static_assert(detail::holds<never<decltype(Op)>>,
                  "weft: this stateful op or host op needs a Session, and cannot be frozen; keep "
                  "state in variables, and feed what the host gives");
}

/// Reports the first reason why some fetches cannot be frozen. The result's type says whether they
/// can.
template <class Fetches>
constexpr auto check_fetches() noexcept {
    constexpr const auto& graph = Flattened<typename Fetches::Roots>::graph;
    if constexpr (!Fetches::is_valid) {
        Fetches::check();
        return std::false_type{};
    } else if constexpr (contains_poison(graph)) {
        return std::false_type{};
    } else if constexpr (constexpr Hash shared = first_node(graph, is_declaration); shared != 0) {
        refuse_coordination<title_of<shared>>();
        return std::false_type{};
    } else if constexpr (constexpr Hash object = first_node(graph, is_object); object != 0) {
        refuse_object<title_of<object>>();
        return std::false_type{};
    } else {
        constexpr Problem found = graph.straddler == 0
                                      ? check_names(graph)
                                      : Problem{Problem::Kind::write_straddles, graph.straddler};
        diagnose<found.kind, found.node, found.other>();
        return std::bool_constant<found.kind == Problem::Kind::nothing>{};
    }
}

/// The node that gives a variable of a call's plan its value: state starts as it was frozen.
template <Hash Variable>
inline constexpr Hash source_of = Variable;
template <Hash Variable>
    requires requires { OpOf<Variable>::source; }
inline constexpr Hash source_of<Variable> = OpOf<Variable>::source;

template <class Roots, class TheLimits>
struct Model {
    using Nodes = Split<Roots, TheLimits>;
    using Inputs = NodesWith<Role::placeholder, Roots, Initializers::skip>;
    static constexpr const auto& graph = Nodes::graph;

    static_assert(Nodes::build_in_order(typename Nodes::Positions{}));

    /// An input and a fetch, as a call's plan knows them.
    template <std::size_t I>
    using Input = typename Nodes::template CallNode<static_cast<int>(Inputs::instructions.at[I])>;
    template <std::size_t I>
    using Fetch = typename Nodes::template CallNode<graph.roots[I]>;

    static constexpr std::size_t fetch_count = graph.root_count;

    /// The ids of the user's fetches.
    static constexpr auto fetched = []<Hash... Id>(Ids<Id...>) {
        return std::array<Hash, fetch_count>{Id...};
    }(Roots{});

    template <std::size_t... F, std::size_t... I>
    static auto plan_call(std::index_sequence<F...>, std::index_sequence<I...>)
        -> Planned<IdsOf<Fetch<F>...>, IdsOf<Input<I>...>>;

    struct Plan : decltype(plan_call(std::make_index_sequence<fetch_count>{},
                                     std::make_index_sequence<Inputs::count>{})){};

    static constexpr const auto& variables = Plan::table.variables;
    static constexpr int variable_count = variables.size;

    template <int... V>
    static auto plan_preparation(std::integer_sequence<int, V...>)
        -> Planned<Ids<source_of<variables.at[V].node->id>...>>;

    /// Its results are the variables of `Plan`, and its variables are those of the user's graph.
    struct Preparation
        : decltype(plan_preparation(std::make_integer_sequence<int, variable_count>{})){};

    /// The state comes first, both in the weights, which hold its start, and in a model's memory.
    struct Places {
        Offsets<std::size_t{variable_count}> offsets;
        Index state_bytes = 0;
        std::array<bool, std::size_t{variable_count}> is_state{};
    };

    static constexpr Places places = [] {
        Places all;
        for (const bool state : {true, false}) {
            for (int v = 0; v < variable_count; ++v) {
                if ((variables.at[v].after != none) != state) continue;
                all.offsets.add(v, *variables.at[v].node->value);
                all.is_state[static_cast<std::size_t>(v)] = state;
            }
            if (state) all.state_bytes = all.offsets.end;
        }
        return all;
    }();

    /// `state` and `weights` are laid out as `places` says.
    static void bind_variables(Frame<Plan>& frame, std::byte* state, std::byte* weights) noexcept {
        int slot = 0;
        for (const bool is_state : places.is_state) {
            frame.template bind<Place::variable>(
                slot, (is_state ? state : weights) + places.offsets[slot]);
            ++slot;
        }
    }

    /// Whether an input has a size of that name.
    static constexpr bool has_size(std::string_view name) noexcept {
        for (std::size_t i = 0; i != Inputs::count; ++i) {
            const Dims& dims = *Inputs::record(i)->value->dims;
            for (int axis = 0; axis < dims.rank; ++axis) {
                if (dims[axis].formula() == name) return true;
            }
        }
        return false;
    }

    using Workspace = Arena<Plan, TheLimits>;

    /// A call of a few plain steps is compiled as one function, in which no frame exists.
    static constexpr bool is_small = Plan::table.sizes.size == 0 && Plan::table.steps.size <= 32 &&
                                     Executor<Plan>::scratch_bytes == 0;

    /// Room for a copy of each input, after the state and the workspace.
    static constexpr auto staging = [] {
        Offsets<Inputs::count> all{.end = places.state_bytes + Workspace::bytes};
        for (int i = 0; i < Plan::table.fed_count; ++i)
            all.template add<TheLimits>(i, *Plan::table.instructions.at[i].node->value);
        return all;
    }();

    static constexpr Index memory_bytes = staging.end;

    static constexpr auto check() noexcept {
        diagnose<Plan::problem.kind, Plan::problem.node, Plan::problem.other>();
        return std::bool_constant<Plan::problem.kind == Problem::Kind::nothing>{};
    }
};

}  // namespace weft::detail::frozen
