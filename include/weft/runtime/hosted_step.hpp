#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <exception>
#include <optional>

#include <weft/graph/object.hpp>
#include <weft/runtime/call_interruption.hpp>
#include <weft/runtime/escort.hpp>
#include <weft/runtime/host_call.hpp>
#include <weft/runtime/object_binding.hpp>
#include <weft/runtime/resources.hpp>

// The step of a call whose plan has stateful ops, host ops or collectives.

namespace weft::detail {

/// Is inside some locks, up to `Capacity`, until it is destroyed.
template <std::size_t Capacity>
class LockHold {
public:
    LockHold() = default;
    LockHold(const LockHold&) = delete;
    LockHold& operator=(const LockHold&) = delete;

    ~LockHold() {
        for (SectionLock* lock : held_) {
            if (lock != nullptr) lock->leave();
        }
    }

    void enter(SectionLock& lock, const WaitLimits& limits) {
        lock.enter(limits);
        held_[count_++] = &lock;
    }

private:
    std::array<SectionLock*, Capacity> held_{};
    std::size_t count_ = 0;
};

/// The values of a plan's leaves for states and callables.
template <class TheLayout, class Plan>
class StepObjects {
public:
    static constexpr const auto& states = objects_used<typename TheLayout::States, Plan>;
    static constexpr const auto& callables = objects_used<typename TheLayout::Callables, Plan>;

    using StateHold = LockHold<states.size()>;

    StepObjects(Resources& resources, Frame<Plan>& frame) noexcept
        : resources_(resources), frame_(frame) {
        for (const ObjectAccess& state : states)
            bind(state.slot, resources.state(state.object).value.get());
    }

    void bind(int slot, void* object) noexcept {
        ObjectAddress& address = addresses_[static_cast<std::size_t>(slot)];
        address = address_of_object(object);
        frame_.template bind<Place::object>(slot, &address);
    }

    /// As with a variable, a coordinator's stop does not end this wait.
    void lock_states(StateHold& hold, WaitLimits limits) const {
        limits.heeds_coordinator = false;
        for (const ObjectAccess& state : states)
            hold.enter(resources_.state(state.object).lock, limits);
    }

private:
    Resources& resources_;
    Frame<Plan>& frame_;
    std::array<ObjectAddress, Plan::table.object_count> addresses_{};
};

/// Runs a plan with host ops in three phases: before, with and after the locks. Every callable
/// runs on the calling thread, where a coordinator's stop reaches it and no pool thread waits.
template <class TheLayout, class Plan>
class HostedStep {
public:
    /// Throws if a callable is not bound.
    HostedStep(Resources& resources, Frame<Plan>& frame, void* scratch, const WaitLimits& limits)
        : resources_(resources),
          frame_(frame),
          scratch_(scratch),
          limits_(limits),
          objects_(resources, frame),
          escort_(resources) {
        for (std::size_t c = 0; c < calls_.size(); ++c) {
            HostCall& call = calls_[c];
            call.slot = &resources.callable(Objects::callables[c].object);
            call.callable = call.slot->bound();
            call.limits = &limits;
            objects_.bind(Objects::callables[c].slot, &call);
        }
    }

    template <class Watch>
    Status run([[maybe_unused]] const Watch& watch) {
        const auto costs = PlanCost<Plan>::of_kinds(frame_);
        const ParallelWork work = ParallelPlan<Plan>::work(frame_, costs);
        if constexpr (std::derived_from<Watch, StepWatch>) {
            const auto report = watch.template watch<Plan>();
            const TimedWork timed(work, report);
            return run_phases(timed.work(), report);
        } else {
            return run_phases(work, [](const StepTiming&) {});
        }
    }

    /// Returns if no callable threw.
    void rethrow() const {
        for (const HostCall& call : calls_) {
            if (call.thrown) std::rethrow_exception(call.thrown);
        }
    }

private:
    using Objects = StepObjects<TheLayout, Plan>;
    using TurnHold = LockHold<Objects::callables.size()>;

    static constexpr const auto& uses = host_uses<Plan>;
    static constexpr const auto& accesses = Binding<TheLayout, Plan>::accesses;

    /// Only a callable is worth keeping out of the locks.
    static constexpr StepRange locked = [] {
        StepRange steps = find_locked_steps(Plan::table);
        if (uses.empty() || uses.front().step >= steps.begin) steps.begin = 0;
        if (uses.empty() || uses.back().step < steps.end) steps.end = Plan::table.steps.size;
        return steps;
    }();

    Status run_phases(const ParallelWork& work, const auto& report) {
        if (locked.begin > 0) resources_.draw(frame_, positions_);
        Status status = run_steps(work, {0, locked.begin}, false);
        if (status.ok()) status = run_locked(work, report);
        if (status.ok()) status = run_steps(work, {locked.end, work.step_count()}, false);
        return status;
    }

