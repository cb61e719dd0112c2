#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/runtime/reader_slots.hpp>
#include <weft/runtime/retained_locks.hpp>
#include <weft/sync/fair_lock.hpp>
#include <weft/sync/fork.hpp>

namespace weft::detail {

/// A variable as a Session keeps it.
struct VariableSlot {
    std::string_view name;
    AxisSizes sizes{};
    Index bytes = 0;
    bool has_initial_value = false;
    bool starts_as_zeros = false;  ///< Most do, and those need no plan.
};

/// A Session's variables in one block of memory, each behind its own lock.
///
/// A variable that has been read several times since its last write is *read-biased*. A step that
/// only reads such variables takes a reader slot in place of their locks. A writer revokes the
/// bias, and waits for those slots. See Dice and Kogan, "BRAVO: Biased Locking for Reader-Writer
/// Locks" (2019).
class VariableStore {
public:
    /// `slots` must outlive it.
    explicit VariableStore(std::span<const VariableSlot> slots)
        : slots_(slots), states_(slots.size()), retained_(slots.size()) {
        Index bytes = 0;
        for (std::size_t v = 0; v != slots.size(); ++v) {
            states_[v].offset = bytes;
            bytes = checked_product(bytes + room_for(slots[v].bytes), 1);
        }
        memory_.reserve(bytes);
    }

    [[nodiscard]] const VariableSlot& slot(std::size_t variable) const noexcept {
        return slots_[variable];
    }

    [[nodiscard]] std::byte* address(std::size_t variable) const noexcept {
        return memory_.data() + states_[variable].offset;
    }

    /// Frees every lock. A variable that was being written loses its value.
    [[gnu::cold]] void after_fork() noexcept {
        for (State& state : states_) {
            if (state.lock.has_writer() && (!state.was_retained || retained_.is_in_use())) {
                state.has_value = false;
                state.was_torn = true;
            }
            abandon(state.lock, state.reads_since_write);
        }
        abandon(readers_);
        retained_.after_fork();
    }

    /// Holds the locks of one step. Accesses come sorted by variable, so steps cannot deadlock.
    class Locks {
    public:
        Locks(VariableStore& store, VariableAccesses accesses, const WaitLimits& limits)
            : store_(store), accesses_(accesses) {
            for (const VariableAccess& access : accesses_) {
                const Wake wake = store_.lock(access, limits);
                if (wake != Wake::signalled) [[unlikely]] {
                    give_up(access, wake);
                }
                if (access.writes) store_.states_[access.variable].was_retained = false;
            }
        }

        Locks(const Locks&) = delete;
        Locks& operator=(const Locks&) = delete;
        ~Locks() { store_.unlock(accesses_); }

        void require_values() const {
            for (const VariableAccess& access : accesses_) {
                if (access.reads && !store_.states_[access.variable].has_value) [[unlikely]] {
                    store_.refuse_unassigned(access.variable);
                }
            }
        }

        /// Of a variable that this step holds.
        [[nodiscard]] bool has_value(std::size_t variable) const noexcept {
            return store_.states_[variable].has_value;
        }

        /// Of a variable that this step writes, in place of `commit`.
        void set_has_value(std::size_t variable, bool holds) const noexcept {
            store_.states_[variable].has_value = holds;
        }

        /// Call once the step has succeeded.
        void commit() const noexcept {
            for (const VariableAccess& access : accesses_) {
                if (access.writes) store_.states_[access.variable].has_value = !access.clears;
            }
        }

        /// Leaves the locks held, for the caller to answer for.
        void disown() noexcept { accesses_ = {}; }

    private:
        template <class = OnDemand>
        [[noreturn, gnu::cold, gnu::noinline]] void give_up(const VariableAccess& access,
                                                            Wake wake) const {
            store_.unlock({accesses_.data(), &access});
            throw_interrupted(wake, str_cat({"variable '", store_.slots_[access.variable].name,
                                             "', which another call is using"}));
        }

        VariableStore& store_;
        VariableAccesses accesses_;
    };

    /// In place of `Locks`, for a step that writes nothing. `reads` must be static.
    template <class = OnDemand>
    class ReadLocks {
    public:
        ReadLocks(VariableStore& store, const VariableAccesses& reads, const WaitLimits& limits)
            : store_(store), slot_(store.take_slot(reads)) {
            if (slot_ == nullptr) [[unlikely]] {
                lock(reads, limits);
            }
        }

        ReadLocks(const ReadLocks&) = delete;
        ReadLocks& operator=(const ReadLocks&) = delete;

        ~ReadLocks() {
            if (slot_ != nullptr) store_.readers_.leave(*slot_);
        }

        void require_values() const noexcept {}  // The constructor has.
        void commit() const noexcept {}

    private:
        /// Only a variable with a value becomes read-biased, so a lock-free step need not check.
        [[gnu::noinline]] void lock(VariableAccesses reads, const WaitLimits& limits) {
            locked_.emplace(store_, reads, limits).require_values();
            for (const VariableAccess& read : reads) {
                std::atomic<int>& count = store_.states_[read.variable].reads_since_write;
                if (count.load(std::memory_order_relaxed) < reads_until_biased) ++count;
            }
        }

        VariableStore& store_;
        ReaderSlots::Slot* slot_;
        std::optional<Locks> locked_;
    };

