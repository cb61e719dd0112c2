#pragma once

#include <stop_token>

#include <weft/exec/frame.hpp>
#include <weft/exec/interruption.hpp>
#include <weft/sync/supervision.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// Ends a call's loops for the reasons that would end its waits. The calling thread makes it.
class CallInterruption final : public Interruption {
public:
    explicit CallInterruption(const WaitLimits& limits) noexcept : limits_(limits) {}

    Status poll(bool thorough) const noexcept override {
        if (is_stopped(limits_.session_closed)) return closed;
        if (is_stopped(limits_.token)) return stopped;
        if (thorough && Supervision::has_stopped(caller_)) return stopped_by_coordinator;
        return limits_.is_overdue() ? timed_out : Status{};
    }

private:
    static constexpr Status closed{.code = Status::Code::cancelled,
                                   .reason = "the Session was closed after {} iterations"};
    static constexpr Status stopped_by_coordinator{
        .code = Status::Code::cancelled,
        .reason = "cancelled by a Coordinator's stop after {} iterations"};

    const WaitLimits& limits_;
    ThreadKey caller_ = ThreadKey::current();
};

/// Returns `step()`, which runs the frame's plan, or raises if `limits` end one of its loops.
template <class Plan>
Status interruptibly([[maybe_unused]] Frame<Plan>& frame, [[maybe_unused]] const WaitLimits& limits,
                     const auto& step) {
    if constexpr (Frame<Plan>::has_loop) {
        const CallInterruption interruption(limits);
        frame.interruption = &interruption;
        return unless_interrupted(step());
    } else {
        return step();
    }
}

}  // namespace weft::detail
