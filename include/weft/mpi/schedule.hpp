#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include <weft/mpi/exchange.hpp>
#include <weft/runtime/binding.hpp>

// What a plan does with the other ranks, as plain constants.

namespace weft::detail::mpi {

/// A step that uses the link.
struct CollectiveStep {
    int step = 0;
    Hash node = 0;
};

struct Schedule {
    std::span<const CollectiveStep> steps{};
    std::span<const std::size_t> replicas{};  ///< The Session's variables that must start equal.
    Hash signature = 0;                       ///< Equal for equal collectives in equal order.
    bool may_diverge = false;                 ///< Some collective is in a branch or a loop.
};

template <class TheLayout, class Plan>
class ScheduleOf {
    static constexpr const auto& table = Plan::table;

    struct Found {
        StaticVector<CollectiveStep, table.steps.size + 1> steps;
        StaticVector<std::size_t, table.variables.size + 1> replicas;
        Hash signature = 0;
        bool may_diverge = false;
    };

    static constexpr const Instruction& source_of(int edge) noexcept {
        return table.instructions.at[table.edges.at[edge].instr];
    }

    static constexpr bool uses_link(const Instruction& instr) noexcept {
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            if (table.edges.at[e].use == Use::value &&
                table.instructions.at[source_of(e).holder].node->id == LinkNode::id)
                return true;
        }
        return false;
    }

    static constexpr Found found = [] {
        Found all;
        ConstexprVector<bool> is_replica(table.variables.size, false);
        for (int step = 0; step < table.steps.size; ++step) {
            const Instruction& instr = table.instructions.at[table.steps.at[step].instr];
            if (!uses_link(instr)) continue;
            if (instr.role == Role::join) {
                for (int e = instr.first_edge;
                     instr.node->op == AllSent::name && e < instr.end_edge; ++e) {
                    if (source_of(e).role == Role::variable)
                        is_replica.at[source_of(e).slot] = true;
                }
                continue;
            }
            all.steps.push({step, instr.node->id});
            all.signature = mix(all.signature, instr.node->id);
            all.may_diverge = all.may_diverge || !instr.node->op.starts_with(LinkedOp::prefix) ||
                              table.edges.at[instr.end_edge - 1].guard != Guard::absent;
        }
        for (const VariableAccess& access : Binding<TheLayout, Plan>::accesses) {
            if (is_replica.at[access.slot]) all.replicas.push(access.variable);
        }
        return all;
    }();

public:
    static constexpr Schedule value{
        {found.steps.at, static_cast<std::size_t>(found.steps.size)},
        {found.replicas.at, static_cast<std::size_t>(found.replicas.size)},
        mix(found.signature, found.may_diverge ? 1 : 0),
        found.may_diverge};
};

}  // namespace weft::detail::mpi
