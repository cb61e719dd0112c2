#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <weft/core/memory.hpp>

namespace weft::detail {

/// The memory of a Session's calls: one workspace for each that has ever run at the same time.
class WorkspacePool {
    struct Workspace {
        AlignedBuffer memory;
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

        std::byte* reserve(Index bytes) {
            if (!workspace_) workspace_ = pool_.take();
            workspace_->memory.reserve(bytes);
            return workspace_->memory.data();
        }

    private:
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
