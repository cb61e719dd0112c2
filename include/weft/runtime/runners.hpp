#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/runtime/queues/runner_fill.hpp>
#include <weft/runtime/resources.hpp>
#include <weft/sync/coordinator.hpp>

namespace weft {
namespace detail {

/// One thread's part in filling a queue. The last to go closes it, also if its thread never ran.
class Producer {
public:
    Producer(std::shared_ptr<Resources> resources, std::size_t queue) noexcept
        : resources_(std::move(resources)), queue_(&resources_->queue(queue)) {
        ++queue_->producers;
    }

    Producer(Producer&& other) noexcept
        : resources_(std::move(other.resources_)), queue_(std::exchange(other.queue_, nullptr)) {}
    Producer(const Producer&) = delete;
    Producer& operator=(const Producer&) = delete;
    Producer& operator=(Producer&&) = delete;

    ~Producer() {
        if (queue_ != nullptr && --queue_->producers == 0) queue_->core().close(Closing::drain);
    }

    /// The error reaches the queue before the stop does, so no consumer takes it for a plain end.
    void run(const Refill& fill, Coordinator& coordinator) const {
        try {
            const std::stop_token stop = coordinator.stop_token();
            while (!coordinator.should_stop()) fill(*resources_, stop);
        } catch (const OutOfRangeError&) {
            if (!coordinator.should_stop()) return;
        } catch (const CancelledError&) {
            if (resources_->is_closed()) return;
            CoordinatorAccess::record(coordinator, std::current_exception());
        } catch (...) {
            CoordinatorAccess::record(coordinator, std::current_exception());
        }
        queue_->core().close(Closing::cancel, CoordinatorAccess::error(coordinator));
        coordinator.request_stop();
    }

private:
    std::shared_ptr<Resources> resources_;  ///< A runner may outlive its Session.
    SessionQueue* queue_;
};

/// Starts each runner's threads, the first time only.
template <class = OnDemand>
void start_runners(const std::shared_ptr<Resources>& resources, std::span<const Refill> fills,
                   Coordinator& coordinator) {
    resources->require_open();
    if (resources->runners_started.exchange(true)) return;

    // Held until all have started, so that one that ends early does not close its queue.
    std::vector<Producer> starting;
    starting.reserve(fills.size());
    for (std::size_t r = 0; r < fills.size(); ++r) {
        const RunnerState& runner = resources->runners()[r];
        starting.emplace_back(resources, runner.queue);
        resources->queue(runner.queue).awaits_runner = false;
    }
    for (std::size_t r = 0; r < fills.size(); ++r) {
        const RunnerState& runner = resources->runners()[r];
        const std::string name = "runner of " + resources->queue(runner.queue).title();
        for (int thread = runner.threads; thread > 0; --thread) {
            coordinator.spawn(name, [producer = Producer(resources, runner.queue), fill = fills[r],
                                     &coordinator]() mutable {
                Producer(std::move(producer)).run(fill, coordinator);
            });
        }
    }
}

}  // namespace detail

/// What `session[runner]` gives. The Session must outlive it.
class RunnerHandle {
public:
    RunnerHandle(detail::Resources& resources, std::size_t runner) noexcept
        : resources_(&resources), runner_(runner) {}

    /// How many threads it has, or will start.
    [[nodiscard]] int threads() const noexcept { return state().threads; }

    /// Overrides the declared number of threads. Call it before `start_queue_runners`.
    void set_threads(std::integral auto count) const {
        const std::string title = "the runner of " + resources_->queue(state().queue).title();
        if (count < 1 || !std::in_range<int>(count)) {
            throw InvalidArgumentError("weft: " + title + " cannot have " + std::to_string(count) +
                                       " threads");
        }
        if (resources_->runners_started) {
            throw FailedPreconditionError("weft: " + title +
                                          " has started; set its threads before that");
        }
        state().threads = static_cast<int>(count);
    }

private:
    [[nodiscard]] detail::RunnerState& state() const noexcept {
        return resources_->runners()[runner_];
    }

    detail::Resources* resources_;
    std::size_t runner_;
};

}  // namespace weft
