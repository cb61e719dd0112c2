#pragma once

#include <weft/exec/numerics/check.hpp>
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

/// Runs a plan without host ops or collectives in one transaction. `steps()` runs its steps.
template <class TheLayout, class Plan>
Status run_locked(Resources& resources, Frame<Plan>& frame, const WaitLimits& limits,
                  const auto& timer, const auto& steps) {
    return transact<Binding<TheLayout, Plan>>(resources, frame, limits, timer, [&] {
        // Under the locks, so that a checkpoint has a step's draws only with its writes.
        StreamPositions<Plan> positions;
        positions.draw(resources.streams(), frame);
        return steps();
    });
}

template <class TheLayout, class Plan>
[[gnu::cold, gnu::noinline]] Status run_checked(Resources& resources, Frame<Plan>& frame,
                                                void* scratch, const WaitLimits& limits,
                                                const auto& timer, int* throwing_step) {
    constexpr bool is_stage = requires { typename Plan::Flat; };
    int unlocked = Program<Plan>::step_count;
    if constexpr (calls_out<Plan>) unlocked = HostedStep<TheLayout, Plan>::first_unlocked_step();
    const numerics::Check<> check(numerics::ViewOf<Plan>::value, unlocked, is_stage,
                                  timer.observer(), frame.interruption);
    frame.interruption = &check;
    if constexpr (calls_out<Plan>) {
        return check.finish(HostedStep<TheLayout, Plan>(resources, frame, limits)
                                .run(scratch, timer, &check, nullptr, throwing_step),
                            throwing_step);
    } else {
        const auto steps = [&] {
            Execution execution = Executor<Plan>::serial(frame, scratch);
            execution.observer = &check;
            return Executor<Plan>::finish(frame, execution.run_serially(Executor<Plan>::all_steps));
        };
        return check.finish(run_locked<TheLayout>(resources, frame, limits, timer, steps),
                            throwing_step);
    }
}

/// Runs a plan against a Session. Its frame has its sizes, feeds, results and buffers.
///
/// A check that fails gives a status. A wait or a loop that `limits` end raises. So do a host op
/// whose callable throws and `check_numerics`, after they have put their step in `throwing_step`.
template <class TheLayout, class Plan>
Status run_plan(Resources& resources, Frame<Plan>& frame, void* scratch, const WaitLimits& limits,
                const auto& timer, [[maybe_unused]] int* throwing_step = nullptr) {
    return interruptibly(frame, limits, [&] {
        if constexpr (Program<Plan>::does_float_maths || Frame<Plan>::has_loop) {
            if (resources.checks_numerics()) [[unlikely]] {
                return run_checked<TheLayout>(resources, frame, scratch, limits, timer,
                                              throwing_step);
            }
        }
        if constexpr (requires { typename TheLayout::template DeviceCall<Plan>; }) {
            if (resources.device() != nullptr) {
                typename TheLayout::template DeviceCall<Plan> call(resources, frame);
                return call.finish(
                    HostedStep<TheLayout, Plan>(resources, frame, limits)
                        .run(scratch, timer, timer.observer(), &call, throwing_step));
            }
        }
        if constexpr (calls_out<Plan>) {
            return HostedStep<TheLayout, Plan>(resources, frame, limits)
                .run(scratch, timer, timer.observer(), nullptr, throwing_step);
        } else {
            return run_locked<TheLayout>(resources, frame, limits, timer, [&] {
                return Executor<Plan>::run(frame, scratch, resources.workers(), timer.observer());
            });
        }
    });
}

}  // namespace weft::detail
