#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/executor.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/parallel_plan.hpp>
#include <weft/runtime/parallel_team.hpp>
#include <weft/runtime/step_watch.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/thread_count.hpp>

namespace weft::detail {

/// Runs a Session's steps: small calls on the calling thread, and large ones with help.
class Workers {
public:
    /// Starts no thread. Throws InvalidArgumentError if a number of threads is negative.
    explicit Workers(const SessionOptions& options)
        : limits_(limits_for(options)), executor_(options.executor) {}

    /// Thread-safe. If it fails, no variable has changed. Allocates only in the first call at a
    /// size, and does without threads if that fails.
    template <class Plan>
    Status run(const Frame<Plan>& frame, void* scratch) noexcept {
        if constexpr (PlanCost<Plan>::is_always_small) {
            return Executor<Plan>::run(frame, scratch);
        } else {
            std::optional<Team::Share> share;
            if (limits_.threads > 1 && PlanCost<Plan>::is_large(frame) && open_team())
                [[unlikely]] {
                if (const auto status = try_with(share.emplace(*team_), frame, scratch))
                    return *status;
            }
            return Executor<Plan>::run(frame, scratch);
        }
    }

    /// The same, but tells `report` the time of each step.
    template <class Plan>
    Status run(const Frame<Plan>& frame, void* scratch, const auto& report) noexcept {
        std::optional<Status> status;
        if constexpr (Program<Plan>::step_count > 0) {
            const auto costs = PlanCost<Plan>::of_kinds(frame);
            const TimedWork timed(ParallelPlan<Plan>::work(frame, costs), report);
            if (limits_.threads > 1 && PlanCost<Plan>::is_large(frame) && open_team())
                status = Team::Share(*team_).try_run(timed.work(), scratch);
            if (!status) status = timed.work().run_alone(scratch);
            if (status->ok()) Executor<Plan>::copy_staged_values(frame);
        }
        return status.value_or(Status{});
    }

    /// Runs some of a plan's steps, and leaves staged values where they are.
    template <class Plan>
    Status run_some([[maybe_unused]] const Frame<Plan>& frame, const ParallelWork& work,
                    void* scratch) noexcept {
        if (work.begin == work.end) return {};
        if constexpr (!PlanCost<Plan>::is_always_small) {
            if (limits_.threads > 1 && PlanCost<Plan>::is_large(frame) && open_team()) {
                if (const auto status = Team::Share(*team_).try_run(work, scratch)) return *status;
            }
        }
        return work.run_alone(scratch);
    }

    /// The next large call makes a new team.
    void after_fork() noexcept { abandon(has_team_, mutex_, team_); }

private:
    /// Each thread has its scratch in every call's memory, so a count that means "no limit" needs
    /// one all the same.
    static constexpr std::int64_t most_threads = 1024;

    static int checked(std::int64_t count, const char* option, int if_zero) {
        if (count < 0) {
            raise<InvalidArgumentError>({"weft: a Session cannot have ", count, " ", option});
        }
        return static_cast<int>(std::min(count == 0 ? if_zero : count, most_threads));
    }

    [[gnu::cold]] static ThreadLimits limits_for(const SessionOptions& options) {
        const int threads =
            checked(options.threads, "threads", options.threads == 0 ? default_thread_count() : 0);
        const ThreadLimits asked{threads,
                                 checked(options.inter_op_threads, "inter_op_threads", threads),
                                 checked(options.intra_op_threads, "intra_op_threads", threads)};
        const int lent = options.executor != nullptr ? options.executor->concurrency() : threads;
        return asked.within(std::clamp(lent, 0, threads) + 1);
    }

    template <class Plan>
    [[gnu::noinline]] static std::optional<Status> try_with(const Team::Share& share,
                                                            const Frame<Plan>& frame,
                                                            void* scratch) noexcept {
        const auto costs = PlanCost<Plan>::of_kinds(frame);
        const auto status = share.try_run(ParallelPlan<Plan>::work(frame, costs), scratch);
        if (status && status->ok()) Executor<Plan>::copy_staged_values(frame);
        return status;
    }

    /// Only a large call makes the team, so a program without one compiles none of its code.
    template <class = OnDemand>
    bool open_team() noexcept {
        return has_team_.load(std::memory_order_acquire) || make_team();
    }

    template <class Later = OnDemand>
    [[gnu::cold, gnu::noinline]] bool make_team() noexcept {
        try {
            const std::lock_guard guard(mutex_);
            if (!team_) team_ = std::make_shared<Deferred<Team, Later>>(limits_, executor_);
        } catch (const std::exception&) {
            return false;
        }
        has_team_.store(true, std::memory_order_release);
        return true;
    }

    ThreadLimits limits_;
    TaskExecutor* executor_;
    std::atomic<bool> has_team_{false};
    std::mutex mutex_;
    std::shared_ptr<Team> team_;  ///< Never shared; a unique_ptr would compile the destructor.
};

}  // namespace weft::detail
