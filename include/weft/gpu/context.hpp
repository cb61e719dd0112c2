#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <weft/gpu/prefetched_batches.hpp>
#include <weft/gpu/variables.hpp>
#include <weft/gpu/workspace.hpp>
#include <weft/runtime/resources.hpp>

namespace weft::detail::gpu {

/// All that a Session has on its device. Calls share one queue, and enqueue their steps while they
/// hold their variables' locks, so the device runs them in an order that keeps them atomic.
/// Thread-safe.
class Context final : public AttachedDevice {
public:
    /// A list, so that a workspace passes between a call and the pool without an allocation.
    using Workspaces = std::list<Workspace>;

    Context(std::shared_ptr<OpenDevice> device, std::span<const HostVariable> variables)
        : device_(std::move(device)),
          prefetched_(std::make_shared<PrefetchedBatches>(device_)),
          variables_(*device_, variables) {}

    ~Context() override { device_->drain(); }

    /// Null if the Session runs on the CPU.
    static Context* of(const Resources& resources) noexcept {
        return static_cast<Context*>(resources.device());
    }

    void copy_to_host(std::size_t variable) override { variables_.copy_to_host(variable); }
    void discard(std::size_t variable) noexcept override { variables_.discard(variable); }

    [[nodiscard]] OpenDevice& device() const noexcept { return *device_; }
    [[nodiscard]] DeviceVariables& variables() noexcept { return variables_; }
    [[nodiscard]] const std::shared_ptr<PrefetchedBatches>& prefetched() const noexcept {
        return prefetched_;
    }

    /// That of the plan with this hash, which `read` describes at its first use.
    const Partition& partition(Hash plan, PlanIr (*read)(), VariableAccesses accesses) {
        device_->require_usable();
        const std::lock_guard guard(mutex_);
        if (const auto known = partitions_.find(plan); known != partitions_.end())
            return known->second;
        Partition added{read(), {}, std::vector<std::size_t>(accesses.size())};
        added.segments = Partitioner(added.plan, device_->driver().has_double()).segments;
        for (const VariableAccess& access : accesses)
            added.variables[static_cast<std::size_t>(access.slot)] = access.variable;
        return partitions_.emplace(plan, std::move(added)).first->second;
    }

    /// One workspace. There are as many as calls have ever run at once.
    Workspaces borrow() {
        Workspaces one;
        const std::lock_guard guard(mutex_);
        if (idle_.empty()) idle_.emplace_back(*device_);
        one.splice(one.end(), idle_, idle_.begin());
        return one;
    }

    void give_back(Workspaces& one) noexcept {
        if (is_forked()) return;
        const std::lock_guard guard(mutex_);
        idle_.splice(idle_.begin(), one);
    }

    const Executable& executable(Workspace& workspace, const Partition& partition,
                                 std::span<const Index> sizes) {
        const Executable* const ready = workspace.find(partition, sizes);
        return ready ? *ready : workspace.prepare(partition, sizes, kernels_, variables_);
    }

private:
    std::shared_ptr<OpenDevice> device_;
    std::shared_ptr<PrefetchedBatches> prefetched_;
    DeviceVariables variables_;
    KernelLibrary kernels_;

    std::mutex mutex_;  ///< Guards all below.
    std::map<Hash, Partition> partitions_;
    Workspaces idle_;
};

}  // namespace weft::detail::gpu
