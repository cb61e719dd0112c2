#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <weft/graph/group.hpp>
#include <weft/graph/queue_ops.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/plan/check_names.hpp>
#include <weft/plan/pipeline.hpp>
#include <weft/runtime/op_objects.hpp>
#include <weft/runtime/variable_store.hpp>

namespace weft::detail {

struct RunnerSpec {
    std::size_t queue = 0;
    int threads = 0;
};

/// What some roots reach that a Session must own.
template <class Roots, bool AllNodes>
struct Layout {
    using Variables = VariablesOf<Roots, Initializers::follow>;
    using SizeNames = SizeNamesOf<Variables>;
    using Queues = NodesWith<Role::queue, Roots, Initializers::follow>;
    using Sections = NodesWith<Role::section, Roots, Initializers::follow>;
    using Runners = NodesWith<Role::runner, Roots, Initializers::follow>;
    using States = NodesWith<Role::state, Roots, Initializers::follow>;
    using Callables = NodesWith<Role::callable, Roots, Initializers::follow>;

    static constexpr std::size_t count = Variables::count;

    static constexpr bool starts_as_zeros(const Record* variable) noexcept {
        return variable->input_count > 0 && variable->inputs[0]->uniform.known &&
               variable->inputs[0]->uniform.bits == 0;
    }

    /// A named size counts as 0 here.
    static constexpr auto slots = [] {
        std::array<VariableSlot, count> all;
        for (std::size_t v = 0; v < count; ++v) {
            const Record* variable = Variables::record(v);
            all[v] = {variable->label, SettledSizes<>{}.of(*variable->value->dims),
                      variable->value->static_bytes, variable->input_count > 0,
                      starts_as_zeros(variable)};
        }
        return all;
    }();

    static constexpr auto write_all = [] {
        std::array<VariableAccess, count> all;
        for (std::size_t v = 0; v < count; ++v) all[v] = {.variable = v, .writes = true};
        return all;
    }();

    static constexpr auto computed = [] {
        Selection<count> found;
        for (std::size_t v = 0; v < count; ++v) {
            if (!starts_as_zeros(Variables::record(v))) found.add(v);
        }
        return found;
    }();

    /// One node for them all keeps the plan's name, and so its symbols, short.
    template <std::size_t... V>
    static auto group_computed(std::index_sequence<V...>)
        -> GroupOf<List<NodeOf<Variables::record(computed.at[V])->id>...>>;

    /// Writes the other initial values, each after those that it is computed from.
    using InitialPlan =
        Planned<Ids<decltype(group_computed(std::make_index_sequence<computed.count>{}))::id>,
                Ids<>, Initializers::follow>;

    static constexpr bool is_poisoned = contains_poison(Variables::graph);

    static constexpr Problem problem = [] {
        const Problem names = check_names(Variables::graph);
        return names.kind == Problem::Kind::nothing
                   ? initial_value_problem<InitialPlan, SizeNames>()
                   : names;
    }();

    static constexpr bool is_sound =
        AllNodes && !is_poisoned && problem.kind == Problem::Kind::nothing;

    static constexpr auto queues = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<const QueueSpec*, sizeof...(I)>{&OpOf<Queues::record(I)->id>::spec...};
    }(std::make_index_sequence<Queues::count>{});

    static constexpr auto sections = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<std::string_view, sizeof...(I)>{Sections::record(I)->label...};
    }(std::make_index_sequence<Sections::count>{});

    static constexpr auto runners = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<RunnerSpec, sizeof...(I)>{
            RunnerSpec{Queues::position(Runners::record(I)->subject()->id),
                       OpOf<Runners::record(I)->id>::threads}...};
    }(std::make_index_sequence<Runners::count>{});

    static constexpr auto states = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<StateSpec, sizeof...(I)>{StateSpec{
            States::record(I)->label, &make_state<typename OpOf<States::record(I)->id>::State>}...};
    }(std::make_index_sequence<States::count>{});

    static constexpr auto callables = []<std::size_t... I>(std::index_sequence<I...>) {
        return std::array<std::string_view, sizeof...(I)>{Callables::record(I)->label...};
    }(std::make_index_sequence<Callables::count>{});
};

}  // namespace weft::detail
