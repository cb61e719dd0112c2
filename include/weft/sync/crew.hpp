#pragma once

// Callers work through their own jobs, and an executor's threads drop in to help.
//
// A job lives on its caller's stack. A helper sees it only under the crew's lock or while it holds
// one of its pieces, and its task refers to a seat and not to a job. So a caller waits for nothing
// but pieces that are running, and a task that comes late finds other work or none.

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
#include <weft/sync/brief_lock.hpp>
#include <weft/sync/sleep.hpp>
#include <weft/sync/spin.hpp>
#include <weft/sync/task_executor.hpp>

namespace weft::detail {

/// Work that comes in pieces. Worker 0 is the caller, and helpers count from 1. Only `perform` runs
/// outside the crew's lock. Unless the job is done, a piece is running or can be taken.
template <class J>
concept CrewJob = requires(J& job, typename J::Piece& piece, int worker) {
    { job.take(worker) } -> std::same_as<std::optional<typename J::Piece>>;
    job.perform(piece, worker);
    { job.finish_and_take(piece, worker) } -> std::same_as<std::optional<typename J::Piece>>;
    { job.spare_pieces() } -> std::same_as<int>;
    { job.is_done() } -> std::same_as<bool>;
};

template <CrewJob Job>
class Crew {
public:
    /// `executor` is used only during `run`. If it `is_shared`, it has other tasks too.
    [[gnu::cold]] static std::shared_ptr<Crew> make(TaskExecutor& executor, int helpers,
                                                    bool is_shared) {
        std::shared_ptr<Crew> crew(new Crew(executor, helpers, is_shared));
        for (int worker = 1; worker <= helpers; ++worker) {
            crew->seats_.push_back(std::make_shared<Seat>(crew, worker));
        }
        return crew;
    }

    /// Returns once `job` is done. Thread-safe, and does not allocate.
    void run(Job& job) noexcept {
        Posting posting{&job};
        Guard guard(lock_);
        postings_.push_back(posting);
        while (!job.is_done()) {
            if (!work_on(job, 0, guard) && !spin_for_news(0, guard)) sleep_until_news(guard);
        }
        postings_.erase(posting);
    }

private:
    using Guard = std::unique_lock<BriefLock>;

    /// Bridges the gap between calls in a loop.
    static constexpr std::chrono::microseconds spin_between_jobs{100};

    /// Ten times what it takes to wake an idle core, so that sleeping loses a job a tenth at most.
    static constexpr std::chrono::microseconds spin_within_job{500};

    /// After this long, an idle helper lets a shared executor's other tasks have their turn.
    static constexpr std::chrono::milliseconds shift{10};

    struct Posting {
        Job* job = nullptr;
        Posting* next = nullptr;
    };

    /// One helper's place, and the task that fills it.
    struct Seat final : Runnable {
        enum class State : std::uint8_t { vacant, offered, taken };

        Seat(std::weak_ptr<Crew> owner, int number) noexcept
            : crew(std::move(owner)), worker(number) {}

        void run() noexcept override {
            if (const std::shared_ptr<Crew> alive = crew.lock()) alive->help(*this);
        }

        const std::weak_ptr<Crew> crew;
        const int worker;
        State state = State::vacant;
        std::thread::id offered_by;
    };

    /// Waking a thread delays the one that does it, so each brings in two, who bring in more.
    using Offers = std::array<std::optional<Task>, 2>;

    Crew(TaskExecutor& executor, int helpers, bool is_shared)
        : executor_(executor),
          is_shared_(is_shared),
          cores_(static_cast<std::size_t>(helpers) + 1, unknown_core) {}

