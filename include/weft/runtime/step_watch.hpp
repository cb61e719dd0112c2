#pragma once

#include <chrono>
#include <concepts>

#include <weft/graph/arguments.hpp>
#include <weft/runtime/parallel_work.hpp>

// How an argument derived from `StepWatch` times a call. Its `watch<Plan>()` gives a callable,
// which any thread may call with a `StepTiming`.

namespace weft::detail {

struct StepTiming {
    using Time = std::chrono::steady_clock::time_point;

    int step = none;  ///< `none` is the wait for the variables.
    int part = 0;
    Time start = std::chrono::steady_clock::now();
    Time end{};

    [[nodiscard]] StepTiming ended() const noexcept {
        return {step, part, start, std::chrono::steady_clock::now()};
    }
};

struct Unwatched {};

constexpr Unwatched watch_among() noexcept { return {}; }

/// The argument that watches a call, or else `Unwatched`.
template <class First, class... Rest>
constexpr auto watch_among([[maybe_unused]] const First& first,
                           [[maybe_unused]] const Rest&... rest) noexcept {
    if constexpr (std::derived_from<First, StepWatch>) {
        return first;
    } else if constexpr (all_of({!std::derived_from<Rest, StepWatch>...})) {
        return Unwatched{};
    } else {
        return watch_among(rest...);
    }
}

/// A call's steps, each of which tells `report` its time.
template <class Report>
class TimedWork {
public:
    TimedWork(const ParallelWork& untimed, const Report& report) noexcept
        : untimed_(untimed), report_(report) {}

    /// The result refers to this object.
    [[nodiscard]] ParallelWork work() const noexcept {
        ParallelWork timed = untimed_;
        timed.frame = this;
        timed.run_step = &run;
        return timed;
    }

private:
    static Status run(const void* erased, int step, void* scratch, kernels::Part part) noexcept {
        const auto& self = *static_cast<const TimedWork*>(erased);
        const StepTiming timing{step, static_cast<int>(part.index)};
        const Status status = self.untimed_.run_step(self.untimed_.frame, step, scratch, part);
        self.report_(timing.ended());
        return status;
    }

    ParallelWork untimed_;
    const Report& report_;
};

}  // namespace weft::detail
