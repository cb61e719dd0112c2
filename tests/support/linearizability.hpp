#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <set>
#include <utility>
#include <vector>

// A history is linearizable if its calls can be put in one order that a sequential model accepts,
// and in which a call that returned before another began comes first.

/// One call, with its arguments and result in `operation`, between two logical times.
template <class Operation>
struct TimedCall {
    Operation operation;
    std::uint64_t began = 0;
    std::uint64_t ended = 0;
};

/// For each thread, its calls in the order it made them.
template <class Operation>
using History = std::vector<std::vector<TimedCall<Operation>>>;

/// A copyable, ordered state. `apply` performs an operation, and says whether its recorded result
/// is the right one; the state after a wrong one is discarded.
template <class Model, class Operation>
concept SequentialModel = std::copyable<Model> && requires(Model model, const Operation& op) {
    { model.apply(op) } -> std::same_as<bool>;
    { model < model } -> std::convertible_to<bool>;
};

/// Collects a history from threads numbered from zero.
template <class Operation>
class HistoryRecorder {
public:
    explicit HistoryRecorder(int threads) : history_(static_cast<std::size_t>(threads)) {}

    /// Times `call`, which returns the operation it made. Only `thread` may use its number.
    void record(int thread, auto&& call) {
        const std::uint64_t began = clock_++;
        Operation operation = call();
        const std::uint64_t ended = clock_++;
        history_[static_cast<std::size_t>(thread)].push_back({std::move(operation), began, ended});
    }

    /// Only once the threads have been joined.
    const History<Operation>& history() const { return history_; }

private:
    std::atomic<std::uint64_t> clock_{0};
    History<Operation> history_;
};

/// Searches the orders depth first, and visits each pair of progress and state once. The cost grows
/// with the number of states that overlapping calls leave open, so keep threads and states few.
template <class Operation, SequentialModel<Operation> Model>
bool is_linearizable(const History<Operation>& history, Model initial) {
    using Progress = std::vector<std::size_t>;  // How many calls of each thread have been placed.
    using Point = std::pair<Progress, Model>;
    constexpr auto never = std::numeric_limits<std::uint64_t>::max();

    std::set<Point> seen{{Progress(history.size()), std::move(initial)}};
    std::vector<const Point*> open{&*seen.begin()};
    while (!open.empty()) {
        const auto& [placed, model] = *open.back();
        open.pop_back();

        std::uint64_t first_end = never;
        for (std::size_t thread = 0; thread < history.size(); ++thread) {
            if (placed[thread] == history[thread].size()) continue;
            first_end = std::min(first_end, history[thread][placed[thread]].ended);
        }
        if (first_end == never) return true;

        for (std::size_t thread = 0; thread < history.size(); ++thread) {
            if (placed[thread] == history[thread].size()) continue;
            const TimedCall<Operation>& call = history[thread][placed[thread]];
            if (call.began > first_end) continue;
            Point next{placed, model};
            if (!next.second.apply(call.operation)) continue;
            ++next.first[thread];
            const auto [point, is_new] = seen.insert(std::move(next));
            if (is_new) open.push_back(&*point);
        }
    }
    return false;
}
