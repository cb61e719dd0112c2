#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/plan/diagnose.hpp>
#include <weft/runtime/object_binding.hpp>
#include <weft/runtime/variable_store.hpp>

// Matches what a call uses with what its Session owns.

namespace weft::detail {

template <Name Resource, Role Kind>
constexpr auto refuse_unowned() noexcept {
    static_assert(detail::holds<(Kind != Role::variable), Resource>,
                  "weft: this Session does not own this variable; add it, or a node that uses it, "
                  "to the Session's roots");
    static_assert(detail::holds<(!is_object(Kind)), Resource>,
                  "weft: this Session does not own this stateful op or host op; add it, or a node "
                  "that uses it, to the Session's roots");
    static_assert(detail::holds<(Kind == Role::variable || is_object(Kind)), Resource>,
                  "weft: this Session does not own this queue, runner or critical section; add it "
                  "to the Session's roots");
}

/// Reports a resource that the Session lacks, or has declared otherwise. The result's type says
/// whether the Session owns it.
template <class TheLayout, Hash Resource>
constexpr auto check_owned() noexcept {
    constexpr const Record& wanted = DefinitionOf<Resource>::record;
    constexpr Hash same_name = [] {
        constexpr const auto& graph = TheLayout::Variables::graph;
        for (int instr = 0; instr < graph.size; ++instr) {
            const Record* node = graph.entries[instr].node;
            if (node->id == Resource || (!wanted.label.empty() && node->label == wanted.label))
                return node->id;
        }
        return Hash{0};
    }();
    if constexpr (same_name == Resource || is_poisoned<NodeOf<Resource>> || !TheLayout::is_sound) {
    } else if constexpr (same_name != 0) {
        diagnose<Problem::Kind::name_declared_twice, same_name, Resource>();
    } else {
        refuse_unowned<title_of<Resource>, wanted.role>();
    }
    return std::bool_constant<same_name == Resource>{};
}

/// Which of a Session's variables and states a plan uses.
template <class TheLayout, class Plan>
struct Binding {
    static constexpr const auto& used = Plan::table.variables;

    struct Matched {
        std::array<VariableAccess, used.size> accesses;
        Hash stranger = 0;  ///< A variable or an object that the Session does not have.
    };

    static constexpr Matched matched = [] {
        Matched result;
        HashMap slots;
        for (int slot = 0; slot < used.size; ++slot)
            slots.set(hash_of(used.at[slot].node->label), slot);

        ConstexprVector<bool> found(used.size, false);
        std::size_t next = 0;
        for (std::size_t v = 0; v < TheLayout::count; ++v) {
            const Record* owned = TheLayout::Variables::record(v);
            const int slot = slots.find(hash_of(owned->label));
            if (slot == none) continue;
            const VariableUse& use = used.at[slot];
            if (use.node->id != owned->id) return Matched{{}, use.node->id};
            found.at[slot] = true;
            result.accesses[next++] = {v, slot, use.is_read, use.after != none};
        }
        for (int slot = 0; slot < used.size; ++slot) {
            if (!found.at[slot]) result.stranger = used.at[slot].node->id;
        }
        for (int index = 0; Plan::table.object_count > 0 && index < Plan::table.instructions.size;
             ++index) {
            const Instruction& instr = Plan::table.instructions.at[index];
            if (instr.place == Place::object &&
                !reaches(TheLayout::Variables::graph, instr.node->id))
                result.stranger = instr.node->id;
        }
        return result;
    }();

    /// In the order of the Session's variables, which is the order of locking.
    static constexpr auto accesses = matched.accesses;
    static constexpr VariableAccesses static_accesses{accesses};

    static constexpr const auto& states = objects_used<typename TheLayout::States, Plan>;

    static constexpr bool only_reads = [] {
        for (const VariableAccess& access : accesses) {
            if (access.writes) return false;
        }
        return !accesses.empty();
    }();

    /// Fewer locks are as quickly taken again.
    static constexpr std::size_t least_retained = 4;

    /// Locks the variables in the way that suits the plan.
    static auto lock(VariableStore& store, const WaitLimits& limits) {
        if constexpr (only_reads) {
            return VariableStore::ReadLocks<>(store, static_accesses, limits);
        } else if constexpr (accesses.size() >= least_retained) {
            static constexpr KeyedAccesses keyed{accesses};
            return VariableStore::RetainingLocks<>(store, keyed, limits);
        } else {
            return VariableStore::Locks(store, accesses, limits);
        }
    }

    static constexpr auto check() noexcept {
        if constexpr (matched.stranger == 0) {
            return std::true_type{};
        } else {
            return check_owned<TheLayout, matched.stranger>();
        }
    }
};

/// The same for a call with stages.
template <class TheLayout, class Stages>
constexpr auto check_ownership() noexcept {
    constexpr Hash stranger = [] {
        HashMap owned;
        for (int instr = 0; instr < TheLayout::Variables::graph.size; ++instr)
            owned.set(TheLayout::Variables::graph.entries[instr].node->id, instr);
        for (int instr = 0; instr < Stages::graph.size; ++instr) {
            const Role role = Stages::graph.role(instr);
            const Hash id = Stages::graph.entries[instr].node->id;
            const bool is_state = role == Role::variable || role == Role::queue ||
                                  role == Role::section || is_object(role);
            if (is_state && owned.find(id) == none) return id;
        }
        return Hash{0};
    }();
    if constexpr (stranger == 0) {
        return std::true_type{};
    } else {
        return check_owned<TheLayout, stranger>();
    }
}

}  // namespace weft::detail
