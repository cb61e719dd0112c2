#pragma once

// One call's steps with the plan's type erased, and the judgement of how to share them out.

#include <algorithm>
#include <cstddef>
#include <span>

#include <weft/core/status.hpp>
#include <weft/kernels/cost.hpp>
#include <weft/kernels/float_mode.hpp>
#include <weft/kernels/part.hpp>
#include <weft/plan/precedence.hpp>

namespace weft::detail {

using kernels::Cycles;

/// The most threads that a call may have at work.
struct ThreadLimits {
    int threads = 1;
    int inter_op = 1;  ///< Steps at once.
    int intra_op = 1;  ///< Threads in one step.

    /// The same caps, with `count` threads at most.
    constexpr ThreadLimits within(int count) const noexcept {
        const int most = std::min({threads, count, inter_op * intra_op});
        return {most, std::min(inter_op, most), std::min(intra_op, most)};
    }
};

/// What a step of some kind costs at a call's sizes.
struct StepCost {
    Cycles cycles = 0;
    bool is_divisible = false;
};

struct ParallelWork {
    std::span<const Precedence> steps;
    const int* followers = nullptr;
    const int* kinds = nullptr;       ///< Of each step.
    const StepCost* costs = nullptr;  ///< Of each kind.

    const void* frame = nullptr;
    Status (*run_step)(const void* frame, int step, void* scratch,
                       kernels::Part part) noexcept = nullptr;
    Index scratch_bytes = 0;

    int begin = 0;  ///< The steps to run now. Those before them have run.
    int end = step_count();

    ParallelWork between(int first, int past_last) const noexcept {
        ParallelWork some = *this;
        some.begin = first;
        some.end = past_last;
        return some;
    }

    /// Runs them in order on the calling thread.
    Status run_alone(void* scratch) const noexcept {
        const kernels::FlushDenormals mode;
        for (int step = begin; step < end; ++step) {
            Status status = run_step(frame, step, scratch, {});
            status.step = step;
            if (!status.ok()) return status;
        }
        return {};
    }

    int step_count() const noexcept { return static_cast<int>(steps.size()); }
    const Precedence& order(int step) const noexcept {
        return steps[static_cast<std::size_t>(step)];
    }
    const StepCost& cost(int step) const noexcept { return costs[kinds[step]]; }

    Cycles cycles() const noexcept {
        Cycles total = 0;
        for (int step = begin; step < end; ++step) total += cost(step).cycles;
        return total;
    }

    std::span<const int> followers_of(int step) const noexcept {
        return {followers + order(step).first_follower, followers + order(step).end_follower};
    }
};

/// What threads must save for a call to use them, which covers waking one.
inline constexpr Cycles least_saving = 50'000;

/// Handing out a step and taking it back, under a lock that other cores use.
inline constexpr Cycles handover_cost = 500;

/// Whether threads could save enough, were the steps to share out perfectly.
constexpr bool may_repay_threads(Cycles total, int step_count) noexcept {
    return total >= 2 * (least_saving + step_count * handover_cost);
}

/// The number of parts in which a step runs.
constexpr int count_parts(const StepCost& cost, const ThreadLimits& limits) noexcept {
    if (!cost.is_divisible) return 1;
    const Cycles most = cost.cycles / kernels::least_part;
    // Spare parts even out threads that come late or run slowly, but each repeats some packing.
    // Under a cap there are none, since the number of parts is what keeps the cap.
    const bool has_spares = limits.intra_op == limits.threads && most >= 32 * limits.threads;
    return has_spares ? 2 * limits.threads
                      : static_cast<int>(std::clamp<Cycles>(most, 1, limits.intra_op));
}

/// Whether threads save enough. A call lasts at least as long as its longest chain of steps, and as
/// each thread's share of them all. `starts` is working memory, a number for each step.
inline bool repays_threads(const ParallelWork& work, const ThreadLimits& limits,
                           Cycles* starts) noexcept {
    std::fill_n(starts, work.step_count(), 0);
    Cycles total = 0;
    Cycles lengths = 0;
    Cycles longest_chain = 0;
    Cycles gates_open = 0;
    for (int step = work.begin; step < work.end; ++step) {
        const StepCost& cost = work.cost(step);
        const int parts = std::min(count_parts(cost, limits), limits.threads);
        const Cycles length = parts == 1 ? cost.cycles : cost.cycles / parts;
        const Precedence& order = work.order(step);
        const Cycles end = std::max(starts[step], order.is_gated ? gates_open : 0) + length;
        for (const int follower : work.followers_of(step))
            starts[follower] = std::max(starts[follower], end);
        if (order.is_gate) gates_open = std::max(gates_open, end);
        longest_chain = std::max(longest_chain, end);
        lengths += length;
        total += cost.cycles;
    }
    const Cycles shared =
        std::max({longest_chain, total / limits.threads, lengths / limits.inter_op});
    return total - shared >= least_saving + (work.end - work.begin) * handover_cost;
}

}  // namespace weft::detail
