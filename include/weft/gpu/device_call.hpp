#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <exception>
#include <functional>
#include <span>

#include <weft/exec/execution.hpp>
#include <weft/gpu/context.hpp>

namespace weft::detail::gpu {

/// Joins the copies of neighbouring values into one.
template <class Copy>
class CoalescedCopies {
public:
    /// `copy(offset, bytes)` is within an arena and its staging memory.
    explicit CoalescedCopies(Copy copy) noexcept : copy_(copy) {}

    void add(Index offset, Index bytes) {
        if (bytes == 0) return;
        if (offset != round_up(end_, device_alignment)) flush();
        if (begin_ == end_) begin_ = offset;
        end_ = offset + bytes;
    }

    void flush() {
        if (begin_ != end_) copy_(begin_, static_cast<std::size_t>(end_ - begin_));
        begin_ = end_;
    }

private:
    Copy copy_;
    Index begin_ = 0;
    Index end_ = 0;
};

/// Takes one call through its segments. It waits for the device only at the end of one that has a
/// value or a check to bring back, and for the previous call's uploads.
class DeviceCall : public Offload {
public:
    /// Raises if memory is short or a kernel does not build. Nothing has run by then.
    DeviceCall(Context& context, const Partition& partition, std::span<const Index> sizes,
               void* const* addresses)
        : lease_(context),
          context_(context),
          partition_(partition),
          sizes_(sizes.data()),
          addresses_(addresses),
          executable_(context.executable(workspace(), partition, sizes)) {}

    DeviceCall(const DeviceCall&) = delete;
    DeviceCall& operator=(const DeviceCall&) = delete;

    Status run(const Execution& execution, StepRange steps) noexcept override {
        if (steps.size() > 0 && steps.end == partition_.plan.own_steps)
            steps.end = static_cast<int>(partition_.plan.steps.size());
        try {
            auto launch = executable_.launches.begin();
            for (const Segment& segment : partition_.segments) {
                const StepRange part{std::max(steps.begin, segment.steps.begin),
                                     std::min(steps.end, segment.steps.end)};
                const auto& own_launch = *launch++;
                if (part.size() <= 0) continue;
                context_.variables().prepare(partition_, part, segment.site);
                const Status status = segment.site == Site::host
                                          ? run_on_host(execution, part)
                                          : run_on_device(execution, segment, part, own_launch);
                if (status.ok()) continue;
                prepare_to_undo(status.step);
                return status;
            }
            return {};
        } catch (const std::exception& error) {
            // Steps return, so that MPI can end its job. `finish` raises.
            thrown_ = std::current_exception();
            return {.code = Status::Code::refused,
                    .op = OpenDevice::cause_of(error),
                    .reason = "the call has failed"};
        }
    }

    /// Passes on the call's status, or raises what the device did.
    [[nodiscard]] Status finish(const Status& status) const {
        if (thrown_) std::rethrow_exception(thrown_);
        return status;
    }

protected:
    ~DeviceCall() {
        // A prefetched feed's memory may be reused as soon as the call has returned.
        if (is_copying_a_feed_) context_.device().drain(workspace().event);
    }

private:
    struct Lease {
        explicit Lease(Context& owner) : context(owner), one(owner.borrow()) {}
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;
        ~Lease() { context.give_back(one); }

        Context& context;
        Context::Workspaces one;
    };

    [[nodiscard]] Workspace& workspace() noexcept { return lease_.one.front(); }

    [[nodiscard]] std::span<std::byte> on_host(const Value& value) const noexcept {
        auto* const elements = static_cast<std::byte*>(addresses_[value.address]);
        return {elements, elements + value.bytes(sizes_)};
    }

    /// The host is about to write these variables again, which the device may have read meanwhile.
    void prepare_to_undo(int failed_step) {
        for (int step = 0; step < failed_step; ++step) {
            if (partition_.steps({step, step + 1}).front().can_be_undone)
                context_.variables().prepare(partition_, {step, step + 1}, Site::host);
        }
    }

    Status run_on_host(const Execution& execution, StepRange steps) const noexcept {
        const int own_steps = partition_.plan.own_steps;
        const StepRange own{std::min(steps.begin, own_steps), std::min(steps.end, own_steps)};
        const Status status = execution.run_on_host(own);
        if (!status.ok()) return status;
        for (const StepIr& commit : partition_.steps({std::max(steps.begin, own.end), steps.end}))
            std::ranges::copy(on_host(commit.reads[0]), on_host(commit.writes[0]).begin());
        return status;
    }

