#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/sync/fair_lock.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/process_wide.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

class SectionLock;

/// A thread that waits to enter a section.
struct SectionWait {
    std::thread::id thread;
    const SectionLock* section;
    SectionWait* next = nullptr;
};

/// A fair, exclusive lock that raises where a mutex would deadlock. The thread that enters must be
/// the one that leaves.
class SectionLock {
public:
    /// `name` and `kind` are for messages. The first may be empty.
    explicit SectionLock(std::string name, const char* kind = "critical section") noexcept
        : name_(std::move(name)), kind_(kind) {}

    /// Blocks. Raises `FailedPreconditionError` if this thread is inside already, or if it would
    /// close a circle of threads that wait for each other's sections; else as `throw_interrupted`.
    void enter(const WaitLimits& limits) {
        if (!lock_.try_lock()) [[unlikely]] {
            wait_to_enter(limits);
        }
        owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    }

    void leave() noexcept {
        owner_.store({}, std::memory_order_relaxed);
        lock_.unlock();
    }

    const std::string& name() const noexcept { return name_; }

    /// How many callers wait.
    int waiting() const { return lock_.waiting(); }

    /// What another thread was doing inside stays half done, so nobody may enter after it.
    void after_fork() noexcept {
        const bool was_held = lock_.has_writer();
        abandon(lock_);
        is_orphaned_ =
            was_held && lock_.try_lock() && (is_orphaned_ || owner() != std::this_thread::get_id());
    }

private:
    std::string description() const {
        return name_.empty() ? "an unnamed critical section" : kind_ + (" '" + name_ + "'");
    }

    std::thread::id owner() const noexcept { return owner_.load(std::memory_order_relaxed); }

    [[gnu::noinline]] void wait_to_enter(const WaitLimits& limits) {
        SectionWait self{std::this_thread::get_id(), this};
        if (is_orphaned_) {
            throw FailedPreconditionError("weft: cannot enter " + description() +
                                          ": another thread was inside when the process forked");
        }
        if (owner() == self.thread) {
            throw FailedPreconditionError("weft: cannot enter " + description() +
                                          ": this thread is already inside it");
        }
        SectionWaits& waits = process_wide().section_waits;
        std::unique_lock guard(waits.mutex);
        reject_deadlock(self.thread);
        waits.list.push_back(self);
        guard.unlock();
        const Wake wake = lock_.lock(limits);
        guard.lock();
        waits.list.erase(self);
        guard.unlock();
        if (wake != Wake::signalled) throw_interrupted(wake, description());
    }

    /// Follows the chain of owners. A listed thread can neither enter nor leave a section while we
    /// hold the graph's mutex, so a circle that we see is real. As every circle is refused, the
    /// chain ends.
    void reject_deadlock(std::thread::id self) const {
        for (const SectionLock* at = awaited_by(owner()); at; at = awaited_by(at->owner())) {
            if (at->owner() == self) {
                throw FailedPreconditionError(
                    "weft: entering " + description() + " would deadlock: its holder waits for " +
                    at->description() + ", which this thread holds; nest sections in one order");
            }
        }
    }

    static const SectionLock* awaited_by(std::thread::id thread) noexcept {
        const SectionWaits& waits = process_wide().section_waits;
        for (const auto* wait = waits.list.front(); wait != nullptr; wait = wait->next) {
            if (wait->thread == thread) return wait->section;
        }
        return nullptr;
    }

    FairLock lock_;
    std::atomic<std::thread::id> owner_{};
    std::string name_;
    const char* kind_;
    bool is_orphaned_ = false;
};

/// Is inside a section for as long as it lives.
class SectionGuard {
public:
    SectionGuard(SectionLock& section, const WaitLimits& limits) : section_(section) {
        section_.enter(limits);
    }

    SectionGuard(const SectionGuard&) = delete;
    SectionGuard& operator=(const SectionGuard&) = delete;
    ~SectionGuard() { section_.leave(); }

private:
    SectionLock& section_;
};

}  // namespace weft::detail
