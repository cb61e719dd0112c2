#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include <weft/backend/cpu/simd/float_mode.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/intrusive_list.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/execution.hpp>
#include <weft/exec/parallelism.hpp>

namespace weft::detail {

/// One call's progress through its steps, as a job for a `WorkerGroup`.
///
/// The earliest ready step starts first, so a thread tends to follow one branch, as it would alone.
/// After a failure, the steps before it still run and no others start. The failure that remains is
/// then the one that a single thread would have met.
class ParallelRun {
public:
    struct Piece {
        int step = none;
        kernels::Part part{};
        int last_step = step;  ///< Moves on as the piece runs continuations.
        Status status{};
    };

    static Index bytes_needed(const Execution& execution, int helpers) noexcept {
        return helpers * execution.tasks->scratch_bytes +
               execution.step_count * Index{sizeof(Progress) + sizeof(int)};
    }

    /// `memory` is aligned, and holds `bytes_needed`.
    ParallelRun(const Execution& execution, StepRange steps, const ThreadLimits& limits,
                std::byte* memory, int helpers) noexcept
        : execution_(execution),
          tasks_(*execution.tasks),
          steps_(steps),
          limits_(limits),
          helpers_scratch_(memory),
          progress_(reinterpret_cast<Progress*>(memory + helpers * tasks_.scratch_bytes)),
          ready_(reinterpret_cast<int*>(progress_ + execution.step_count)),
          end_(steps.end),
          closed_gate_(steps.begin - 1) {
        for (int step = 0; step < execution.step_count; ++step) {
            const Precedence& order = tasks_.order[step];
            std::construct_at(progress_ + step,
                              Progress{.waits = order.waits + (order.is_gated ? 1 : 0)});
        }
        for (int step = 0; step < steps.begin; ++step) {
            for (const int follower : followers_of(step)) --progress_[follower].waits;
        }
        for (int step = steps.begin; step < end_; ++step) {
            if (progress_[step].waits == 0) make_ready(step);
        }
        open_gates();
    }

    /// A step that nobody has started comes before a part of somebody else's.
    std::optional<Piece> take(int worker) noexcept {
        if (running_pieces_ == limits_.threads) return std::nullopt;
        if (startable_steps() > 0) return take_part(start_step(), worker);
        if (!shared_.empty()) return take_part(*shared_.front(), worker);
        return std::nullopt;
    }

    void perform(Piece& piece, int worker) const noexcept {
        const kernels::FlushDenormals mode(callers_mode_);
        void* scratch = worker == 0 ? execution_.scratch
                                    : helpers_scratch_ + (worker - 1) * tasks_.scratch_bytes;
        for (int step = piece.step; step != none;) {
            const bool succeeded = execution_.run_part(step, scratch, piece.part, piece.status);
            piece.last_step = step;
            step = succeeded && piece.part.count == 1 ? continuation_of(step) : none;
        }
        prefetch_bookkeeping(piece);
    }

    std::optional<Piece> finish_and_take(const Piece& piece, int worker) noexcept {
        --running_pieces_;
        Progress& progress = progress_[piece.step];
        if (--progress.unfinished == 0) {
            pending_cycles_ -= execution_.cycles(piece.step);
            finish_step(piece.last_step, piece.status);
        }
        return progress.front < progress.back ? take_part(progress, worker) : take(worker);
    }

    /// How many more workers could be busy.
    int spare_pieces() const noexcept {
        return std::min(startable_steps() + untaken_parts_, limits_.threads - running_pieces_);
    }

    bool is_done() const noexcept { return running_steps_ == 0 && startable_steps() == 0; }

    Status status() const noexcept { return status_; }

private:
    static constexpr Cycles short_step = 16 * kernels::least_part;

    struct Progress {
        int waits = 0;
        int parts = 0;
        int front = 0;  ///< The parts from here up to `back` are untaken.
        int back = 0;
        int unfinished = 0;
        bool has_succeeded = false;
        Progress* next = nullptr;
    };

    std::span<const int> followers_of(int step) const noexcept {
        const Precedence& order = tasks_.order[step];
        return {tasks_.followers + order.first_follower, tasks_.followers + order.end_follower};
    }

