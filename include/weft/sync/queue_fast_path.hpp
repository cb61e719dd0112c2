#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include <weft/core/index.hpp>
#include <weft/sync/queue_requests.hpp>
#include <weft/sync/spin.hpp>
#include <weft/sync/spinlock.hpp>

namespace weft::detail {

/// How single items pass through a first-in, first-out ring while nobody waits. Each end
/// has its own lock and cache line, and looks at the other's only when it has used up what it knew
/// of. Holding both locks closes the fast path, and guards the whole queue.
class QueueFastPath {
public:
    /// The queue's state when the fast path opens. Positions count from its front at that time.
    struct Limits {
        bool is_open = false;
        Index size = 0;
        Index room = 0;   ///< What its capacity still allows.
        Index space = 0;  ///< What its memory still allows.
    };

    /// What has passed since then.
    struct Counts {
        Index added = 0;
        Index removed = 0;
    };

    /// Calls `construct(position, last)` for a new item, where the places up to `last` are known
    /// to be free too. False if adding it takes the queue's full rules.
    bool add(const auto& construct, Blocking blocking) noexcept {
        return pass(back_, front_, construct, blocking);
    }

    /// The same, with `move_out(position, last)` for the first item.
    bool remove(const auto& move_out, Blocking blocking) noexcept {
        return pass(front_, back_, move_out, blocking);
    }

    [[nodiscard]] bool is_locked() const noexcept {
        return back_.lock.is_held() || front_.lock.is_held();
    }

    /// Locks both ends.
    Counts close() noexcept {
        back_.lock.lock();
        front_.lock.lock();
        return {back_.passed.load(std::memory_order_relaxed),
                front_.passed.load(std::memory_order_relaxed)};
    }

    /// Unlocks them.
    void reopen(const Limits& limits) noexcept {
        const bool has_space = limits.room <= limits.space;
        back_.restart(limits.is_open, limits.size, has_space ? limits.room : limits.space,
                      has_space);
        front_.restart(limits.is_open, 0, limits.size, true);
        front_.lock.unlock();
        back_.lock.unlock();
    }

private:
    enum class Attempt : std::uint8_t { passed, too_early, refused };

    struct alignas(2 * alignment) End {
        Spinlock lock;
        bool is_open = false;
        bool lead_is_final = false;  ///< Not even the full rules would let it go further.
        Index first_position = 0;
        Index lead = 0;  ///< How many more may pass here than at the other end.
        Index known_limit = 0;

        /// Releases the items, or the empty places, to the other end.
        std::atomic<Index> passed{0};

        void restart(bool opens, Index position, Index new_lead, bool is_final) noexcept {
            is_open = opens;
            lead_is_final = is_final;
            first_position = position;
            lead = new_lead;
            known_limit = opens ? lead : 0;
            passed.store(0, std::memory_order_relaxed);
        }
    };

    static Attempt attempt(End& end, const End& other, const auto& move) noexcept {
        const std::lock_guard guard(end.lock);
        const Index passed = end.passed.load(std::memory_order_relaxed);
        if (passed >= end.known_limit) [[unlikely]] {
            if (!end.is_open) return Attempt::refused;
            end.known_limit = end.lead + other.passed.load(std::memory_order_acquire);
            if (passed >= end.known_limit)
                return end.lead_is_final ? Attempt::too_early : Attempt::refused;
        }
        move(end.first_position + passed, end.first_position + end.known_limit - 1);
        end.passed.store(passed + 1, std::memory_order_release);
        return Attempt::passed;
    }

    /// A caller that would have to wait first pauses for a few microseconds. Waiting at
    /// once would close the fast path, and hold the other end to one item for each round trip.
    static bool pass(End& end, const End& other, const auto& move, Blocking blocking) noexcept {
        for (Backoff backoff(32, 128);;) {
            const Attempt outcome = attempt(end, other, move);
            if (outcome != Attempt::too_early) [[likely]] {
                return outcome == Attempt::passed;
            }
            const bool may_spin =
                blocking == Blocking::yes && SpinBudget::get() > Clock::duration::zero();
            if (!may_spin || !backoff.pause()) return false;
        }
    }

    End back_;
    End front_;
};

}  // namespace weft::detail
