#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <utility>

#include <weft/core/status.hpp>
#include <weft/exec/execution.hpp>
#include <weft/exec/frame.hpp>
#include <weft/exec/parallelism.hpp>
#include <weft/exec/program.hpp>
#include <weft/exec/task_graph.hpp>

namespace weft::detail {

/// Lends a `StepPool`, or gives null. It is asked only by a call that is large enough to need one.
template <class Source>
concept PoolSource = requires(Source& source) {
    { source.has_threads() } -> std::same_as<bool>;
    { source.pool() } -> std::same_as<StepPool*>;
};

struct StraightLine {};

/// Runs a plan on a frame whose sizes and addresses are bound. `eval`, `Session`, `Frozen` and the
/// bodies of loops all use it.
template <class Plan>
class Executor {
    using TheProgram = Program<Plan>;

    static constexpr const auto& table = Plan::table;
    static constexpr int step_count = TheProgram::step_count;

    /// Costs grow with sizes, so a call whose sizes are all below this never repays threads.
    static constexpr Index least_large_size = [] {
        Index bound = 0;
        for (Index size = 1; size <= (TheProgram::is_static ? 1 : 1024); size *= 2) {
            if (may_repay_threads(TheProgram::cycles_at(size), step_count)) break;
            bound = size + 1;
        }
        return bound;
    }();

public:
    static constexpr Index scratch_bytes = TheProgram::scratch_bytes;
    static constexpr StepRange all_steps{0, step_count};

    /// Whether no call of the plan is large enough for threads.
    static constexpr bool is_always_small = TheProgram::is_static && least_large_size > 0;

    /// Whether it has a few small steps of static sizes, which are worth compiling as one function.
    static constexpr bool is_straight_line = is_always_small && table.sizes.size == 0 &&
                                             TheProgram::working_steps <= 32 && scratch_bytes == 0;

    /// Runs every step on the calling thread. If it fails, no variable has changed. Takes no lock
    /// and allocates nothing.
    static Status run(const Frame<Plan>& frame, void* scratch) noexcept {
        if constexpr (TheProgram::working_steps <= max_unrolled_steps) {
            return finish(frame, run_unrolled<false>(frame.view(), scratch, Steps{}));
        } else {
            return finish(frame, serial(frame, scratch).run_serially(all_steps));
        }
    }

    /// The same, with every step inlined into the caller.
    [[gnu::always_inline]] static Status run(const Frame<Plan>& frame, void* scratch,
                                             StraightLine) noexcept {
        return finish(frame, run_unrolled<true>(frame.view(), scratch, Steps{}));
    }

    /// The same, with something to do after each step.
    static Status run(const Frame<Plan>& frame, void* scratch,
                      const std::invocable auto& after_step) noexcept {
        Status status;
        for (int step = 0; step < step_count && status.ok(); ++step) {
            status = serial(frame, scratch).run_serially({step, step + 1});
            after_step();
        }
        return finish(frame, status);
    }

    /// The same, on a pool if the call is large.
    static Status run(const Frame<Plan>& frame, void* scratch,
                      [[maybe_unused]] PoolSource auto& threads, std::nullptr_t = {}) noexcept {
        if constexpr (!is_always_small) {
            if (may_be_large(frame) && threads.has_threads()) [[unlikely]] {
                return run(frame, scratch, threads, static_cast<const StepObserver*>(nullptr));
            }
        }
        return run(frame, scratch);
    }

    /// The same, through an observer.
    [[gnu::noinline]] static Status run(const Frame<Plan>& frame, void* scratch,
                                        PoolSource auto& threads,
                                        const StepObserver* observer) noexcept {
        return finish(frame, start(frame, scratch, threads, observer).run(all_steps));
    }

    /// The steps, for a caller that runs them on its own thread, and then calls `finish`.
    static Execution serial(const Frame<Plan>& frame, void* scratch) noexcept {
        return {TheProgram::calls.data(), step_count, TheProgram::does_float_maths, frame.view(),
                scratch};
    }

    /// For a caller that runs the steps range by range, and then calls `finish`.
    static Execution start(const Frame<Plan>& frame, void* scratch,
                           [[maybe_unused]] PoolSource auto& threads,
                           const StepObserver* observer) noexcept {
        Execution execution = serial(frame, scratch);
        execution.tasks = &TaskGraphOf<Plan>::value;
        execution.observer = observer;
        if constexpr (!is_always_small) {
            if (may_be_large(frame) && threads.has_threads() &&
                may_repay_threads(execution.total_cycles(), step_count)) {
                execution.pool = threads.pool();
            }
        }
        return execution;
    }