    /// The step, if any, that a piece runs next without asking: the only one that waits for `step`,
    /// if it waits for nothing else and is not cut.
    int continuation_of(int step) const noexcept {
        const std::span<const int> followers = followers_of(step);
        if (followers.size() != 1 || tasks_.order[step].is_gate) return none;
        const int next = followers.front();
        const Precedence& order = tasks_.order[next];
        const bool is_free = next < steps_.end && order.waits == 1 && !order.is_gated;
        return is_free && count_parts(execution_, next, limits_) == 1 ? next : none;
    }

    /// Asks at once for the cache lines that `finish_and_take` would miss one after another.
    void prefetch_bookkeeping(const Piece& piece) const noexcept {
        prefetch_to_write(&shared_);
        prefetch_to_write(ready_);
        prefetch_to_write(progress_ + piece.step);
        for (const int follower : followers_of(piece.last_step))
            prefetch_to_write(progress_ + follower);
    }

    /// A short step stays whole if every other thread has as much to do, since a part that goes to
    /// another core takes its operands there.
    int parts_for(int step) const noexcept {
        const Cycles cycles = execution_.cycles(step);
        const bool all_have_work =
            limits_.inter_op == limits_.threads && pending_cycles_ >= cycles * limits_.threads;
        return all_have_work && cycles < short_step ? 1 : count_parts(execution_, step, limits_);
    }

    int startable_steps() const noexcept {
        if (ready_count_ == 0 || ready_[0] >= end_) return 0;
        return std::min(ready_count_, limits_.inter_op - running_steps_);
    }

    [[gnu::noinline]] void make_ready(int step) noexcept {
        if (step < end_) pending_cycles_ += execution_.cycles(step);
        ready_[ready_count_++] = step;
        std::push_heap(ready_, ready_ + ready_count_, std::greater{});
    }

    [[gnu::noinline]] Progress& start_step() noexcept {
        std::pop_heap(ready_, ready_ + ready_count_, std::greater{});
        const int step = ready_[--ready_count_];
        Progress& progress = progress_[step];
        progress.parts = parts_for(step);
        progress.back = progress.unfinished = progress.parts;
        untaken_parts_ += progress.parts;
        ++running_steps_;
        shared_.push_back(progress);
        return progress;
    }

    /// The caller works from the front and helpers from the back, so that from step to step and
    /// from call to call, each tends to find its share in its own cache.
    Piece take_part(Progress& progress, int worker) noexcept {
        const int index = worker == 0 ? progress.front++ : --progress.back;
        if (progress.front == progress.back) shared_.erase(progress);
        --untaken_parts_;
        ++running_pieces_;
        return {static_cast<int>(&progress - progress_), {index, progress.parts}};
    }

    /// A step that can fail has only one part, so `status` is that of the whole step.
    void finish_step(int step, const Status& status) noexcept {
        --running_steps_;
        if (status.ok()) {
            progress_[step].has_succeeded = true;
            for (const int follower : followers_of(step)) release(follower);
            if (step == closed_gate_) open_gates();
        } else if (step < end_) {
            end_ = step;
            status_ = status;
            status_.step = step;
        }
    }

    void release(int step) noexcept {
        if (--progress_[step].waits == 0) make_ready(step);
    }

    /// Releases the gated steps up to the next gate that has yet to succeed, itself included.
    void open_gates() noexcept {
        while (++closed_gate_ < end_) {
            const Precedence& order = tasks_.order[closed_gate_];
            if (order.is_gated) release(closed_gate_);
            if (order.is_gate && !progress_[closed_gate_].has_succeeded) return;
        }
    }

    // What running pieces read is kept off the cache lines that change.
    const Execution& execution_;
    const TaskGraph& tasks_;
    const StepRange steps_;
    const ThreadLimits limits_;
    const kernels::FloatMode callers_mode_ = kernels::FloatMode::current();
    std::byte* const helpers_scratch_;
    Progress* const progress_;
    int* const ready_;  ///< A heap, with the earliest step on top.

    alignas(alignment) IntrusiveList<Progress> shared_;  ///< Started steps with untaken parts.
    Cycles pending_cycles_ = 0;  ///< Of the steps that are ready or running.
    int end_;                    ///< No step from here on starts.
    int closed_gate_;
    int ready_count_ = 0;
    int running_steps_ = 0;
    int running_pieces_ = 0;
    int untaken_parts_ = 0;
    Status status_;
};

}  // namespace weft::detail
