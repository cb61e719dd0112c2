#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <weft/exec/codegen.hpp>
#include <weft/exec/execution.hpp>

// A plan as a table of calls. A deep model has hundreds of steps but few kinds of them. Only the
// first step of each kind is turned into code; the others call that code with their own ports.

namespace weft::detail {

/// Steps are handled in batches, since Clang limits the work in one constant evaluation.
inline constexpr int steps_per_batch = 64;

template <class Plan, int Batch>
struct StepBatch {
    static constexpr int first = Batch * steps_per_batch;
    static constexpr int count = std::min(steps_per_batch, Plan::table.steps.size - first);

    struct Summary {
        Hash codes[steps_per_batch]{};
        int first_port[steps_per_batch]{};
        StaticVector<int, static_cast<std::size_t>(count) * KernelIr::max_ports> ports;
    };

    static constexpr Summary summary = [] {
        Summary all;
        for (int i = 0; i < count; ++i) {
            const KernelIrBuilder built(Plan::table, Plan::table.steps.at[first + i].instr);
            all.codes[i] = built.ir.code;
            all.first_port[i] = all.ports.size;
            for (int p = 0; p < built.ir.ports.size; ++p) all.ports.push(built.ir.ports.at[p]);
        }
        return all;
    }();

    /// The only part that reaches the binary.
    static constexpr auto ports = first_of<summary.ports.size>(summary.ports.at);
};

template <std::size_t Steps>
struct StepKinds {
    int of_step[Steps + 1]{};
    const int* ports[Steps + 1]{};  ///< Of each step.
    int first_step[Steps + 1]{};    ///< Of each kind,
    int uses[Steps + 1]{};          ///< and the number of its steps.
    std::size_t count = 0;
};

template <class Plan>
inline constexpr auto step_kinds =
    []<int... Batch>(std::integer_sequence<int, Batch...>) {
        const Hash* const codes[] = {StepBatch<Plan, Batch>::summary.codes..., nullptr};
        const int* const offsets[] = {StepBatch<Plan, Batch>::summary.first_port..., nullptr};
        const int* const ports[] = {StepBatch<Plan, Batch>::ports.data()..., nullptr};
        StepKinds<Plan::table.steps.size> all;
        HashMap known;
        for (int step = 0; step < Plan::table.steps.size; ++step) {
            const int batch = step / steps_per_batch;
            const Hash code = codes[batch][step % steps_per_batch];
            int kind = known.find(code);
            if (kind == none) {
                kind = static_cast<int>(all.count++);
                known.set(code, kind);
                all.first_step[kind] = step;
            }
            all.of_step[step] = kind;
            all.ports[step] = ports[batch] + offsets[batch][step % steps_per_batch];
            ++all.uses[kind];
        }
        return all;
    }(std::make_integer_sequence<int, (Plan::table.steps.size + steps_per_batch - 1) /
                                          steps_per_batch>{});

template <class Plan, class = std::make_index_sequence<step_kinds<Plan>.count>>
class Program;

template <class Plan, std::size_t... Kind>
class Program<Plan, std::index_sequence<Kind...>> {
    static constexpr const auto& table = Plan::table;
    static constexpr const auto& kinds = step_kinds<Plan>;

public:
    static constexpr int step_count = table.steps.size;

    /// Those that do more than mark a point in the order.
    static constexpr int working_steps = [] {
        int count = 0;
        for (int step = 0; step < step_count; ++step)
            count += table.instructions.at[table.steps.at[step].instr].role == Role::join ? 0 : 1;
        return count;
    }();

    template <std::size_t K>
    using Code = typename Codegen<Plan, table.steps.at[kinds.first_step[K]].instr>::Type;

    /// The memory that kernels use within a step, beside the plan's buffers.
    static constexpr Index scratch_bytes =
        round_up(std::max({Index{0}, Code<Kind>::scratch_bytes...}), alignment);

    /// Changing the floating-point mode costs more than a whole call that only counts or copies.
    static constexpr bool does_float_maths = [] {
        for (int index = 0; index < table.instructions.size; ++index) {
            const Instruction& instr = table.instructions.at[index];
            if (instr.step == none || instr.role == Role::copy) continue;
            for (int e = instr.first_edge; e < instr.end_edge; ++e) {
                if (table.edges.at[e].as->value->is_floating) return true;
            }
        }
        return false;
    }();

    static constexpr std::array<StepCall, std::size_t{step_count}> calls = [] {
        const StepFunction functions[] = {&run_step<Code<Kind>>..., nullptr};
        std::array<StepCall, std::size_t{step_count}> all{};
        int step = 0;
        for (StepCall& call : all) {
            call = {functions[kinds.of_step[step]], kinds.ports[step]};
            ++step;
        }
        return all;
    }();

    static constexpr bool is_static = all_of({Code<Kind>::is_static...});

    /// The estimate for a call in which every run-time size is `size`.
    static constexpr Cycles cycles_at([[maybe_unused]] Index size) noexcept {
        Cycles total = 0;
        for (const Cycles each :
             {Cycles{0}, Code<Kind>::cycles(&size, zero_ports) * kinds.uses[Kind]...})
            total += each;
        return total;
    }

    /// Of each kind of step.
    static constexpr std::array<CostModel, sizeof...(Kind)> cost_models{
        CostModel{&Code<Kind>::cycles, is_divisible<Code<Kind>>}...};
};

}  // namespace weft::detail
