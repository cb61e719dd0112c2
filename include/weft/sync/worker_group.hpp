#pragma once

// Callers work through their own jobs, and an executor's threads join in to help.
//
// A job lives on its caller's stack. A helper sees it only under the group's lock or while it holds
// one of its pieces, and its task refers to a worker and not to a job. So a caller waits for
// nothing but pieces that are running, and a task that comes late finds other work or none.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <weft/core/index.hpp>
#include <weft/core/intrusive_list.hpp>
#include <weft/sync/sleep.hpp>
#include <weft/sync/spin.hpp>
#include <weft/sync/spinlock.hpp>
#include <weft/sync/task_executor.hpp>

namespace weft::detail {

/// Work that comes in pieces. Worker 0 is the caller, and helpers count from 1. Only `perform` runs
/// outside the group's lock. Unless the job is done, a piece is running or can be taken.
template <class J>
concept SharedJob = requires(J& job, typename J::Piece& piece, int worker) {
    { job.take(worker) } -> std::same_as<std::optional<typename J::Piece>>;
    job.perform(piece, worker);
    { job.finish_and_take(piece, worker) } -> std::same_as<std::optional<typename J::Piece>>;
    { job.spare_pieces() } -> std::same_as<int>;
    { job.is_done() } -> std::same_as<bool>;
};

template <SharedJob Job>
class WorkerGroup {
public:
    /// `executor` is used only during `run`. If it `is_shared`, it has other tasks too.
    [[gnu::cold]] static std::shared_ptr<WorkerGroup> make(TaskExecutor& executor, int helpers,
                                                           bool is_shared) {
        std::shared_ptr<WorkerGroup> group(new WorkerGroup(executor, helpers, is_shared));
        for (int worker = 1; worker <= helpers; ++worker) {
            group->helpers_.push_back(std::make_shared<Worker>(group, worker));
        }
        return group;
    }

    /// Returns once `job` is done. Thread-safe, and does not allocate.
    void run(Job& job) noexcept {
        ListedJob listed{&job};
        Guard guard(lock_);
        jobs_.push_back(listed);
        while (!job.is_done()) {
            if (!work_on(job, 0, guard) && !spin_for_work(0, guard)) sleep_until_notified(guard);
        }
        jobs_.erase(listed);
    }

private:
    using Guard = std::unique_lock<Spinlock>;

    /// Bridges the gap between calls in a loop.
    static constexpr std::chrono::microseconds spin_between_jobs{100};

    /// Ten times what it takes to wake an idle core, so that sleeping loses a job a tenth at most.
    static constexpr std::chrono::microseconds spin_within_job{500};

    /// After this long, an idle helper lets a shared executor's other tasks have their turn.
    static constexpr std::chrono::milliseconds time_slice{10};

    struct ListedJob {
        Job* job = nullptr;
        ListedJob* next = nullptr;
    };

    /// One helper, as the task that runs it.
    struct Worker final : Runnable {
        enum class State : std::uint8_t { absent, invited, working };

        Worker(std::weak_ptr<WorkerGroup> owner, int number) noexcept
            : group(std::move(owner)), worker(number) {}

        void run() noexcept override {
            if (const std::shared_ptr<WorkerGroup> alive = group.lock()) alive->help(*this);
        }

        const std::weak_ptr<WorkerGroup> group;
        const int worker;
        State state = State::absent;
        std::thread::id invited_by;
    };

    /// Waking a thread delays the one that does it, so each brings in two, who bring in more.
    using Invitations = std::array<std::optional<Task>, 2>;

    WorkerGroup(TaskExecutor& executor, int helpers, bool is_shared)
        : executor_(executor),
          is_shared_(is_shared),
          cores_(static_cast<std::size_t>(helpers) + 1, unknown_core) {}

    void help(Worker& helper) noexcept {
        Guard guard(lock_);
        if (helper.state != Worker::State::invited) return;
        // A task that is run inline brings no thread, and would only hold up its sender's piece.
        if (helper.invited_by != std::this_thread::get_id()) {
            helper.state = Worker::State::working;
            const Clock::time_point end_of_slice =
                is_shared_ ? Clock::now() + time_slice : no_deadline;
            while (work_on_any(helper.worker, guard) ||
                   (Clock::now() < end_of_slice && idle(helper.worker, guard))) {
            }
            core_of(helper.worker) = unknown_core;
        }
        helper.state = Worker::State::absent;
    }

    bool work_on_any(int worker, Guard& guard) noexcept {
        for (const ListedJob* at = jobs_.front(); at != nullptr; at = at->next) {
            if (work_on(*at->job, worker, guard)) return true;
        }
        return false;
    }

