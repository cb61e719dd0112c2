#pragma once

#include <cstddef>
#include <optional>

#include <weft/graph/arguments.hpp>
#include <weft/plan/diagnose.hpp>
#include <weft/plan/pipeline.hpp>

namespace weft {

/// What the scheduler decided for one call, for `static_assert` to ask about. A step is one loop
/// or kernel; steps are numbered in the order in which one thread runs them.
template <class Planned, class Whole = Planned>
class Plan {
public:
    /// How many loops and kernels the call runs.
    [[nodiscard]] static constexpr std::size_t step_count() noexcept { return table.steps.size; }

    /// The step that computes `node`. There is none if it is an input, or was pruned or folded.
    [[nodiscard]] static constexpr std::optional<std::size_t> step_of(AnyNode auto node) noexcept {
        int instr = index_of(node);
        if (instr == detail::none) return std::nullopt;
        for (int position = 0; position < table.steps.size; ++position) {
            if (table.steps.at[position].instr == table.instructions.at[instr].step)
                return position;
        }
        return std::nullopt;
    }

    /// Whether some step computes `node`.
    [[nodiscard]] static constexpr bool computes(AnyNode auto node) noexcept {
        return step_of(node).has_value();
    }

    /// Whether one step computes all of these nodes.
    [[nodiscard]] static constexpr bool fuses(AnyNode auto first, AnyNode auto... rest) noexcept {
        return computes(first) && ((step_of(rest) == step_of(first)) && ...);
    }

    /// Whether `node` is computed and written to memory, and does not just pass through registers.
    [[nodiscard]] static constexpr bool stores(AnyNode auto node) noexcept {
        return computes(node) && table.instructions.at[index_of(node)].is_stored;
    }

    /// Whether `node` is a `dynamic_slice` that copies nothing.
    [[nodiscard]] static constexpr bool is_view(AnyNode auto node) noexcept {
        return computes(node) && table.instructions.at[index_of(node)].is_view;
    }

    /// Whether `step` uses a value of `earlier`, or overwrites a variable that it reads.
    [[nodiscard]] static constexpr bool depends_on(std::size_t step, std::size_t earlier) noexcept {
        const detail::Step& later = table.steps.at[step];
        for (int need = later.first_need; need < later.end_need; ++need) {
            if (static_cast<std::size_t>(table.needs.at[need]) == earlier) return true;
        }
        return false;
    }

    /// Whether the call uses the value that `variable` had before it.
    [[nodiscard]] static constexpr bool reads(AnyNode auto variable) noexcept {
        return use_of(variable).is_read;
    }

    /// Whether the call gives `variable` a new value.
    [[nodiscard]] static constexpr bool writes(AnyNode auto variable) noexcept {
        return use_of(variable).after != detail::none;
    }

    /// Whether the new value goes straight into `variable`, with no copy.
    [[nodiscard]] static constexpr bool writes_in_place(AnyNode auto variable) noexcept {
        return writes(variable) && !use_of(variable).is_staged;
    }

    /// How many buffers the intermediate values share.
    [[nodiscard]] static constexpr std::size_t buffer_count() noexcept {
        return table.buffers.size;
    }

private:
    static constexpr const auto& table = Planned::table;

    template <class A>
    static constexpr int index_of(A) noexcept {
        for (int index = 0; index < table.first_fetch; ++index) {
            if (table.instructions.at[index].node->id == A::id) return index;
        }
        return detail::none;
    }

    template <class A>
    static constexpr detail::VariableUse use_of(A) noexcept {
        for (int v = 0; v < table.variables.size; ++v) {
            if (table.variables.at[v].node->id == A::id) return table.variables.at[v];
        }
        return {};
    }
};

/// The plan of `run(arguments...)`, as a constant. Feeds are optional here. If queues split the
/// call into several atomic steps, this is the plan of the last.
template <class... Arguments>
constexpr auto plan_of(const Arguments&...) noexcept {
    using Call = detail::Arguments<Arguments...>;
    using Plans = detail::PlansOf<typename Call::Roots, typename Call::Fed>;
    constexpr detail::Problem problem = Plans::problem;
    if constexpr (problem.kind < detail::Problem::Kind::missing_feed) {
        detail::diagnose<problem.kind, problem.node, problem.other>();
    }
    Call::check();
    if constexpr (detail::is_staged<typename Call::Roots, typename Call::Fed>) {
        return Plan<typename Plans::FinalPlan, Plans>{};
    } else {
        return Plan<Plans>{};
    }
}

}  // namespace weft
