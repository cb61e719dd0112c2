#pragma once

// Only the thread that forks goes on in the child. Whatever the others held stays held there, and
// lists still name requests on their stacks, which new threads will reuse. So each object that owns
// threads or locks puts itself right before `fork` returns in the child. Nothing waits in the
// parent, and no call pays for a check.

#if !defined(_WIN32)
#include <pthread.h>
#endif

#include <memory>
#include <mutex>

#include <weft/sync/process_wide.hpp>

namespace weft::detail {

/// Makes objects anew, without their destructors: those would wait for threads that are gone, or
/// meet what one had half changed.
template <class... T>
void abandon(T&... objects) noexcept {
    (std::construct_at(std::addressof(objects)), ...);
}

/// While it lives, every forked child calls `repair(owner)`, which must not make or destroy another
/// of these. It must not be on a thread's stack, and should be its owner's last member.
class AtFork {
public:
    /// Thread-safe.
    [[gnu::cold]] AtFork(void* owner, void (*repair)(void*) noexcept) noexcept
        : owner_(owner), repair_(repair), registry_(installed_registry()) {
        const std::lock_guard guard(registry_.mutex);
        next_ = registry_.first;
        if (next_ != nullptr) next_->link_ = &next_;
        registry_.first = this;
    }

    /// Calls `owner->after_fork()`.
    template <class Owner>
    explicit AtFork(Owner* owner) noexcept
        : AtFork(owner, [](void* self) noexcept { static_cast<Owner*>(self)->after_fork(); }) {}

    AtFork(const AtFork&) = delete;
    AtFork& operator=(const AtFork&) = delete;

    [[gnu::cold]] ~AtFork() {
        const std::lock_guard guard(registry_.mutex);
        *link_ = next_;
        if (next_ != nullptr) next_->link_ = link_;
    }

private:
    struct Registry {
        std::mutex mutex;
        AtFork* first = nullptr;
    };

#if defined(_WIN32)
    /// Nothing forks there.
    static Registry& installed_registry() noexcept {
        static Registry registry;
        return registry;
    }
#else
    /// Each shared library has its own, as its handlers go when it is unloaded.
    [[gnu::visibility("hidden")]] static Registry& installed_registry() noexcept {
        static constinit Registry registry;
        static ProcessWide& shared = process_wide();
        const auto in_child = [] {
            abandon(shared);
            for (const AtFork* at = registry.first; at != nullptr; at = at->next_)
                at->repair_(at->owner_);
            registry.mutex.unlock();
        };
        [[maybe_unused]] static const int installed = ::pthread_atfork(
            [] { registry.mutex.lock(); }, [] { registry.mutex.unlock(); }, in_child);
        return registry;
    }
#endif

    void* owner_;
    void (*repair_)(void*) noexcept;
    Registry& registry_;
    AtFork* next_ = nullptr;
    AtFork** link_ = &registry_.first;  ///< What points to this one.
};

}  // namespace weft::detail
