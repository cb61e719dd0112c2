#pragma once

#include <weft/core/status.hpp>
#include <weft/exec/step.hpp>

namespace weft::detail {

/// A step of a branch. Its `Count` conditions are at its ports from `First` on, and each must equal
/// its bit of `Wanted`. They are tested in order, since a later one may not have been computed.
template <class Unguarded, int First, int Count, unsigned Wanted>
struct GuardedStep : Unguarded {
    static Status run(const auto& frame, const int* ports, void* scratch, auto share) noexcept {
        for (int i = 0; i < Count; ++i) {
            const bool wanted = ((Wanted >> i) & 1U) != 0;
            if (*static_cast<const bool*>(frame.address(ports[First + i])) != wanted) return {};
        }
        return Unguarded::run(frame, ports, scratch, share);
    }
};

template <class Plan, int LastRow>
constexpr auto step_ending_at() noexcept {
    constexpr const Row& row = Plan::table.rows.at[LastRow];
    if constexpr (row.end_edge > row.first_edge &&
                  Plan::table.edges.at[row.end_edge > 0 ? row.end_edge - 1 : 0].guard !=
                      Guard::absent) {
        constexpr const Recipe& recipe = recipe_of<Plan, LastRow>;
        return GuardedStep<StepEndingAt<Plan, LastRow>, recipe.ports.size - recipe.guard_count,
                           recipe.guard_count, recipe.guard_values>{};
    } else {
        return StepEndingAt<Plan, LastRow>{};
    }
}

}  // namespace weft::detail
