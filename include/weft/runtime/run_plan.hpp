#pragma once

#include <weft/runtime/call_interruption.hpp>
#include <weft/runtime/hosted_step.hpp>
#include <weft/runtime/transaction.hpp>

namespace weft::detail {

/// Whether a plan has host ops or collectives.
template <class Plan>
inline constexpr bool calls_out = [] {
    if constexpr (Plan::table.object_count > 0)
        return !host_uses<Plan>.empty() || link_of<Plan> != 0;
    return false;
}();

/// Runs a plan against a Session. Its frame has its sizes, feeds, results and buffers.
///
/// A check that fails gives a status. A wait or a loop that `limits` end raises. So does a host op
/// whose callable throws, after it has put the number of its step in `throwing_step`.
template <class TheLayout, class Plan>
Status run_plan(Resources& resources, Frame<Plan>& frame, void* scratch, const WaitLimits& limits,
                const auto& timer, [[maybe_unused]] int* throwing_step = nullptr) {
    return interruptibly(frame, limits, [&] {
        if constexpr (requires { typename TheLayout::template DeviceCall<Plan>; }) {
            if (resources.device() != nullptr) {
                typename TheLayout::template DeviceCall<Plan> call(resources, frame);
                return call.finish(HostedStep<TheLayout, Plan>(resources, frame, limits)
                                       .run(scratch, timer, &call, throwing_step));
            }
        }
        if constexpr (calls_out<Plan>) {
            return HostedStep<TheLayout, Plan>(resources, frame, limits)
                .run(scratch, timer, nullptr, throwing_step);
        } else {
            return transact<Binding<TheLayout, Plan>>(resources, frame, limits, timer, [&] {
                // Under the locks, so that a checkpoint has a step's draws only with its writes.
                StreamPositions<Plan> positions;
                positions.draw(resources.streams(), frame);
                return Executor<Plan>::run(frame, scratch, resources.workers(), timer.observer());
            });
        }
    });
}

}  // namespace weft::detail
