#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>

#include <weft/core/index.hpp>
#include <weft/core/intrusive_list.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/sync/spinlock.hpp>
#include <weft/sync/wait.hpp>

namespace weft::detail {

/// What one call does to one variable.
struct VariableAccess {
    std::size_t variable = 0;  ///< Among the Session's.
    int slot = -1;             ///< Among the plan's, if a plan uses it.
    bool reads = false;
    bool writes = false;
    bool clears = false;  ///< The write leaves it without a value.
};

using VariableAccesses = std::span<const VariableAccess>;

/// Where steps that only read show what they are reading. Each has a cache line to itself, while a
/// lock's count of readers would travel from core to core. Thread-safe.
///
/// Every operation is sequentially consistent. A reader takes a slot and then looks for writers,
/// and a writer bars readers and then looks at the slots, so at least one sees the other.
class ReaderSlots {
public:
    struct alignas(alignment) Slot {
        std::atomic<const VariableAccesses*> reads{nullptr};
    };

    /// Null if the slots that it tries are taken. Writers may look at `reads` even after `leave`,
    /// so it must be static.
    [[nodiscard]] Slot* take(const VariableAccesses& reads) noexcept {
        // A thread that meets another moves on for good, so they soon keep apart.
        static thread_local constinit std::size_t preferred = 0;
        for (int tries = 0; tries < 4; ++tries, ++preferred) {
            Slot& slot = readers_[preferred % readers_.size()];
            const VariableAccesses* empty = nullptr;
            if (slot.reads.compare_exchange_strong(empty, &reads)) return &slot;
        }
        return nullptr;
    }

    void leave(Slot& slot) noexcept {
        const VariableAccesses* const reads = slot.reads.exchange(nullptr);
        if (has_writers_.load()) [[unlikely]] {
            tell_writers(reads);
        }
    }

    /// Blocks until no slot shows `variable`, to which new readers must have been barred.
    /// `Wake::signalled` means that none does. Anything else is why it gave up.
    [[nodiscard, gnu::cold]] Wake await_readers_of(std::size_t variable, const WaitLimits& limits) {
        Writer self{variable, Waiter(limits)};
        lock_.lock();
        writers_.push_back(self);
        has_writers_ = true;
        lock_.unlock();

        Wake wake = Wake::signalled;
        for (const Slot& slot : readers_) {
            while (wake == Wake::signalled && includes(slot.reads.load(), variable))
                wake = self.waiter.sleep();
        }

        const std::lock_guard guard(lock_);
        writers_.erase(self);
        has_writers_ = !writers_.empty();
        return wake;
    }

private:
    struct Writer {
        std::size_t variable;
        Waiter waiter;
        Writer* next = nullptr;
    };

    static bool includes(const VariableAccesses* reads, std::size_t variable) noexcept {
        if (reads == nullptr) return false;
        for (const VariableAccess& read : *reads) {
            if (read.variable == variable) return true;
        }
        return false;
    }

    template <class = OnDemand>
    [[gnu::noinline]] void tell_writers(const VariableAccesses* reads) noexcept {
        Wakeups wakeups;
        const std::lock_guard guard(lock_);
        for (Writer* writer = writers_.front(); writer != nullptr; writer = writer->next) {
            if (includes(reads, writer->variable)) writer->waiter.signal([] {}, wakeups);
        }
    }

    std::array<Slot, 64> readers_;
    std::atomic<bool> has_writers_{false};
    Spinlock lock_;
    IntrusiveList<Writer> writers_;
};

}  // namespace weft::detail
