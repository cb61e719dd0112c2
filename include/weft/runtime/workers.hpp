#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/worker_pool.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/thread_count.hpp>

namespace weft::detail {

/// The `PoolSource` of a Session, or of `Threads`. Thread-safe.
class Workers {
public:
    /// Starts no thread. Throws InvalidArgumentError if a number of threads is negative.
    explicit Workers(const SessionOptions& options)
        : limits_(limits_for(options)), executor_(options.executor) {}

    [[nodiscard]] bool has_threads() const noexcept { return limits_.threads > 1; }

    /// The first call allocates, and gives null if that fails. A program whose plans are all small
    /// compiles none of the pool's code.
    template <class Later = OnDemand>
    StepPool* pool() noexcept {
        StepPool* const known = ready_.load(std::memory_order_acquire);
        return known != nullptr ? known : make_pool<Later>();
    }

    /// The next large call makes a new pool.
    void after_fork() noexcept { abandon(ready_, mutex_, pool_); }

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
        return asked.within(checks_numerics(options) ? 1 : std::clamp(lent, 0, threads) + 1);
    }

    template <class Later>
    [[gnu::cold, gnu::noinline]] StepPool* make_pool() noexcept {
        try {
            const std::lock_guard guard(mutex_);
            if (!pool_) pool_ = make_worker_pool<Later>(limits_, executor_);
            ready_.store(pool_.get(), std::memory_order_release);
            return pool_.get();
        } catch (const std::exception&) {
            return nullptr;
        }
    }

    ThreadLimits limits_;
    TaskExecutor* executor_;
    std::atomic<StepPool*> ready_{nullptr};
    std::mutex mutex_;
    std::shared_ptr<StepPool> pool_;
};

}  // namespace weft::detail
