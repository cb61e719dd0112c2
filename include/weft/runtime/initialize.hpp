#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include <weft/exec/buffers.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/runtime/transaction.hpp>

namespace weft::detail {

/// Initialising locks every variable, also those that its plan does not compute.
template <class TheLayout>
struct InitialBinding {
    static constexpr auto accesses = [] {
        auto all = TheLayout::write_all;
        for (VariableAccess& access : all)
            access.clears = !TheLayout::slots[access.variable].has_initial_value;
        for (const auto& used : Binding<TheLayout, typename TheLayout::InitialPlan>::accesses)
            all[used.variable].slot = used.slot;
        return all;
    }();

    static constexpr std::array<ObjectAccess, 0> states{};

    static auto lock(VariableStore& store, const WaitLimits& limits) {
        return VariableStore::Locks(store, accesses, limits);
    }
};

/// Gives every variable its initial value, in one transaction. That is always done on the CPU, so
/// that a seed gives the same bits on every device.
template <class TheLayout>
void initialize_variables(Resources& resources) {
    using Plan = typename TheLayout::InitialPlan;
    WaitLimits limits;
    resources.admit(limits);

    Frame<Plan> frame;
    if constexpr (Frame<Plan>::size_count > 0)
        SizeSolver(frame, resources.sizes<TheLayout>()).finish();
    const BufferLayout<Plan> buffers(frame);
    constexpr Index scratch_bytes = Executor<Plan>::scratch_bytes;
    // Not a pooled workspace, which would stay as large as the largest variable.
    const AlignedBuffer memory(scratch_bytes + buffers.bytes());
    buffers.bind(frame, memory.data() + scratch_bytes);
    bind_tables(frame);
    StreamPositions<Plan> positions;
    positions.draw_initial(resources.streams(), frame);

    const Status status = interruptibly(frame, limits, [&] {
        return transact<InitialBinding<TheLayout>>(resources, frame, limits, NoTimer{}, [&] {
            const Status computed = Executor<Plan>::run(frame, memory.data());
            if (!computed.ok()) return computed;
            for (std::size_t v = 0; v != TheLayout::count; ++v) {
                const VariableSlot& slot = resources.variables().slot(v);
                std::fill_n(resources.variable_to_overwrite(v),
                            slot.starts_as_zeros ? slot.bytes : 0, std::byte{0});
            }
            return computed;
        });
    });
    if (!status.ok()) raise_failure(status);
}

}  // namespace weft::detail
