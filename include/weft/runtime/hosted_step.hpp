#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <optional>

#include <weft/runtime/collective_hook.hpp>
#include <weft/runtime/host_call.hpp>
#include <weft/runtime/object_binding.hpp>
#include <weft/runtime/transaction.hpp>

namespace weft::detail {

/// Runs a plan with host ops, collectives or a device in three phases: before, in and after its
/// transaction. Every callable runs on the calling thread, where a coordinator's stop reaches it
/// and no pool thread waits.
template <class TheLayout, class Plan>
class HostedStep {
public:
    /// Throws if a callable is not bound.
    HostedStep(Resources& resources, Frame<Plan>& frame, const WaitLimits& limits)
        : resources_(resources), frame_(frame), limits_(limits), hook_(resources) {
        for (std::size_t c = 0; c < calls_.size(); ++c) {
            HostCall& call = calls_[c];
            call.slot = &resources.callable(callables[c].object);
            call.callable = call.slot->bound();
            call.limits = &limits;
            frame.template bind<Place::object>(callables[c].slot, &call.address);
        }
    }

    /// If a callable throws, so does this, after it has put that step's number in `throwing_step`.
    Status run(void* scratch, const auto& timer, const StepObserver* observer, Offload* offload,
               int* throwing_step) {
        execution_ = Executor<Plan>::start(frame_, scratch, resources_.workers(), observer);
        execution_.offload = offload;
        if (locked.begin > 0) positions_.draw(resources_.streams(), frame_);
        Status status = run_steps({0, locked.begin}, false);
        if (status.ok()) status = run_locked(timer);
        if (status.ok()) status = run_steps({locked.end, execution_.step_count}, false);
        if (status.code == Status::Code::thrown) {
            if (throwing_step != nullptr) *throwing_step = status.step;
            rethrow();
        }
        return status;
    }

    static constexpr int first_unlocked_step() noexcept { return locked.end; }

private:
    static constexpr const auto& callables = objects_used<typename TheLayout::Callables, Plan>;
    static constexpr const auto& uses = host_uses<Plan>;

    using CallableLocks = LockSet<callables.size()>;

    /// Only a callable is worth keeping out of the locks.
    static constexpr StepRange locked = [] {
        StepRange steps = find_locked_steps(Plan::table);
        if (uses.empty() || uses.front().step >= steps.begin) steps.begin = 0;
        if (uses.empty() || uses.back().step < steps.end) steps.end = Plan::table.steps.size;
        return steps;
    }();

    /// Returns if no callable threw.
    void rethrow() const {
        for (const HostCall& call : calls_) {
            if (call.thrown) std::rethrow_exception(call.thrown);
        }
    }

    Status run_locked(const auto& timer) {
        CallableLocks locks;
        lock_callables(locks, locked);

        // Giving up now would lose what a callable has produced.
        const WaitLimits limits =
            locked.begin > 0 ? WaitLimits{.session_closed = limits_.session_closed} : limits_;
        return transact<Binding<TheLayout, Plan>>(resources_, frame_, limits, timer, [&] {
            if (locked.begin == 0) positions_.draw(resources_.streams(), frame_);
            const Status status =
                hook_.wrap([&] { return run_steps(locked, true); }, [&] { rethrow(); });
            return execution_.offload ? Executor<Plan>::undo_if_failed(frame_, status)
                                      : Executor<Plan>::finish(frame_, status);
        });
    }

    /// The steps between two callables may go to the pool.
    Status run_steps(StepRange steps, bool is_locked) {
        const auto compute = [&](StepRange some) {
            return is_locked ? hook_.run(execution_, some) : execution_.run(some);
        };
        int next = steps.begin;
        for (const HostUse& use : uses) {
            if (use.step < next || use.step >= steps.end) continue;
            Status status = compute({next, use.step});
            if (status.ok()) status = run_host_step(use, is_locked);
            if (!status.ok()) return status;
            next = use.step + 1;
        }
        return compute({next, steps.end});
    }

    Status run_host_step(const HostUse& use, bool is_locked) {
        CallableLocks locks;
        std::optional<LockHolders::Entry> holder;
        if (is_locked) {
            holder.emplace(resources_.lock_holders(), name_of(use.slot));
        } else {
            lock_callables(locks, {use.step, use.step + 1});
        }
        return execution_.run_here(use.step);
    }

    /// Waits until no other call is in an exclusive callable of these steps.
    void lock_callables(CallableLocks& locks, StepRange steps) const {
        for (std::size_t c = 0; c < calls_.size(); ++c) {
            const bool is_used = std::any_of(uses.begin(), uses.end(), [&](const HostUse& use) {
                return use.slot == callables[c].slot && steps.contains(use.step);
            });
            if (is_used && calls_[c].callable->is_exclusive)
                locks.add(calls_[c].slot->lock, limits_);
        }
    }

    [[nodiscard]] std::string_view name_of(int slot) const noexcept {
        std::size_t c = 0;
        while (callables[c].slot != slot) ++c;
        return calls_[c].slot->lock.name();
    }

    Resources& resources_;
    Frame<Plan>& frame_;
    const WaitLimits& limits_;
    typename CollectiveHookFor<TheLayout, Plan>::Type hook_;
    std::array<HostCall, callables.size()> calls_;
    StreamPositions<Plan> positions_;
    Execution execution_;
};

}  // namespace weft::detail
