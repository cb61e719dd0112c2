#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include <weft/core/status.hpp>
#include <weft/exec/frame.hpp>
#include <weft/exec/program.hpp>
#include <weft/exec/step.hpp>
#include <weft/kernels/float_mode.hpp>

namespace weft::detail {

/// A plan as straight-line kernel calls on the calling thread. Takes no lock, allocates nothing.
template <class Plan>
class Executor {
    static constexpr const auto& table = Plan::table;

    struct StagedCopy {
        std::size_t from = 0;
        std::size_t to = 0;
        std::size_t bytes = 0;
    };

    static constexpr std::size_t staged_count = [] {
        std::size_t count = 0;
        for (int v = 0; v < table.variables.size; ++v) count += table.variables.at[v].is_staged;
        return count;
    }();

    static constexpr auto staged_copies = [] {
        std::array<StagedCopy, staged_count> copies;
        std::size_t next = 0;
        for (int v = 0; v < table.variables.size; ++v) {
            const VariableUse& variable = table.variables.at[v];
            if (!variable.is_staged) continue;
            copies[next++] = {static_cast<std::size_t>(address_of(table, variable.after)),
                              static_cast<std::size_t>(first_address(table, Place::variable) + v),
                              static_cast<std::size_t>(variable.node->value->static_bytes)};
        }
        return copies;
    }();

    template <std::size_t Position>
    using StepAt =
        typename Program<Plan>::template Code<std::size_t{Program<Plan>::kinds.of_step[Position]}>;

    /// Keeps a failure in `outcome`, and says whether to go on.
    static bool check(const Status& status, int position, Status& outcome) noexcept {
        if (status.ok()) return true;
        outcome = status;
        outcome.step = position;
        return false;
    }

    template <int Batch, std::size_t... I>
    static Status run_batch(const Frame<Plan>& frame, void* scratch,
                            std::index_sequence<I...>) noexcept {
        using Steps = StepBatch<Plan, Batch>;
        Status status;
        static_cast<void>(
            (check(run_step<StepAt<Steps::first + I>>(
                       frame, Steps::ports.data() + Fixed<Steps::summary.first_port[I]>::value,
                       scratch, {}),
                   Steps::first + int{I}, status) &&
             ...));
        return status;
    }

    template <int... Batch>
    static Status run_batches([[maybe_unused]] const Frame<Plan>& frame,
                              [[maybe_unused]] void* scratch,
                              std::integer_sequence<int, Batch...>) noexcept {
        Status status;
        static_cast<void>(
            ((status = run_batch<Batch>(frame, scratch,
                                        std::make_index_sequence<StepBatch<Plan, Batch>::count>{}))
                 .ok() &&
             ...));
        return status;
    }

public:
    /// Room that kernels use within a step, beside the plan's buffers.
    static constexpr Index scratch_bytes = []<std::size_t... I>(std::index_sequence<I...>) {
        return round_up(std::max({Index{0}, Program<Plan>::template Code<I>::scratch_bytes...}),
                        alignment);
    }(std::make_index_sequence<Program<Plan>::kinds.count>{});

    /// Changing the floating-point mode costs more than a whole call that only counts or copies.
    static constexpr bool does_float_maths = [] {
        for (int r = 0; r < table.rows.size; ++r) {
            const Row& row = table.rows.at[r];
            if (row.step == none || row.role == Role::copy) continue;
            for (int e = row.first_edge; e < row.end_edge; ++e) {
                if (table.edges.at[e].as->value->is_floating) return true;
            }
        }
        return false;
    }();

    /// If it fails, no variable has changed.
    static Status run(const Frame<Plan>& frame, void* scratch) noexcept {
        const kernels::FlushDenormals mode(does_float_maths);
        return run_in_current_mode(frame, scratch);
    }

    static Status run_in_current_mode(const Frame<Plan>& frame, void* scratch) noexcept {
        const Status status = run_batches(
            frame, scratch, std::make_integer_sequence<int, Program<Plan>::batch_count>{});
        if (status.ok()) copy_staged_values(frame);
        return status;
    }

    /// Ends a run whose steps have all succeeded.
    static void copy_staged_values(const Frame<Plan>& frame) noexcept {
        for (const StagedCopy& copy : staged_copies) {
            if (copy.bytes > 0) {
                std::memcpy(frame.addresses[copy.to], frame.addresses[copy.from], copy.bytes);
            }
        }
    }
};

}  // namespace weft::detail
