#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <weft/core/memory.hpp>

namespace weft::detail {

/// The memory of a Session's calls: one workspace for each that has ever run at the same time.
class WorkspacePool {
    struct Workspace {
        AlignedBuffer memory;
        std::vector<AlignedBuffer> slots;
        std::unique_ptr<Workspace> next;
    };

public:
    /// Takes a workspace only if the call asks for memory.
    class Lease {
    public:
        explicit Lease(WorkspacePool& pool) noexcept : pool_(pool) {}
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;

        ~Lease() {
            if (workspace_) pool_.give_back(std::move(workspace_));
        }

        /// Memory for one step.
        std::byte* reserve(Index bytes) { return grown(workspace().memory, bytes); }

        /// Memory that lasts from step to step.
        std::byte* slot(std::size_t index, Index bytes) {
            std::vector<AlignedBuffer>& slots = workspace().slots;
            if (index >= slots.size()) slots.resize(index + 1);
            return grown(slots[index], bytes);
        }

    private:
        Workspace& workspace() {
            if (!workspace_) workspace_ = pool_.take();
            return *workspace_;
        }

        static std::byte* grown(AlignedBuffer& memory, Index bytes) {
            memory.reserve(bytes);
            return memory.data();
        }
        WorkspacePool& pool_;
        std::unique_ptr<Workspace> workspace_;
    };

private:
    std::unique_ptr<Workspace> take() {
        const std::lock_guard guard(mutex_);
        if (!idle_) return std::make_unique<Workspace>();
        std::unique_ptr<Workspace> taken = std::move(idle_);
        idle_ = std::move(taken->next);
        return taken;
    }

    void give_back(std::unique_ptr<Workspace> workspace) {
        const std::lock_guard guard(mutex_);
        workspace->next = std::move(idle_);
        idle_ = std::move(workspace);
    }

    std::mutex mutex_;
    std::unique_ptr<Workspace> idle_;
};

}  // namespace weft::detail