    /// If the steps have succeeded, copies the staged values into their variables.
    static Status finish(const Frame<Plan>& frame, const Status& status) noexcept {
        if (status.ok()) copy_staged_values(frame);
        return undo_if_failed(frame, status);
    }

    /// Puts back what the writes before a failed step have replaced, by running each again on that.
    static Status undo_if_failed([[maybe_unused]] const Frame<Plan>& frame,
                                 const Status& status) noexcept {
        if constexpr (!undos.empty()) {
            for (const Undo& undo : undos) {
                if (status.ok() || undo.step > status.step) continue;
                const StepCall& write = TheProgram::calls[static_cast<std::size_t>(undo.step)];
                std::array<int, KernelIr::max_ports> ports{};
                *std::copy_n(write.ports, undo.last_port, ports.data()) = undo.replaced;
                Status unused;
                write.run(frame.view(), ports.data(), nullptr, {}, unused);
            }
        }
        return status;
    }

private:
    /// A short plan runs its table unrolled, so that its small steps are inlined. That saves a
    /// tenth of the smallest calls.
    static constexpr int max_unrolled_steps = 64;

    using Steps = std::make_index_sequence<step_count>;

    struct StagedCopy {
        std::size_t from = 0;
        std::size_t to = 0;
        ByteCount bytes;
    };

    static constexpr auto staged_copies = [] {
        constexpr auto found = [] {
            StaticVector<StagedCopy, table.variables.size + 1> all;
            for (int v = 0; v < table.variables.size; ++v) {
                const VariableUse& variable = table.variables.at[v];
                if (!variable.is_staged) continue;
                all.push({static_cast<std::size_t>(address_of(table, variable.after)),
                          static_cast<std::size_t>(first_address(table, Place::variable) + v),
                          ByteCount(table, *variable.node->value)});
            }
            return all;
        }();
        return first_of<found.size>(found.at);
    }();

    struct Undo {
        int step = 0;
        int last_port = 0;  ///< That of the new part.
        int replaced = 0;   ///< The address of the old one.
    };

    /// The last write comes first.
    static constexpr auto undos = [] {
        constexpr auto found = [] {
            StaticVector<Undo, std::size_t{step_count} + 1> all;
            for (int step = step_count - 1; step >= 0; --step) {
                const int key = table.steps.at[step].instr;
                const Instruction& write = table.instructions.at[key];
                if (!write.can_be_undone || write.place != Place::variable) continue;
                all.push({step, KernelIrBuilder(table, key).ir.ports.size - 1,
                          address_of(table, replaced_part(table, write).instr)});
            }
            return all;
        }();
        return first_of<found.size>(found.at);
    }();

    static void copy_staged_values(const Frame<Plan>& frame) noexcept {
        for (const StagedCopy& copy : staged_copies) {
            if (const auto bytes = static_cast<std::size_t>(copy.bytes.at(frame.sizes.data())))
                std::memcpy(frame.addresses[copy.to], frame.addresses[copy.from], bytes);
        }
    }

    /// A first test, which costs the smallest calls one comparison for each size.
    static bool may_be_large(const Frame<Plan>& frame) noexcept {
        Index largest = 0;
        for (const Index size : frame.sizes) largest = std::max(largest, size);
        return largest >= least_large_size;
    }

    template <bool Inlines, std::size_t... Step>
    [[gnu::always_inline]] static Status run_unrolled([[maybe_unused]] const FrameView& frame,
                                                      [[maybe_unused]] void* scratch,
                                                      std::index_sequence<Step...>) noexcept {
        const kernels::FlushDenormals mode(TheProgram::does_float_maths);
        Status status;
        static_cast<void>((run_one<Inlines, Step>(frame, scratch, status) && ...));
        return status;
    }

    /// Clang flattens only the calls that a function makes itself.
    template <class Code>
    [[gnu::always_inline, gnu::flatten]] static bool run_inlined(const FrameView& frame,
                                                                 const int* ports,
                                                                 Status& failure) noexcept {
        return run_step<Code>(frame, ports, nullptr, {}, failure);
    }

    template <bool Inlines, std::size_t Step>
    [[gnu::always_inline]] static bool run_one(const FrameView& frame, void* scratch,
                                               Status& failure) noexcept {
        constexpr const int* ports = step_kinds<Plan>.ports[Step];
        using Code = typename TheProgram::template Code<step_kinds<Plan>.of_step[Step]>;
        if constexpr (Inlines) {
            if (run_inlined<Code>(frame, ports, failure)) return true;
        } else {
            if (run_step<Code>(frame, ports, scratch, {}, failure) || is_divisible<Code>)
                return true;
        }
        failure.step = Step;
        return false;
    }
};

}  // namespace weft::detail
