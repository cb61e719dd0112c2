#pragma once

#include <array>
#include <cstddef>

#include <weft/exec/executor.hpp>
#include <weft/runtime/binding.hpp>
#include <weft/runtime/call_interruption.hpp>
#include <weft/runtime/resources.hpp>
#include <weft/runtime/step_timer.hpp>
#include <weft/sync/section_lock.hpp>

namespace weft::detail {

/// Holds up to `Capacity` exclusive locks until it is destroyed.
template <std::size_t Capacity>
class LockSet {
public:
    LockSet() = default;
    LockSet(const LockSet&) = delete;
    LockSet& operator=(const LockSet&) = delete;

    ~LockSet() {
        for (SectionLock* lock : held_) {
            if (lock != nullptr) lock->leave();
        }
    }

    void add(SectionLock& lock, const WaitLimits& limits) {
        lock.enter(limits);
        held_[count_++] = &lock;
    }

private:
    std::array<SectionLock*, Capacity> held_{};
    std::size_t count_ = 0;
};

/// The one way in which a plan gets at a Session's variables and states: lock them, bind them to
/// the frame, `run()`, and commit if that succeeds. `Uses` is a `Binding`.
///
/// States are locked before variables, and each kind in the Session's order, so transactions cannot
/// deadlock. Throws if `limits` end a wait, or if a variable that is read has no value.
template <class Uses, class Plan>
Status transact(Resources& resources, Frame<Plan>& frame, const WaitLimits& limits,
                const auto& timer, const auto& run) {
    const auto start = timer.now();
    LockSet<Uses::states.size()> states;
    if constexpr (!Uses::states.empty()) {
        WaitLimits brief = limits;
        brief.heeds_coordinator = false;  // As for a variable, whose holder is about to finish.
        for (const ObjectAccess& access : Uses::states) {
            OpState& state = resources.state(access.object);
            states.add(state.lock, brief);
            frame.template bind<Place::object>(access.slot, &state.address);
        }
    }

    VariableStore& store = resources.variables();
    auto variables = Uses::lock(store, limits);
    if (!Uses::accesses.empty()) timer.record_locking(start);
    variables.require_values();
    for (const VariableAccess& access : Uses::accesses) {
        if (access.slot != none)
            frame.template bind<Place::variable>(access.slot, store.address(access.variable));
    }

    const Status status = run();
    if (status.ok()) variables.commit();
    return status;
}

/// The positions in a plan's random streams, for the length of one call.
template <class Plan>
class StreamPositions {
public:
    /// Moves each stream on by one draw.
    void draw(RandomStreams& streams, Frame<Plan>& frame) {
        for (std::size_t s = 0; s != names.size(); ++s) bind(frame, s, streams.next(names[s]));
    }

    /// Takes the draws for initial values, and moves no stream.
    void draw_initial(const RandomStreams& streams, Frame<Plan>& frame) noexcept {
        for (std::size_t s = 0; s != names.size(); ++s) bind(frame, s, streams.initial(names[s]));
    }

private:
    static constexpr auto names = [] {
        constexpr const auto& table = Plan::table;
        std::array<StreamName, table.streams.size> all{};
        int slot = 0;
        for (StreamName& name : all)
            name = {table.instructions.at[table.streams.at[slot++]].node->label};
        return all;
    }();

    void bind(Frame<Plan>& frame, std::size_t slot, const StreamPosition& position) noexcept {
        positions_[slot] = position;
        frame.template bind<Place::stream>(static_cast<int>(slot), positions_[slot].data());
    }

    std::array<StreamPosition, names.size()> positions_;
};

}  // namespace weft::detail