    void help(Seat& seat) noexcept {
        Guard guard(lock_);
        if (seat.state != Seat::State::offered) return;
        // A task that is run inline brings no thread, and would only hold up its sender's piece.
        if (seat.offered_by != std::this_thread::get_id()) {
            seat.state = Seat::State::taken;
            const Clock::time_point end_of_shift = is_shared_ ? Clock::now() + shift : no_deadline;
            while (work_on_any(seat.worker, guard) ||
                   (Clock::now() < end_of_shift && idle(seat.worker, guard))) {
            }
            core_of(seat.worker) = unknown_core;
        }
        seat.state = Seat::State::vacant;
    }

    bool work_on_any(int worker, Guard& guard) noexcept {
        for (const Posting* at = postings_.front(); at != nullptr; at = at->next) {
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
            if (spare > 0) announce();
            Offers offers = offer_seats(spare - idle_helpers_);
            guard.unlock();
            send(offers);
            job.perform(*piece, worker);
            guard.lock();
            piece = job.finish_and_take(*piece, worker);
        } while (piece);
        if (worker != 0 && job.is_done()) announce();
        return true;
    }

    /// Makes up the open offers to `wanted`. An offer whose task was destroyed unrun has lapsed.
    Offers offer_seats(int wanted) noexcept {
        Offers offers;
        std::size_t count = 0;
        for (const std::shared_ptr<Seat>& seat : seats_) {
            if (wanted <= 0 || count == offers.size()) break;
            if (seat->state == Seat::State::taken) continue;
            --wanted;
            if (seat->state == Seat::State::offered && seat.use_count() > 1) continue;
            seat->state = Seat::State::offered;
            seat->offered_by = std::this_thread::get_id();
            offers[count++].emplace(seat);
        }
        return offers;
    }

    /// The sender holds a piece, which keeps its call, and so the executor, alive.
    void send(Offers& offers) const noexcept {
        for (std::optional<Task>& task : offers) {
            try {
                if (task) executor_.execute(std::move(*task));
            } catch (...) {  // NOLINT(bugprone-empty-catch): a refused offer lapses.
            }
        }
    }

    /// Tells those who wait that there are pieces to take, or that a job is done.
    void announce() noexcept {
        if (listeners_ == 0) return;
        news_.store(news_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        if (std::exchange(has_sleepers_, false)) wake_sleepers(&news_);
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
        const bool heard = spin_for_news(worker, guard);
        --idle_helpers_;
        return heard;
    }

    /// If false, nothing has been announced since the caller last held the lock.
    [[gnu::noinline]] bool spin_for_news(int worker, Guard& guard) noexcept {
        const bool is_crowded = shares_core(worker);
        const std::uint32_t known = news_.load(std::memory_order_relaxed);
        const auto heard = [&] { return news_.load(std::memory_order_relaxed) != known; };
        const Clock::duration limit = postings_.empty() ? spin_between_jobs : spin_within_job;
        ++listeners_;
        guard.unlock();
        // A thread that yields stays runnable, so the system will move it to a core that has room.
        is_crowded ? yield_until(heard, limit) : spin_until(heard, limit);
        guard.lock();
        --listeners_;
        return heard();
    }

    void sleep_until_news(Guard& guard) noexcept {
        const std::uint32_t known = news_.load(std::memory_order_relaxed);
        ++listeners_;
        has_sleepers_ = true;
        guard.unlock();
        sleep_while(news_, known, no_deadline);
        guard.lock();
        --listeners_;
    }

    TaskExecutor& executor_;
    bool is_shared_;
    std::vector<std::shared_ptr<Seat>> seats_;
    std::vector<int> cores_;  ///< Where the latest caller and each seated helper last ran.

    /// Spinning threads read only this, so it has a cache line to itself. It changes under the
    /// lock.
    alignas(alignment) SleepWord news_{0};

    alignas(alignment) IntrusiveList<Posting> postings_;
    int listeners_ = 0;          ///< Threads that wait for news. Among them are
    int idle_helpers_ = 0;       ///< helpers, who only spin,
    bool has_sleepers_ = false;  ///< and perhaps callers that have stopped spinning.
    BriefLock lock_;
};

}  // namespace weft::detail
