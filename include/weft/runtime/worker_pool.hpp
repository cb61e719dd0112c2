#pragma once

#include <atomic>
#include <exception>
#include <memory>

#include <weft/core/on_demand.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/execution.hpp>
#include <weft/exec/parallel_run.hpp>
#include <weft/exec/parallelism.hpp>
#include <weft/runtime/workspace_pool.hpp>
#include <weft/sync/thread_pool.hpp>
#include <weft/sync/worker_group.hpp>

namespace weft::detail {

/// The threads and the memory behind a Session's large calls. Thread-safe.
template <class Later = OnDemand>
class WorkerPool final : public StepPool {
public:
    /// `limits` allow several threads. Without an executor, it has threads of its own.
    [[gnu::cold]] WorkerPool(const ThreadLimits& limits, TaskExecutor* executor)
        : limits_(limits),
          own_threads_(helpers()),
          group_(Group::make(executor != nullptr ? *executor : own_threads_, helpers(),
                             executor != nullptr)) {}

    /// Allocates only in the first call at a size, and does without threads if that fails.
    Status run(const Execution& execution, StepRange steps) noexcept override {
        // Calls that overlap divide the threads among them, since each brings one of its own.
        const int calls = calls_.fetch_add(1, std::memory_order_relaxed) + 1;
        const Status status = run_within(limits_.within(limits_.threads / calls), execution, steps);
        calls_.fetch_sub(1, std::memory_order_relaxed);
        return status;
    }

private:
    using Group = WorkerGroup<Deferred<ParallelRun, Later>>;

    [[nodiscard]] int helpers() const noexcept { return limits_.threads - 1; }

    Status run_within(const ThreadLimits& limits, const Execution& execution,
                      StepRange steps) noexcept {
        WorkspacePool::Lease workspace(workspaces_);
        std::byte* const memory =
            limits.threads > 1 ? memory_if_repaid(workspace, limits, execution, steps) : nullptr;
        if (memory == nullptr) return execution.run_serially(steps);
        ParallelRun job(execution, steps, limits, memory, helpers());
        group_->run(job);
        return job.status();
    }

    /// Null if the caller had better run the steps alone, which needs no more memory.
    std::byte* memory_if_repaid(WorkspacePool::Lease& workspace, const ThreadLimits& limits,
                                const Execution& execution, StepRange steps) const noexcept {
        try {
            // Apart from the rest, which the last call has left in its helpers' caches.
            auto* const starts = reinterpret_cast<Cycles*>(
                workspace.slot(0, execution.step_count * Index{sizeof(Cycles)}));
            if (!repays_threads(execution, steps, limits, starts)) return nullptr;
            return workspace.reserve(ParallelRun::bytes_needed(execution, helpers()));
        } catch (const std::exception&) {
            return nullptr;
        }
    }

    ThreadLimits limits_;
    ThreadPool own_threads_;
    std::shared_ptr<Group> group_;
    WorkspacePool workspaces_;
    std::atomic<int> calls_{0};
};

/// `limits` allow several threads.
template <class Later = OnDemand>
[[gnu::cold]] std::shared_ptr<StepPool> make_worker_pool(const ThreadLimits& limits,
                                                         TaskExecutor* executor) {
    return std::make_shared<WorkerPool<Later>>(limits, executor);
}

}  // namespace weft::detail