    /// Runs pieces for as long as there are any, and says whether there were.
    bool work_on(Job& job, int worker, Guard& guard) noexcept {
        auto piece = job.take(worker);
        if (!piece) return false;
        note_core(worker);
        do {
            const int spare = job.spare_pieces();
            if (spare > 0) notify();
            Invitations invitations = invite_helpers(spare - idle_helpers_);
            guard.unlock();
            send(invitations);
            job.perform(*piece, worker);
            guard.lock();
            piece = job.finish_and_take(*piece, worker);
        } while (piece);
        if (worker != 0 && job.is_done()) notify();
        return true;
    }

    /// Makes up the open invitations to `wanted`. One whose task was destroyed unrun has lapsed.
    Invitations invite_helpers(int wanted) noexcept {
        Invitations invitations;
        std::size_t count = 0;
        for (const std::shared_ptr<Worker>& helper : helpers_) {
            if (wanted <= 0 || count == invitations.size()) break;
            if (helper->state == Worker::State::working) continue;
            --wanted;
            if (helper->state == Worker::State::invited && helper.use_count() > 1) continue;
            helper->state = Worker::State::invited;
            helper->invited_by = std::this_thread::get_id();
            invitations[count++].emplace(helper);
        }
        return invitations;
    }

    /// The sender holds a piece, which keeps its call, and so the executor, alive.
    void send(Invitations& invitations) const noexcept {
        for (std::optional<Task>& task : invitations) {
            try {
                if (task) executor_.execute(std::move(*task));
            } catch (...) {  // NOLINT(bugprone-empty-catch): a refused invitation lapses.
            }
        }
    }

    /// Tells those who wait that there are pieces to take, or that a job is done.
    void notify() noexcept {
        if (waiters_ == 0) return;
        epoch_.store(epoch_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        if (std::exchange(has_sleepers_, false)) wake_sleepers(&epoch_);
    }

    int& core_of(int worker) noexcept { return cores_[static_cast<std::size_t>(worker)]; }

    /// Writes only a change, so that every core can keep a copy.
    int note_core(int worker) noexcept {
        const int core = current_core();
        if (core_of(worker) != core) core_of(worker) = core;
        return core;
    }

    /// Whether a worker's spinning could keep another from running.
    bool shares_core(int worker) noexcept {
        const int core = note_core(worker);
        return core == unknown_core || std::count(cores_.begin(), cores_.end(), core) > 1;
    }

    bool idle(int worker, Guard& guard) noexcept {
        ++idle_helpers_;
        const bool is_notified = spin_for_work(worker, guard);
        --idle_helpers_;
        return is_notified;
    }

    /// If false, nothing has been notified since the caller last held the lock.
    [[gnu::noinline]] bool spin_for_work(int worker, Guard& guard) noexcept {
        const bool is_crowded = shares_core(worker);
        const std::uint32_t known = epoch_.load(std::memory_order_relaxed);
        const auto is_notified = [&] { return epoch_.load(std::memory_order_relaxed) != known; };
        const Clock::duration limit = jobs_.empty() ? spin_between_jobs : spin_within_job;
        ++waiters_;
        guard.unlock();
        // A thread that yields stays runnable, so the system will move it to a core that has room.
        is_crowded ? yield_until(is_notified, limit) : spin_until(is_notified, limit);
        guard.lock();
        --waiters_;
        return is_notified();
    }

    void sleep_until_notified(Guard& guard) noexcept {
        const std::uint32_t known = epoch_.load(std::memory_order_relaxed);
        ++waiters_;
        has_sleepers_ = true;
        guard.unlock();
        sleep_while(epoch_, known, no_deadline);
        guard.lock();
        --waiters_;
    }

    TaskExecutor& executor_;
    bool is_shared_;
    std::vector<std::shared_ptr<Worker>> helpers_;
    std::vector<int> cores_;  ///< Where the latest caller and each working helper last ran.

    /// Spinning threads read only this, so it has a cache line to itself. It changes under the
    /// lock.
    alignas(alignment) SleepWord epoch_{0};

    alignas(alignment) IntrusiveList<ListedJob> jobs_;
    int waiters_ = 0;            ///< Threads that wait for the epoch to change. Among them are
    int idle_helpers_ = 0;       ///< helpers, who only spin,
    bool has_sleepers_ = false;  ///< and perhaps callers that have stopped spinning.
    Spinlock lock_;
};

}  // namespace weft::detail
