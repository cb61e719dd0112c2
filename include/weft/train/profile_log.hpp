#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <weft/core/hash.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/runtime/step_timer.hpp>
#include <weft/train/plan_summary.hpp>

namespace weft {

/// The time that one step of one plan has taken.
struct ProfiledStep {
    int plan = 0;  ///< Plans are numbered in the order in which the profile first saw them.
    int step = 0;  ///< As in the plan's picture. -1 is the wait for the variables' locks.
    std::string ops{};
    std::string output{};
    long long runs = 0;
    std::chrono::nanoseconds total{};  ///< Summed over the threads that shared it.
};

namespace detail {

/// What a Profile has recorded. Thread-safe.
template <class = OnDemand>
class ProfileLog {
public:
    struct Span {
        std::size_t entry = 0;  ///< Among `Contents::steps`.
        StepTiming::Time start{};
        StepTiming::Time end{};
        std::thread::id thread{};
    };

    struct Contents {
        std::vector<ProfiledStep> steps;
        std::vector<Span> spans;
    };

    explicit ProfileLog(std::size_t span_limit) : span_limit_(span_limit) {
        contents_.spans.reserve(span_limit);
    }

    /// The entry of a plan's step 0. `summarise()` is called only for a new plan.
    std::size_t first_entry(Hash plan, pictures::StageSummary (*summarise)()) {
        const std::lock_guard guard(mutex_);
        for (const KnownPlan& known : plans_) {
            if (known.id == plan) return known.first_entry;
        }
        const auto number = static_cast<int>(plans_.size());
        std::vector<ProfiledStep> steps = contents_.steps;
        steps.push_back({.plan = number, .step = none, .ops = "(waiting for variables)"});
        const std::size_t first = steps.size();
        for (const pictures::StepSummary& step : summarise().steps) {
            steps.push_back({.plan = number,
                             .step = static_cast<int>(steps.size() - first),
                             .ops = pictures::joined(step.ops),
                             .output = step.outputs.empty() ? "" : step.outputs.back().text()});
        }
        plans_.push_back({plan, first});
        contents_.steps.swap(steps);
        return first;
    }

    void record(std::size_t first_entry, const StepTiming& timing) noexcept {
        const std::size_t entry = first_entry - 1 + static_cast<std::size_t>(timing.step + 1);
        const std::lock_guard guard(mutex_);
        contents_.steps[entry].total += timing.end - timing.start;
        if (timing.part == 0) ++contents_.steps[entry].runs;
        if (contents_.spans.size() < span_limit_)
            contents_.spans.push_back(
                {entry, timing.start, timing.end, std::this_thread::get_id()});
    }

    void clear() noexcept {
        const std::lock_guard guard(mutex_);
        for (ProfiledStep& step : contents_.steps) {
            step.runs = 0;
            step.total = {};
        }
        contents_.spans.clear();
    }

    [[nodiscard]] Contents contents() const {
        const std::lock_guard guard(mutex_);
        return contents_;
    }

private:
    struct KnownPlan {
        Hash id = 0;
        std::size_t first_entry = 0;
    };

    mutable std::mutex mutex_;
    std::size_t span_limit_;
    std::vector<KnownPlan> plans_;
    Contents contents_;
};

}  // namespace detail
}  // namespace weft
