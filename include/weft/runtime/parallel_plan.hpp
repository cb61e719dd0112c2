#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <weft/exec/executor.hpp>
#include <weft/exec/program.hpp>
#include <weft/plan/precedence.hpp>
#include <weft/runtime/parallel_work.hpp>

namespace weft::detail {

/// A plan's static costs, scaled by a call's sizes. The work is per kind of step, and the compiler
/// folds all that is fixed.
template <class Plan, class Kinds = std::make_index_sequence<Program<Plan>::kinds.count>>
class PlanCost;

template <class Plan, std::size_t... Kind>
class PlanCost<Plan, std::index_sequence<Kind...>> {
    template <std::size_t K>
    using Code = typename Program<Plan>::template Code<K>;

public:
    static constexpr Cycles total([[maybe_unused]] const Frame<Plan>& frame) noexcept {
        const Cycles each[] = {
            0, Code<Kind>::cycles(frame) * Fixed<Program<Plan>::kinds.uses[Kind]>::value...};
        Cycles sum = 0;
        for (const Cycles cycles : each) sum += cycles;
        return sum;
    }

private:
    static constexpr bool is_enough_work(const Frame<Plan>& frame) noexcept {
        return may_repay_threads(total(frame), Program<Plan>::step_count);
    }

    /// Costs grow with sizes, so a call whose sizes are all below this is small.
    static constexpr Index least_large_size = [] {
        Index bound = 0;
        Frame<Plan> frame;
        for (Index size = 1; size <= 1024; size *= 2) {
            for (Index& each : frame.sizes) each = size;
            if (is_enough_work(frame)) break;
            bound = size + 1;
        }
        return bound;
    }();

public:
    using Table = std::array<StepCost, sizeof...(Kind)>;

    static constexpr bool is_always_small =
        std::min({true, Code<Kind>::is_static...}) && least_large_size > 0;

    /// A first test, which costs the smallest calls one comparison for each size.
    static bool is_large(const Frame<Plan>& frame) noexcept {
        Index largest = 0;
        for (const Index size : frame.sizes) largest = std::max(largest, size);
        return largest >= least_large_size && is_enough_work(frame);
    }

    static Table of_kinds([[maybe_unused]] const Frame<Plan>& frame) noexcept {
        return {StepCost{Code<Kind>::cycles(frame), is_divisible<Plan, Code<Kind>>}...};
    }
};

/// The tables through which any thread can run any step of a plan.
template <class Plan>
class ParallelPlan {
public:
    /// The result refers to both arguments.
    static ParallelWork work(const Frame<Plan>& frame,
                             const typename PlanCost<Plan>::Table& costs) noexcept {
        return {.steps = steps,
                .followers = followers.data(),
                .kinds = kinds.data(),
                .costs = costs.data(),
                .frame = &frame,
                .run_step = &run,
                .scratch_bytes = Executor<Plan>::scratch_bytes};
    }

private:
    using TheProgram = Program<Plan>;
    using Entry = Status (*)(const Frame<Plan>&, const int*, void*, kernels::Part) noexcept;

    static constexpr auto precedences = find_precedences(Plan::table);

    // Only these trimmed copies reach the binary.
    template <std::size_t Count, class T>
    static constexpr std::array<T, Count> first(const T* elements) noexcept {
        std::array<T, Count> copy{};
        std::copy_n(elements, Count, copy.begin());
        return copy;
    }
    static constexpr auto steps = first<TheProgram::step_count>(precedences.steps);
    static constexpr auto followers = first<precedences.followers.size>(precedences.followers.at);
    static constexpr auto kinds = TheProgram::kinds.of_step;

    template <std::size_t Kind>
    static Status enter(const Frame<Plan>& frame, const int* step_ports, void* scratch,
                        kernels::Part part) noexcept {
        return run_step<typename TheProgram::template Code<Kind>>(frame, step_ports, scratch, part);
    }

    static constexpr auto entries = []<std::size_t... Kind>(std::index_sequence<Kind...>) {
        return std::array<Entry, sizeof...(Kind)>{&enter<Kind>...};
    }(std::make_index_sequence<TheProgram::kinds.count>{});

    static constexpr auto ports = []<int... Batch>(std::integer_sequence<int, Batch...>) {
        const int* const batches[] = {StepBatch<Plan, Batch>::ports.data()...};
        const int* const offsets[] = {StepBatch<Plan, Batch>::summary.first_port...};
        std::array<const int*, TheProgram::step_count> all{};
        for (std::size_t step = 0; step < all.size(); ++step) {
            const std::size_t batch = step / steps_per_batch;
            all[step] = batches[batch] + offsets[batch][step % steps_per_batch];
        }
        return all;
    }(std::make_integer_sequence<int, TheProgram::batch_count>{});

    static Status run(const void* frame, int step, void* scratch, kernels::Part part) noexcept {
        const auto at = static_cast<std::size_t>(step);
        const Entry entry = entries[static_cast<std::size_t>(kinds[at])];
        return entry(*static_cast<const Frame<Plan>*>(frame), ports[at], scratch, part);
    }
};

}  // namespace weft::detail
