#pragma once

#include <chrono>

#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd/float_mode.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/frame.hpp>
#include <weft/plan/precedence.hpp>

// One call's steps, with the plan's type erased.

namespace weft::detail {

using kernels::Cycles;

/// A `run_step`.
using StepFunction = bool (*)(const FrameView&, const int* ports, void* scratch, kernels::Part,
                              Status& failure) noexcept;

struct StepCall {
    StepFunction run = nullptr;
    const int* ports = nullptr;
};

/// Some consecutive steps of a plan.
struct StepRange {
    int begin = 0;
    int end = 0;

    [[nodiscard]] constexpr int size() const noexcept { return end - begin; }
    [[nodiscard]] constexpr bool contains(int step) const noexcept {
        return step >= begin && step < end;
    }
};

struct CostModel {
    Cycles (*cycles)(const Index* sizes, const int* ports) noexcept = nullptr;
    bool is_divisible = false;
};

/// The dependencies and the costs of a plan's steps.
struct TaskGraph {
    const Precedence* order = nullptr;  ///< Of each step.
    const int* followers = nullptr;
    const int* kinds = nullptr;        ///< Of each step.
    const CostModel* costs = nullptr;  ///< Of each kind.
    Index scratch_bytes = 0;           ///< For each thread.
};

struct Execution;

/// Threads that may share a call's steps.
class StepPool {
public:
    /// Gives what `execution.run_serially(steps)` would. Blocks until they have run. Thread-safe.
    virtual Status run(const Execution& execution, StepRange steps) noexcept = 0;

protected:
    ~StepPool() = default;
};

/// Runs a call's steps, some on a device and the others through `execution.run_on_host`.
class Offload {
public:
    /// Successive calls take successive steps. The last step also commits the staged values.
    virtual Status run(const Execution& execution, StepRange steps) noexcept = 0;

protected:
    ~Offload() = default;
};

/// Is called in place of each step, as a profiler needs.
class StepObserver {
public:
    /// Must return `execution.call(step, scratch, part, failure)`. Any thread may call it.
    virtual bool observe(const Execution& execution, int step, void* scratch, kernels::Part part,
                         Status& failure) const noexcept = 0;

    /// Hears of a step that has just ended on a device.
    virtual void record(int step, std::chrono::steady_clock::time_point start) const noexcept = 0;

protected:
    ~StepObserver() = default;
};

/// One run of a plan. Nothing here locks or allocates, but a pool may.
struct Execution {
    const StepCall* calls = nullptr;
    int step_count = 0;
    bool does_float_maths = true;
    FrameView frame{};
    void* scratch = nullptr;  ///< The calling thread's.

    const TaskGraph* tasks = nullptr;  ///< Only a pool and `cycles` need it.
    StepPool* pool = nullptr;
    Offload* offload = nullptr;
    const StepObserver* observer = nullptr;

    /// Runs some steps. All earlier ones must have run. A failure names its step.
    Status run(StepRange steps) const noexcept {
        return offload != nullptr ? offload->run(*this, steps) : run_on_host(steps);
    }

    /// The same for a step that must stay on the calling thread.
    Status run_here(int step) const noexcept {
        Execution alone = *this;
        alone.pool = nullptr;
        return alone.run({step, step + 1});
    }

    /// The steps' operands must be in the host's memory.
    Status run_on_host(StepRange steps) const noexcept {
        return pool != nullptr && steps.size() > 0 ? pool->run(*this, steps) : run_serially(steps);
    }

    /// The same, in order and on the calling thread.
    [[gnu::noinline]] Status run_serially(StepRange steps) const noexcept {
        const kernels::FlushDenormals mode(does_float_maths);
        Status status;
        int step = steps.begin;
        while (step < steps.end && run_part(step, scratch, {}, status)) ++step;
        if (step < steps.end) status.step = step;
        return status;
    }

    bool run_part(int step, void* memory, kernels::Part part, Status& failure) const noexcept {
        return observer == nullptr ? call(step, memory, part, failure)
                                   : observer->observe(*this, step, memory, part, failure);
    }

    bool call(int step, void* memory, kernels::Part part, Status& failure) const noexcept {
        return calls[step].run(frame, calls[step].ports, memory, part, failure);
    }

    [[nodiscard]] const CostModel& cost_model(int step) const noexcept {
        return tasks->costs[tasks->kinds[step]];
    }

    [[nodiscard]] Cycles cycles(int step) const noexcept {
        return cost_model(step).cycles(frame.sizes, calls[step].ports);
    }

    [[nodiscard]] Cycles total_cycles() const noexcept {
        Cycles total = 0;
        for (int step = 0; step < step_count; ++step) total += cycles(step);
        return total;
    }
};

}  // namespace weft::detail
