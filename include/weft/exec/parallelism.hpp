#pragma once

#include <algorithm>

#include <weft/exec/execution.hpp>

// When threads are worth using, and into how many parts a step is cut. No answer changes a result.

namespace weft::detail {

/// The most threads that a call may have at work.
struct ThreadLimits {
    int threads = 1;
    int inter_op = 1;  ///< Steps at once.
    int intra_op = 1;  ///< Threads in one step.

    /// The same caps, with `count` threads at most.
    [[nodiscard]] constexpr ThreadLimits within(int count) const noexcept {
        const int most = std::min({threads, count, inter_op * intra_op});
        return {most, std::min(inter_op, most), std::min(intra_op, most)};
    }
};

/// What threads must save for a call to use them, which covers waking one.
inline constexpr Cycles least_saving = 50'000;

/// Handing out a step and taking it back, under a lock that other cores use.
inline constexpr Cycles handover_cost = 500;

/// Whether threads could save enough, if the steps shared out perfectly.
constexpr bool may_repay_threads(Cycles total, int step_count) noexcept {
    return total >= 2 * (least_saving + step_count * handover_cost);
}

/// The number of parts in which a step runs.
inline int count_parts(const Execution& execution, int step, const ThreadLimits& limits) noexcept {
    if (!execution.cost_model(step).is_divisible) return 1;
    const Cycles most = execution.cycles(step) / kernels::least_part;
    // Spare parts even out threads that come late or run slowly, but each repeats some packing.
    // Under a cap there are none, since the number of parts is what keeps the cap.
    const bool has_spares = limits.intra_op == limits.threads && most >= 32 * limits.threads;
    return has_spares ? 2 * limits.threads
                      : static_cast<int>(std::clamp<Cycles>(most, 1, limits.intra_op));
}

/// Whether threads save enough. A call lasts at least as long as its critical path, and as each
/// thread's share of all steps. `starts` is working memory, a number for each step of the plan.
inline bool repays_threads(const Execution& execution, StepRange steps, const ThreadLimits& limits,
                           Cycles* starts) noexcept {
    std::fill_n(starts, execution.step_count, 0);
    Cycles total = 0;
    Cycles lengths = 0;
    Cycles critical_path = 0;
    Cycles gates_open = 0;
    for (int step = steps.begin; step < steps.end; ++step) {
        const Cycles cycles = execution.cycles(step);
        const int parts = std::min(count_parts(execution, step, limits), limits.threads);
        const Cycles length = parts == 1 ? cycles : cycles / parts;
        const Precedence& order = execution.tasks->order[step];
        const Cycles end = std::max(starts[step], order.is_gated ? gates_open : 0) + length;
        for (int f = order.first_follower; f < order.end_follower; ++f) {
            Cycles& start = starts[execution.tasks->followers[f]];
            start = std::max(start, end);
        }
        if (order.is_gate) gates_open = std::max(gates_open, end);
        critical_path = std::max(critical_path, end);
        lengths += length;
        total += cycles;
    }
    const Cycles shared =
        std::max({critical_path, total / limits.threads, lengths / limits.inter_op});
    return total - shared >= least_saving + steps.size() * handover_cost;
}

}  // namespace weft::detail
