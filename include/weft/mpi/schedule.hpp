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
        Bounded<CollectiveStep, table.steps.size + 1> steps;
        Bounded<std::size_t, table.variables.size + 1> replicas;
        Hash signature = 0;
        bool may_diverge = false;
    };

    static constexpr const Row& source_of(int edge) noexcept {
        return table.rows.at[table.edges.at[edge].row];
    }

    static constexpr bool uses_link(const Row& row) noexcept {
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            if (table.edges.at[e].use == Use::value &&
                table.rows.at[source_of(e).holder].node->id == LinkNode::id)
                return true;
        }
        return false;
    }

    static constexpr Found found = [] {
        Found all;
        Scratch<bool> is_replica(table.variables.size, false);
        for (int step = 0; step < table.steps.size; ++step) {
            const Row& row = table.rows.at[table.steps.at[step].row];
            if (!uses_link(row)) continue;
            if (row.role == Role::join) {
                for (int e = row.first_edge; row.node->op == AllSent::name && e < row.end_edge;
                     ++e) {
                    if (source_of(e).role == Role::variable)
                        is_replica.at[source_of(e).slot] = true;
                }
                continue;
            }
            all.steps.push({step, row.node->id});
            all.signature = mix(all.signature, row.node->id);
            all.may_diverge = all.may_diverge || !row.node->op.starts_with(LinkedOp::prefix) ||
                              table.edges.at[row.end_edge - 1].guard != Guard::absent;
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
