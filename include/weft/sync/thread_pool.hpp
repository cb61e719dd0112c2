#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/task_executor.hpp>
#include <weft/sync/thread_count.hpp>

namespace weft {
namespace detail {

/// A `ThreadPool`'s threads and tasks, which `AtFork` needs to be on the heap.
class PoolThreads {
public:
    explicit PoolThreads(int size) noexcept : size_(size) {}

    [[nodiscard]] int size() const noexcept { return size_; }

    [[nodiscard]] int started() const {
        const std::lock_guard guard(mutex_);
        return static_cast<int>(threads_.size());
    }

    void execute(Task task) {
        std::unique_lock guard(mutex_);
        if (ring_.empty()) start();
        if (threads_.empty()) {
            guard.unlock();
            return task();
        }
        push(std::move(task));
        guard.unlock();
        wake_.notify_one();
    }

    [[gnu::cold]] void join() {
        {
            const std::lock_guard guard(mutex_);
            is_closing_ = true;
        }
        wake_.notify_all();
        for (std::thread& thread : threads_) thread.join();
    }

    void after_fork() noexcept { abandon(mutex_, wake_, threads_, ring_, front_, waiting_); }

private:
    /// Room for each of many Sessions to ask for every thread.
    static constexpr std::size_t tasks_per_thread = 16;

    /// All at once, so that no later call pays for a thread or allocates one.
    [[gnu::cold]] void start() {
        ring_ = std::vector<Task>(tasks_per_thread);
        try {
            while (std::cmp_less(threads_.size(), size_))
                threads_.emplace_back([this] { serve(); });
            ring_ = std::vector<Task>(tasks_per_thread * threads_.size());
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
        }
    }

    void serve() {
        while (take_and_run()) {
        }
    }

    /// The task also dies outside the lock, since what it holds may call back into the pool.
    bool take_and_run() {
        std::unique_lock guard(mutex_);
        wake_.wait(guard, [this] { return waiting_ > 0 || is_closing_; });
        if (waiting_ == 0) return false;
        const Task task = pop();
        guard.unlock();
        task();
        return true;
    }

    void push(Task task) {
        if (waiting_ == ring_.size()) grow();
        ring_[(front_ + waiting_++) % ring_.size()] = std::move(task);
    }

    /// The ring is full.
    [[gnu::cold]] void grow() {
        std::vector<Task> larger(2 * ring_.size());
        for (std::size_t i = 0; i < waiting_; ++i)
            larger[i] = std::move(ring_[(front_ + i) % ring_.size()]);
        ring_.swap(larger);
        front_ = 0;
    }

    Task pop() noexcept {
        --waiting_;
        return std::move(ring_[std::exchange(front_, (front_ + 1) % ring_.size())]);
    }

    int size_;
    mutable std::mutex mutex_;
    std::condition_variable wake_;
    std::vector<std::thread> threads_;
    std::vector<Task> ring_;  ///< Empty until the first task.
    std::size_t front_ = 0;
    std::size_t waiting_ = 0;
    bool is_closing_ = false;
    AtFork at_fork_{this};
};

}  // namespace detail

/// Threads that take tasks in order of arrival, and sleep while there are none. They all start with
/// the first task. If the system refuses some of them, the pool makes do with the rest. In a forked
/// child it starts anew, without the parent's tasks.
class ThreadPool final : public TaskExecutor {
public:
    ThreadPool() : ThreadPool(0) {}

    /// 0 stands for `default_thread_count()`. Throws InvalidArgumentError if `threads` is negative.
    [[gnu::cold]] explicit ThreadPool(int threads)
        : threads_(new detail::PoolThreads(threads == 0 ? default_thread_count() : threads)) {
        if (threads < 0) {
            detail::raise<InvalidArgumentError>(
                {"weft: a ThreadPool cannot have ", threads, " threads"});
        }
    }

    /// Blocks until every task has run, also those that tasks add meanwhile. So a task must not
    /// destroy its own pool.
    [[gnu::cold]] ~ThreadPool() override { threads_->join(); }

    /// The number of threads that it was asked for.
    [[nodiscard]] int concurrency() const noexcept override { return threads_->size(); }

    /// The number of threads that it has by now. Thread-safe.
    [[nodiscard]] int started_threads() const { return threads_->started(); }

    /// Thread-safe, and waits for no task, except that a pool that could start no thread at all
    /// runs `task` here. Allocates the first time, and when more tasks wait than ever before.
    void execute(Task task) override { threads_->execute(std::move(task)); }

private:
    std::unique_ptr<detail::PoolThreads> threads_;
};

}  // namespace weft
