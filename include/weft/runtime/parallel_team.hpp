#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>

#include <weft/core/on_demand.hpp>
#include <weft/core/status.hpp>
#include <weft/runtime/parallel_run.hpp>
#include <weft/runtime/parallel_work.hpp>
#include <weft/runtime/thread_trials.hpp>
#include <weft/runtime/workspace_pool.hpp>
#include <weft/sync/crew.hpp>
#include <weft/sync/thread_pool.hpp>

namespace weft::detail {

/// The threads and memory behind a Session's large calls. None of it depends on a plan's type.
class Team {
public:
    /// Counts a large call for as long as it lives. Calls that overlap divide the threads among
    /// them, since each brings one of its own.
    class Share {
    public:
        explicit Share(Team& team) noexcept
            : team_(team),
              limits_(
                  team.limits_.within(team.limits_.threads /
                                      (team.calls_.fetch_add(1, std::memory_order_relaxed) + 1))) {}
        Share(const Share&) = delete;
        Share& operator=(const Share&) = delete;
        ~Share() { team_.calls_.fetch_sub(1, std::memory_order_relaxed); }

        /// Runs the steps, or gives nothing if the caller had better run them alone.
        template <class = OnDemand>
        std::optional<Status> try_run(const ParallelWork& work, void* scratch) const noexcept {
            return limits_.threads > 1 ? team_.try_run(work, limits_, scratch) : std::nullopt;
        }

    private:
        Team& team_;
        ThreadLimits limits_;
    };

    /// `limits` allow several threads. Without an executor, the team has a pool of its own.
    template <class = OnDemand>
    [[gnu::cold]] Team(const ThreadLimits& limits, TaskExecutor* executor)
        : limits_(limits),
          own_pool_(helpers()),
          crew_(Crew<ParallelRun>::make(executor != nullptr ? *executor : own_pool_, helpers(),
                                        executor != nullptr)) {}

private:
    int helpers() const noexcept { return limits_.threads - 1; }

    template <class = OnDemand>
    [[gnu::noinline]] std::optional<Status> try_run(const ParallelWork& work,
                                                    const ThreadLimits& limits,
                                                    void* scratch) noexcept {
        WorkspacePool::Lease workspace(workspaces_);
        std::byte* memory = nullptr;
        try {
            // Apart from the rest, which the last call has left in its helpers' caches.
            std::byte* const starts = workspace.slot(0, work.step_count() * Index{sizeof(Cycles)});
            if (!repays_threads(work, limits, reinterpret_cast<Cycles*>(starts)))
                return std::nullopt;
            memory = workspace.reserve(ParallelRun::bytes_needed(work, helpers()));
        } catch (const std::exception&) {
            return std::nullopt;  // One thread needs no more memory.
        }
        return trials_.time(&work.order(work.begin), work.cycles(), [&](bool uses_threads) {
            if (!uses_threads) return work.run_alone(scratch);
            ParallelRun run(work, limits, scratch, memory, helpers());
            crew_->run(run);
            return run.status();
        });
    }

    ThreadLimits limits_;
    ThreadPool own_pool_;
    std::shared_ptr<Crew<ParallelRun>> crew_;
    WorkspacePool workspaces_;
    ThreadTrials trials_;
    std::atomic<int> calls_{0};
};

}  // namespace weft::detail
