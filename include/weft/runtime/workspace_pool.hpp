#pragma once

#include <atomic>
#include <cstddef>
#include <thread>
#include <utility>
#include <vector>

#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>

namespace weft::detail {

/// The memory of a Session's calls: one workspace for each that has ever run at the same time.
/// A thread gets back the one that it had last, so threads share no cache line. Thread-safe.
class WorkspacePool {
    struct Workspace {
        std::atomic<Workspace*> next{nullptr};
        std::atomic<std::thread::id> last_user;

        /// Only the user writes from here on, while any thread that searches reads the above.
        alignas(alignment) std::atomic<bool> is_taken{true};
        AlignedBuffer memory;
        std::vector<AlignedBuffer> slots;
    };

public:
    WorkspacePool() = default;
    WorkspacePool(const WorkspacePool&) = delete;
    WorkspacePool& operator=(const WorkspacePool&) = delete;

    ~WorkspacePool() {
        for (Workspace* at = oldest_; at != nullptr;) delete std::exchange(at, at->next);
    }

    /// Takes a workspace only if the call asks for memory.
    class Lease {
    public:
        explicit Lease(WorkspacePool& pool) noexcept : pool_(pool) {}
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;

        ~Lease() {
            if (workspace_ != nullptr) workspace_->is_taken.store(false, std::memory_order_release);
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
            if (workspace_ == nullptr) workspace_ = &pool_.take();
            return *workspace_;
        }

        static std::byte* grown(AlignedBuffer& memory, Index bytes) {
            memory.reserve(bytes);
            return memory.data();
        }

        WorkspacePool& pool_;
        Workspace* workspace_ = nullptr;
    };

private:
    static bool try_take(Workspace& workspace) noexcept {
        return !workspace.is_taken.load(std::memory_order_relaxed) &&
               !workspace.is_taken.exchange(true, std::memory_order_acquire);
    }

    template <class = OnDemand>
    [[gnu::noinline]] Workspace& take() {
        const std::thread::id self = std::this_thread::get_id();
        for (Workspace* at = oldest_; at != nullptr; at = at->next) {
            if (at->last_user.load(std::memory_order_relaxed) == self && try_take(*at)) return *at;
        }
        Workspace& other = take_any();
        other.last_user.store(self, std::memory_order_relaxed);
        return other;
    }

    Workspace& take_any() {
        for (Workspace* at = oldest_; at != nullptr; at = at->next) {
            if (try_take(*at)) return *at;
        }
        auto* const added = new Workspace;
        std::atomic<Workspace*>* link = &oldest_;
        for (Workspace* next = nullptr; !link->compare_exchange_strong(next, added);)
            link = &std::exchange(next, nullptr)->next;
        return *added;
    }

    std::atomic<Workspace*> oldest_{nullptr};
};

}  // namespace weft::detail