    Status run_locked(const ParallelWork& work, const auto& report) {
        TurnHold turns;
        take_turns(turns, locked);

        // Giving up now would lose what a callable has produced.
        const WaitLimits limits =
            locked.begin > 0 ? WaitLimits{.session_closed = limits_.session_closed} : limits_;
        const StepTiming locking;
        typename Objects::StateHold states;
        objects_.lock_states(states, limits);
        const VariableStore::Step variables(resources_.variables(), accesses, limits);
        if (!accesses.empty()) report(locking.ended());
        variables.require_values();
        resources_.bind_variables<TheLayout>(frame_);
        if (locked.begin == 0) resources_.draw(frame_, positions_);

        const Status status =
            escort_.accompany([&] { return run_steps(work, locked, true); }, [this] { rethrow(); });
        if (status.ok()) {
            Executor<Plan>::copy_staged_values(frame_);
            variables.commit();
        }
        return status;
    }

    /// The steps between two callables may go to the pool.
    Status run_steps(const ParallelWork& work, StepRange steps, bool is_locked) {
        int next = steps.begin;
        for (const HostUse& use : uses) {
            if (use.step < next || use.step >= steps.end) continue;
            Status status = share_out(work.between(next, use.step), is_locked);
            if (status.ok()) status = run_host_step(work, use, is_locked);
            if (!status.ok()) return status;
            next = use.step + 1;
        }
        return share_out(work.between(next, steps.end), is_locked);
    }

    Status share_out(const ParallelWork& work, bool is_locked) noexcept {
        const auto run = [this](const ParallelWork& some) {
            return resources_.workers().run_some(frame_, some, scratch_);
        };
        return is_locked ? escort_.lead(work, scratch_, run) : run(work);
    }

    Status run_host_step(const ParallelWork& work, const HostUse& use, bool is_locked) {
        TurnHold turns;
        std::optional<LockHolders::Entry> holder;
        if (is_locked) {
            holder.emplace(resources_.lock_holders(), name_of(use.slot));
        } else {
            take_turns(turns, {use.step, use.step + 1});
        }
        return work.between(use.step, use.step + 1).run_alone(scratch_);
    }

    /// Waits until no other call is in an exclusive callable of these steps.
    void take_turns(TurnHold& turns, StepRange steps) const {
        for (std::size_t c = 0; c < calls_.size(); ++c) {
            const bool is_used = std::any_of(uses.begin(), uses.end(), [&](const HostUse& use) {
                return use.slot == Objects::callables[c].slot && steps.contains(use.step);
            });
            if (is_used && calls_[c].callable->is_exclusive)
                turns.enter(calls_[c].slot->turn, limits_);
        }
    }

    [[nodiscard]] std::string_view name_of(int slot) const noexcept {
        std::size_t c = 0;
        while (Objects::callables[c].slot != slot) ++c;
        return calls_[c].slot->turn.name();
    }

    Resources& resources_;
    Frame<Plan>& frame_;
    void* scratch_;
    const WaitLimits& limits_;
    Objects objects_;
    typename EscortFor<TheLayout, Plan>::Type escort_;
    std::array<HostCall, Objects::callables.size()> calls_;
    Resources::Positions<Plan> positions_;
};

struct Blameless {
    void operator()(const Status&) const noexcept {}
};

template <class TheLayout, class Plan>
Status run_with_objects(Resources& resources, Frame<Plan>& frame, void* scratch,
                        const WaitLimits& limits, const auto& watch, [[maybe_unused]] auto blame) {
    if constexpr (Plan::table.object_count == 0) {
        return resources.step<TheLayout>(frame, scratch, limits, watch);
    } else if constexpr (host_uses<Plan>.empty() && link_of<Plan> == 0) {
        StepObjects<TheLayout, Plan> objects(resources, frame);
        typename StepObjects<TheLayout, Plan>::StateHold states;
        objects.lock_states(states, limits);
        return resources.step<TheLayout>(frame, scratch, limits, watch);
    } else {
        HostedStep<TheLayout, Plan> step(resources, frame, scratch, limits);
        const Status status = step.run(watch);
        if (status.code == Status::Code::thrown) {
            blame(status);
            step.rethrow();
        }
        return status;
    }
}

/// The step phase of any call. If a callable throws, `blame(status)` is told before the exception
/// goes on. An interrupted loop raises, and is nobody's fault.
template <class TheLayout, class Plan>
Status take_step(Resources& resources, Frame<Plan>& frame, void* scratch, const WaitLimits& limits,
                 const auto& watch, auto blame) {
    return interruptibly(frame, limits, [&] {
        return run_with_objects<TheLayout>(resources, frame, scratch, limits, watch, blame);
    });
}

}  // namespace weft::detail
