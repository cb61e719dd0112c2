#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/frozen/arena.hpp>
#include <weft/frozen/scalarize.hpp>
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

/// Where a variable of a call's plan is kept.
enum class Storage : std::uint8_t {
    state,       ///< In the model's memory, with its start among the prepared values.
    zero_state,  ///< The same, but it starts from zeros, of which no copy is kept.
    prepared,
    matrix,  ///< A narrow one, by itself.
};

template <Hash Variable>
concept NarrowMatrix = requires { OpOf<Variable>::original; };

constexpr Storage storage_of(const VariableUse& use, bool is_narrow) noexcept {
    if (use.after == none) return is_narrow ? Storage::matrix : Storage::prepared;
    const Record& node = *use.node;
    const bool starts_from_zeros = !node.is_saved && node.input_count > 0 &&
                                   node.inputs[0]->uniform.known &&
                                   node.inputs[0]->uniform.bits == 0;
    return starts_from_zeros ? Storage::zero_state : Storage::state;
}

/// What calls read. It never changes once made.
struct Weights {
    Block values;  ///< The prepared ones.
    std::vector<std::shared_ptr<const void>> matrices;
    std::uint64_t seed = 0;
    std::vector<Index> sizes;  ///< Of each name in the variables' shapes.
};

/// For the forms of a model that keep no sizes beside their weights.
template <class Variables>
constexpr auto require_static_variables() noexcept {
    static_assert(detail::holds<SizeNamesOf<Variables>::names.empty()>,
                  "weft: here a variable's sizes are static; declare the model with numbers, and "
                  "load the same checkpoint");
}

template <class Roots, class TheLimits, class Format = void>
struct Model {
    /// A narrow matrix can only be read by its own products.
    using Rewritten = Scalarized<Roots, TheLimits, std::is_void_v<Format>>;
    using Nodes = Split<Rewritten, TheLimits, Format>;
    using Inputs = NodesWith<Role::placeholder, Rewritten, Initializers::skip>;
    using SizeNames = SizeNamesOf<VariablesOf<Rewritten>>;
    using SizeLimits = TheLimits;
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

    /// The state comes first in a model's memory, and its start in the prepared values.
    struct Places {
        std::array<Storage, std::size_t{variable_count}> storage{};
        Offsets<std::size_t{variable_count}> offsets{};     ///< For a matrix, its number.
        Selection<std::size_t{variable_count}> prepared{};  ///< With the starts.
        Selection<std::size_t{variable_count}> matrices{};
        Index start_bytes = 0;
        Index state_bytes = 0;
        Index prepared_bytes = 0;
    };

    static constexpr Places places = []<std::size_t... V>(std::index_sequence<V...>) {
        Places all{
            .storage = {storage_of(variables.at[V], NarrowMatrix<variables.at[V].node->id>)...}};
        const auto lay_out = [&](Storage storage, Index first) {
            all.offsets.end = first;
            for (int v = 0; v < variable_count; ++v) {
                if (all.storage[static_cast<std::size_t>(v)] == storage)
                    all.offsets.template add<TheLimits>(v, *variables.at[v].node->value);
            }
            return all.offsets.end;
        };
        all.start_bytes = lay_out(Storage::state, 0);
        all.state_bytes = lay_out(Storage::zero_state, all.start_bytes);
        all.prepared_bytes = lay_out(Storage::prepared, all.start_bytes);
        for (std::size_t v = 0; v != sizeof...(V); ++v) {
            if (all.storage[v] == Storage::matrix) {
                all.offsets.at[v] = static_cast<Index>(all.matrices.count);
                all.matrices.add(v);
            } else if (all.storage[v] != Storage::zero_state) {
                all.prepared.add(v);
            }
        }
        return all;
    }(std::make_index_sequence<variable_count>{});

    template <std::size_t... I>
    static auto plan_preparation(std::index_sequence<I...>)
        -> Planned<Ids<source_of<variables.at[places.prepared.at[I]].node->id>...>>;

    /// Its results are the prepared values, and its variables are those of the user's graph.
    struct Preparation
        : decltype(plan_preparation(std::make_index_sequence<places.prepared.count>{})){};

    /// These take `Weights`, or a view of some.
    static void restart(std::byte* state, const auto& weights) noexcept {
        std::copy_n(weights.values.data(), places.start_bytes, state);
        std::fill(state + places.start_bytes, state + places.state_bytes, std::byte{0});
    }

    static void bind_variables(Frame<Plan>& frame, std::byte* state, const auto& weights) noexcept {
        const std::byte* const prepared = weights.values.data();
        int slot = 0;
        for (const Storage storage : places.storage) {
            const Index offset = places.offsets[slot];
            const void* address = nullptr;
            if constexpr (places.matrices.count > 0) {
                if (storage == Storage::matrix)
                    address = weights.matrices[static_cast<std::size_t>(offset)].get();
            }
            if (storage != Storage::matrix)
                address = (storage == Storage::prepared ? prepared : state) + offset;
            frame.template bind<Place::variable>(slot++, address);
        }
    }

    /// Whether an input or a variable has a size of that name.
    static constexpr bool has_size(std::string_view name) noexcept {
        if (SettledSizes<SizeNames>::position(name) != none) return true;
        for (std::size_t i = 0; i != Inputs::count; ++i) {
            const Dims& dims = *Inputs::record(i)->value->dims;
            for (int axis = 0; axis < dims.rank; ++axis) {
                if (dims[axis].formula() == name) return true;
            }
        }
        return false;
    }

    using Workspace = Arena<Plan, TheLimits>;

    /// Room for a copy of each input, after the state and the workspace.
    static constexpr auto staging = [] {
        Offsets<Inputs::count> all{.end = places.state_bytes + Workspace::bytes};
        for (int i = 0; i < Plan::table.fed_count; ++i)
            all.template add<TheLimits>(i, *Plan::table.instructions.at[i].node->value);
        return all;
    }();

    static constexpr Index memory_bytes = staging.end;

    static constexpr auto check() noexcept {
        constexpr Problem problem = Plan::template problem_with<SizeNames>;
        constexpr bool has_room = std::ranges::all_of(
            SizeNames::names, [](std::string_view name) { return TheLimits::of(name) > 1; });
        static_assert(detail::holds<has_room>,
                      "weft: a frozen model needs a limit above 1 for each named size of its "
                      "variables; add weft::limit<\"name\", most> to the fetches");
        diagnose<has_room ? problem.kind : Problem::Kind::nothing, problem.node,
                 has_room ? problem.other : 0>();
        return std::bool_constant<has_room && problem.kind == Problem::Kind::nothing>{};
    }
};

}  // namespace weft::detail::frozen