    Status run_on_device(const Execution& execution, const Segment& segment, StepRange steps,
                         const std::function<void()>& launch) {
        int failed_step = none;
        context_.device().use([&](Device& driver) {
            if (steps.begin == segment.steps.begin) upload(driver, segment);
            if (execution.observer != nullptr) {
                launch_timed(driver, steps, *execution.observer);
            } else if (steps.size() < segment.steps.size()) {
                driver.launch(executable_.commands_of(steps));
            } else if (launch) {
                launch();
            }
            if (steps.end == segment.steps.end) failed_step = download(driver, segment);
        });
        return failed_step == none ? Status{} : explain(execution, failed_step);
    }

    void upload(Device& driver, const Segment& segment) {
        const ArenaLayout& layout = executable_.layout;
        Workspace& memory = workspace();
        // This also keeps calls that return nothing from running far ahead of the device.
        if (memory.event) driver.wait(memory.event);
        CoalescedCopies copies([&](Index offset, std::size_t bytes) {
            driver.upload(Queue::compute, memory.arena() + offset,
                          {memory.staging() + offset, bytes});
        });
        for (const Value& value : segment.uploads) {
            const std::span<const std::byte> bytes = on_host(value);
            const Index offset = layout.offset(value);
            if (bytes.empty()) continue;
            if (const auto prefetched = context_.prefetched()->find(bytes)) {
                driver.copy(memory.arena() + offset, *prefetched, std::ssize(bytes));
                is_copying_a_feed_ = true;
            } else {
                std::ranges::copy(bytes, memory.staging() + offset);
                copies.add(offset, std::ssize(bytes));
            }
        }
        if (segment.can_fail) {
            std::memset(memory.staging() + layout.failure_offset(), 0, sizeof(int));
            copies.add(layout.failure_offset(), sizeof(int));
        }
        copies.flush();
        driver.record(Queue::compute, memory.event);
    }

    void launch_timed(Device& driver, StepRange steps, const StepObserver& observer) {
        driver.finish(Queue::compute, workspace().event);
        for (int step = steps.begin; step < steps.end; ++step) {
            const auto start = std::chrono::steady_clock::now();
            driver.launch(executable_.commands_of({step, step + 1}));
            driver.finish(Queue::compute, workspace().event);
            if (step < partition_.plan.own_steps) observer.record(step, start);
        }
    }

    /// Returns the step that has failed, or `none`.
    int download(Device& driver, const Segment& segment) {
        if (!segment.can_fail && segment.downloads.empty()) return none;
        const ArenaLayout& layout = executable_.layout;
        Workspace& memory = workspace();
        CoalescedCopies copies([&](Index offset, std::size_t bytes) {
            driver.download({memory.staging() + offset, bytes}, memory.arena() + offset);
        });
        if (segment.can_fail) copies.add(layout.failure_offset(), sizeof(int));
        for (const Value& value : segment.downloads)
            copies.add(layout.offset(value), value.bytes(sizes_));
        copies.flush();
        driver.finish(Queue::compute, memory.event);
        is_copying_a_feed_ = false;

        int failure = 0;
        if (segment.can_fail)
            std::memcpy(&failure, memory.staging() + layout.failure_offset(), sizeof failure);
        if (failure != 0) return failure - 1;
        for (const Value& value : segment.downloads) {
            const std::span<std::byte> bytes = on_host(value);
            std::copy_n(memory.staging() + layout.offset(value), bytes.size(), bytes.begin());
        }
        return none;
    }

    /// Runs a failed step again on the CPU, whose status has the cause. No later step has touched
    /// its operands.
    Status explain(const Execution& execution, int step) {
        const StepRange failed{step, step + 1};
        context_.variables().prepare(partition_, failed, Site::host);
        context_.device().use([&](Device& driver) {
            for (const Value& value : partition_.steps(failed).front().reads) {
                // The others were the host's to begin with, and may be read-only.
                const bool is_computed =
                    value.place == Place::buffer || value.place == Place::result;
                if (is_computed && !on_host(value).empty())
                    driver.download(on_host(value),
                                    workspace().arena() + executable_.layout.offset(value));
            }
            driver.finish(Queue::compute, workspace().event);
        });
        const Status status = execution.run_serially(failed);
        if (status.ok()) raise<DeviceError>({"weft: step ", step, " failed only on the device"});
        return status;
    }

    Lease lease_;
    Context& context_;
    const Partition& partition_;
    const Index* sizes_;
    void* const* addresses_;
    const Executable& executable_;
    bool is_copying_a_feed_ = false;
    std::exception_ptr thrown_;
};

}  // namespace weft::detail::gpu
