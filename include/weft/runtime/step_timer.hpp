#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <tuple>

#include <weft/exec/execution.hpp>
#include <weft/graph/arguments.hpp>

// How an argument derived from `StepWatch` times a call. Its `watch<Plan>()` gives a callable,
// which any thread may call with a `StepTiming`.

namespace weft::detail {

struct StepTiming {
    using Time = std::chrono::steady_clock::time_point;

    int step = none;  ///< `none` is the wait for the variables.
    int part = 0;
    Time start{};
    Time end = std::chrono::steady_clock::now();
};

template <class Report>
class StepTimer final : public StepObserver {
public:
    explicit StepTimer(Report report) noexcept : report_(report) {}

    static StepTiming::Time now() noexcept { return std::chrono::steady_clock::now(); }
    void record_locking(StepTiming::Time start) const noexcept { record(none, start); }
    void record(int step, StepTiming::Time start) const noexcept override {
        report_({step, 0, start});
    }
    [[nodiscard]] const StepObserver* observer() const noexcept { return this; }

    bool observe(const Execution& execution, int step, void* scratch, kernels::Part part,
                 Status& failure) const noexcept override {
        const StepTiming::Time start = now();
        const bool succeeded = execution.call(step, scratch, part, failure);
        report_({step, part.index, start});
        return succeeded;
    }

private:
    Report report_;
};

/// In place of a `StepTimer`, for a call that is not timed.
struct NoTimer {
    static StepTiming::Time now() noexcept { return {}; }
    static void record_locking(StepTiming::Time) noexcept {}
    static std::nullptr_t observer() noexcept { return nullptr; }
};

/// The timer that one of a call's arguments asks for, or else `NoTimer`.
template <class Plan, class... Args>
auto timer_among([[maybe_unused]] const Args&... args) {
    constexpr Selection<sizeof...(Args)> watches{std::derived_from<Args, StepWatch>...};
    if constexpr (watches.count == 0) {
        return NoTimer{};
    } else {
        return StepTimer(std::get<watches.at[0]>(std::tie(args...)).template watch<Plan>());
    }
}

}  // namespace weft::detail