    /// In place of `Locks`, for a step that writes, and that may be the next to want its locks.
    /// No access may clear its variable.
    template <class = OnDemand>
    class RetainingLocks {
    public:
        RetainingLocks(VariableStore& store, const KeyedAccesses& accesses,
                       const WaitLimits& limits)
            : store_(store), accesses_(accesses) {
            if (!store.retained_.resume(accesses.key)) lock(limits);
        }

        RetainingLocks(const RetainingLocks&) = delete;
        RetainingLocks& operator=(const RetainingLocks&) = delete;

        ~RetainingLocks() {
            if (!locked_) store_.retained_.leave(accesses_.key, Unlock{store_});
        }

        /// Only a step that has committed retains its locks, so one that resumes need do neither.
        void require_values() const noexcept {}
        void commit() noexcept {
            if (locked_) commit_and_retain();
        }

    private:
        [[gnu::noinline]] void lock(const WaitLimits& limits) {
            locked_.emplace(store_, accesses_.all, limits).require_values();
        }

        [[gnu::noinline]] void commit_and_retain() noexcept {
            locked_->commit();
            if (!store_.retained_.retain(accesses_.all)) return;
            for (const VariableAccess& access : accesses_.all) {
                if (access.writes) store_.states_[access.variable].was_retained = true;
            }
            locked_->disown();
            locked_.reset();
        }

        VariableStore& store_;
        const KeyedAccesses& accesses_;
        std::optional<Locks> locked_;
    };

private:
    /// Enough to repay the next writer's look at every slot.
    static constexpr int reads_until_biased = 16;

    /// The spare cache line keeps a weight and its optimizer's moments, which one loop walks
    /// together, from falling into the same cache sets.
    static constexpr Index room_for(Index bytes) noexcept {
        const Index room = round_up(bytes, alignment);
        return room % 1024 == 0 ? room + Index{alignment} : room;
    }

    struct alignas(alignment) State {
        Index offset = 0;
        bool has_value = false;
        bool was_torn = false;      ///< By a fork.
        bool was_retained = false;  ///< By the last writer. It tells a fork that none is at work.

        /// Changes only under `lock`. Its increments pass the last write on to lock-free readers.
        std::atomic<int> reads_since_write{0};
        FairLock lock;
    };

    struct Unlock {
        VariableStore& store;
        void operator()(VariableAccesses held) const noexcept { store.unlock(held); }
    };

    void unlock(VariableAccesses held) noexcept {
        for (const VariableAccess& access : held) {
            FairLock& lock = states_[access.variable].lock;
            access.writes ? lock.unlock() : lock.unlock_shared();
        }
    }

    [[nodiscard]] bool are_read_biased(VariableAccesses reads) const noexcept {
        for (const VariableAccess& read : reads) {
            if (states_[read.variable].reads_since_write.load() < reads_until_biased) return false;
        }
        return true;
    }

    /// The first look keeps new readers off the slots for which a writer waits.
    [[nodiscard]] ReaderSlots::Slot* take_slot(const VariableAccesses& reads) noexcept {
        ReaderSlots::Slot* const slot = are_read_biased(reads) ? readers_.take(reads) : nullptr;
        if (slot == nullptr || are_read_biased(reads)) return slot;
        readers_.leave(*slot);
        return nullptr;
    }

    /// As with a `FairLock`, `Wake::signalled` means acquired.
    [[nodiscard]] Wake lock(const VariableAccess& access, const WaitLimits& limits) {
        State& state = states_[access.variable];
        const bool has_lock = access.writes ? state.lock.try_lock() : state.lock.try_lock_shared();
        if (has_lock && (!access.writes ||
                         state.reads_since_write.load(std::memory_order_relaxed) == 0)) [[likely]] {
            return Wake::signalled;
        }
        return finish_locking(access, has_lock, limits);
    }

    /// A coordinator's stop does not end these waits. They are short, and a thread that is winding
    /// up would otherwise lose a write by chance.
    template <class = OnDemand>
    [[gnu::noinline]] Wake finish_locking(const VariableAccess& access, bool has_lock,
                                          const WaitLimits& calls_limits) {
        WaitLimits limits = calls_limits;
        limits.heeds_coordinator = false;
        const RetainedLocks::Contender contender(retained_, Unlock{*this});
        State& state = states_[access.variable];
        if (!access.writes) return state.lock.lock_shared(limits);

        Wake wake = has_lock ? Wake::signalled : state.lock.lock(limits);
        if (wake != Wake::signalled || state.reads_since_write.exchange(0) < reads_until_biased)
            return wake;
        wake = readers_.await_readers_of(access.variable, limits);
        if (wake != Wake::signalled) {
            state.reads_since_write =
                reads_until_biased;  // The next writer must wait for them too.
            state.lock.unlock();
        }
        return wake;
    }

    template <class = OnDemand>
    [[noreturn, gnu::cold, gnu::noinline]] void refuse_unassigned(std::size_t variable) const {
        raise<FailedPreconditionError>(
            {"weft: variable '", slots_[variable].name, "' has no value",
             states_[variable].was_torn
                 ? ", as another thread was writing it when the process forked; restore it"
                 : "; assign it, or declare an initial value"});
    }

    std::span<const VariableSlot> slots_;
    AlignedBuffer memory_;
    std::vector<State> states_;
    ReaderSlots readers_;
    RetainedLocks retained_;
};

}  // namespace weft::detail
