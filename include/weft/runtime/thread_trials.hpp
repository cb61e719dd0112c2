#pragma once

// Estimates cannot tell what moving data between cores costs on this machine, or whether the other
// cores are busy. So calls that use threads are timed, and a kind that they slow down goes without.

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>

#include <weft/core/status.hpp>
#include <weft/kernels/cost.hpp>
#include <weft/sync/brief_lock.hpp>

namespace weft::detail {

/// Whether one kind of call uses threads. It goes in rounds, each judged by its fastest call, which
/// discounts cold caches and interruptions. Paces are in nanoseconds for each estimated cycle.
class ThreadTrial {
public:
    [[nodiscard]] bool uses_threads() const noexcept { return uses_threads_; }

    void record(bool used_threads, double pace) noexcept {
        if (used_threads != uses_threads_) return;
        best_pace_ = std::min(best_pace_, pace);
        if (--calls_left_ > 0) return;

        if (!uses_threads_) {
            pace_alone_ = best_pace_;
            start_round(true, round_with_threads);
        } else if (best_pace_ < pace_alone_) {
            round_alone_ = 1;
            start_round(true, round_with_threads);
        } else {
            round_alone_ = std::min(4 * round_alone_, longest_round_alone);
            start_round(false, round_alone_);
        }
    }

private:
    static constexpr int round_with_threads = 16;
    static constexpr int longest_round_alone = 1024;
    static constexpr double no_pace = std::numeric_limits<double>::max();

    void start_round(bool uses_threads, int calls) noexcept {
        uses_threads_ = uses_threads;
        calls_left_ = calls;
        best_pace_ = no_pace;
    }

    bool uses_threads_ = true;
    int calls_left_ = round_with_threads;
    int round_alone_ = 1;  ///< Grows for as long as threads lose.
    double best_pace_ = no_pace;
    double pace_alone_ = 0.25;  ///< Until it is measured, that of a fast core.
};

/// The trials of a Session's latest kinds of large call. Thread-safe, and never allocates.
class ThreadTrials {
public:
    /// Returns `run(uses_threads)`, for some steps whose estimates add up to `cycles`.
    Status time(const void* first_step, kernels::Cycles cycles, const auto& run) noexcept {
        if (cycles > longest_doubted) return run(true);
        const Kind kind{first_step, std::countl_zero(static_cast<std::uint64_t>(cycles))};
        std::unique_lock guard(lock_);
        const bool uses_threads = trial_of(kind).uses_threads();
        guard.unlock();

        const Clock::time_point start = Clock::now();
        const Status result = run(uses_threads);
        const std::chrono::duration<double, std::nano> length = Clock::now() - start;

        // A call that failed may have stopped early.
        guard.lock();
        if (result.ok())
            trial_of(kind).record(uses_threads, length.count() / static_cast<double>(cycles));
        return result;
    }

private:
    /// A longer call loses little to a slow helper, and much to each trial without it.
    static constexpr kernels::Cycles longest_doubted = 4'000'000;

    /// Calls of one kind run the same steps, at costs within a factor of two.
    struct Kind {
        const void* first_step = nullptr;
        int magnitude = 0;

        friend bool operator==(const Kind&, const Kind&) = default;
    };

    struct Entry {
        Kind kind;
        ThreadTrial trial;
    };

    [[gnu::noinline]] ThreadTrial& trial_of(const Kind& kind) noexcept {
        for (Entry& entry : entries_) {
            if (entry.kind == kind) return entry.trial;
        }
        Entry& oldest = entries_[added_++ % entries_.size()];
        oldest = {kind, {}};
        return oldest.trial;
    }

    BriefLock lock_;
    std::size_t added_ = 0;
    std::array<Entry, 16> entries_;
};

}  // namespace weft::detail
