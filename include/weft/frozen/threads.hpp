#pragma once

#include <memory>

#include <weft/core/errors.hpp>
#include <weft/runtime/workers.hpp>
#include <weft/sync/fork.hpp>

namespace weft {

/// Threads for the large calls of frozen models: `model(x = input, threads)`. The result is the
/// same, bit for bit. A call that uses them takes locks, and the first at each size allocates.
///
/// Any number of models and threads may use one at the same time. It must outlive their calls.
class Threads {
public:
    /// `count` includes the thread that calls. The others start with the first call that is large
    /// enough, or come from `executor`. Allocates, and throws `InvalidArgumentError` for a count
    /// below 1.
    explicit Threads(int count, TaskExecutor* executor = nullptr) {
        if (count < 1)
            detail::raise<InvalidArgumentError>({"weft: a call cannot have ", count, " threads"});
        state_ = std::make_unique<State>(SessionOptions{.threads = count, .executor = executor});
    }

    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;
    ~Threads() = default;

private:
    struct State {
        explicit State(const SessionOptions& options) : workers(options) {}

        detail::Workers workers;
        detail::AtFork at_fork{&workers};
    };

    friend detail::Workers& pool_source(const Threads& threads) noexcept {
        return threads.state_->workers;
    }

    std::unique_ptr<State> state_;
};

}  // namespace weft
