#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/graph/group.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/plan/check_names.hpp>
#include <weft/plan/diagnose.hpp>
#include <weft/plan/pipeline.hpp>
#include <weft/runtime/variable_store.hpp>

namespace weft::detail {

/// The variables that some roots reach, and their places in a Session's memory.
template <class Roots>
struct Layout {
    using Variables = VariablesOf<Roots, Initializers::follow>;

    static constexpr std::size_t count = Variables::rows.count;

    /// The spare cache line keeps a weight and its optimizer's moments, which one loop walks
    /// together, from falling into the same cache sets.
    static constexpr Index room_for(const Record* variable) noexcept {
        const Index room = round_up(variable->value->static_bytes, alignment);
        return room % 1024 == 0 ? room + Index{alignment} : room;
    }

    static constexpr bool starts_as_zeros(const Record* variable) noexcept {
        return variable->input_count > 0 && variable->inputs[0]->uniform.known &&
               variable->inputs[0]->uniform.bits == 0;
    }

    static constexpr auto slots = [] {
        std::array<VariableSlot, count> all;
        Index offset = 0;
        for (std::size_t v = 0; v < count; ++v) {
            const Record* variable = Variables::record(v);
            all[v] = {variable->label, offset, variable->input_count > 0,
                      starts_as_zeros(variable) ? variable->value->static_bytes : 0};
            offset += room_for(variable);
        }
        return all;
    }();

    static constexpr Index bytes =
        count == 0 ? 0 : slots.back().offset + room_for(Variables::record(count - 1));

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

    static constexpr bool has_mistake = mistake_in(Variables::graph);

    static constexpr Problem problem = [] {
        Problem found = check_names(Variables::graph, 0);
        if (found.kind == Problem::Kind::nothing) found = InitialPlan::problem;
        if (found.kind == Problem::Kind::missing_feed)
            found.kind = Problem::Kind::fed_initial_value;
        for (int v = 0; v < InitialPlan::table.variables.size; ++v) {
            const VariableUse& use = InitialPlan::table.variables.at[v];
            if (use.is_read) return Problem{Problem::Kind::unassigned_initial_value, use.node->id};
        }
        return found;
    }();
};

/// Which of a Session's variables a plan uses.
template <class TheLayout, class Plan>
struct Binding {
    static constexpr const auto& used = Plan::table.variables;

    struct Matched {
        std::array<VariableAccess, used.size> accesses;
        Hash stranger = 0;  ///< A variable that the Session does not have,
        Hash namesake = 0;  ///< and the Session's variable of that name, if any.
    };

    static constexpr Matched matched = [] {
        Matched result;
        HashMap slots;
        for (int slot = 0; slot < used.size; ++slot)
            slots.set(hash_of(used.at[slot].node->label), slot);

        Scratch<bool> found(used.size, false);
        std::size_t next = 0;
        for (std::size_t v = 0; v < TheLayout::count; ++v) {
            const Record* owned = TheLayout::Variables::record(v);
            const int slot = slots.find(hash_of(owned->label));
            if (slot == none) continue;
            const VariableUse& use = used.at[slot];
            if (use.node->id != owned->id) return Matched{{}, use.node->id, owned->id};
            found.at[slot] = true;
            result.accesses[next++] = {v, slot, use.is_read, use.after != none};
        }
        for (int slot = 0; slot < used.size; ++slot) {
            if (!found.at[slot]) result.stranger = used.at[slot].node->id;
        }
        return result;
    }();

    /// In the order of the Session's variables, which is the order of locking.
    static constexpr auto accesses = matched.accesses;

    template <Name Variable>
    static constexpr auto refuse_stranger() noexcept {
        static_assert(never<decltype(Variable)>,
                      "weft: this Session does not own this variable; add it, or a node that uses "
                      "it, to the Session's roots");
    }

    static constexpr auto check() noexcept {
        if constexpr (matched.namesake != 0) {
            diagnose<Problem::Kind::name_declared_twice, matched.namesake, matched.stranger>();
        } else if constexpr (matched.stranger != 0) {
            refuse_stranger<title_of<matched.stranger>>();
        }
        return std::bool_constant<matched.stranger == 0>{};
    }
};

}  // namespace weft::detail
