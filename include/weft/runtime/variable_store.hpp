#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/phrase.hpp>
#include <weft/sync/fair_lock.hpp>

namespace weft::detail {

/// Where a Session keeps one variable.
struct VariableSlot {
    std::string_view name;
    Index offset = 0;
    bool has_initial_value = false;
    Index zeroed_bytes = 0;  ///< Most variables start as zeros, which need no plan.
};

/// What one call does to one variable.
struct VariableAccess {
    std::size_t variable = 0;  ///< Among the Session's.
    int slot = 0;              ///< Among the plan's.
    bool reads = false;
    bool writes = false;
};

/// A Session's variables in one block of memory, each behind its own lock.
class VariableStore {
public:
    VariableStore(std::span<const VariableSlot> slots, Index bytes)
        : slots_(slots), memory_(bytes), states_(slots.size()) {}

    [[nodiscard]] std::byte* address(std::size_t variable) const noexcept {
        return memory_.data() + slots_[variable].offset;
    }

    /// Holds the locks of one step. Accesses come sorted by variable, so steps cannot deadlock.
    class Step {
    public:
        /// A coordinator's stop does not end this wait. It is short, and a thread that is winding
        /// up would otherwise lose a write by chance.
        Step(VariableStore& store, std::span<const VariableAccess> accesses, WaitLimits limits)
            : store_(store), accesses_(accesses) {
            limits.heeds_coordinator = false;
            for (const VariableAccess& access : accesses_) {
                FairLock& lock = store_.states_[access.variable].lock;
                const Wake wake = access.writes ? lock.lock(limits) : lock.lock_shared(limits);
                if (wake != Wake::signalled) [[unlikely]] {
                    give_up(access, wake);
                }
            }
        }

        Step(const Step&) = delete;
        Step& operator=(const Step&) = delete;
        ~Step() { unlock(accesses_); }

        void require_values() const {
            for (const VariableAccess& access : accesses_) {
                if (access.reads && !store_.states_[access.variable].has_value) [[unlikely]] {
                    refuse_unassigned(store_.slots_[access.variable].name);
                }
            }
        }

        /// Of a variable that this step holds.
        [[nodiscard]] bool has_value(std::size_t variable) const noexcept {
            return store_.states_[variable].has_value;
        }

        /// Call once the step has succeeded.
        void commit() const noexcept {
            for (const VariableAccess& access : accesses_) {
                if (access.writes) store_.states_[access.variable].has_value = true;
            }
        }

        /// Call once the other initial values are written, with every variable locked.
        void commit_initial_values() const noexcept {
            for (std::size_t v = 0; v < store_.slots_.size(); ++v) {
                const VariableSlot& slot = store_.slots_[v];
                std::fill_n(store_.address(v), slot.zeroed_bytes, std::byte{0});
                store_.states_[v].has_value = slot.has_initial_value;
            }
        }

    private:
        void unlock(std::span<const VariableAccess> held) const noexcept {
            for (const VariableAccess& access : held) {
                FairLock& lock = store_.states_[access.variable].lock;
                access.writes ? lock.unlock() : lock.unlock_shared();
            }
        }

        [[noreturn, gnu::cold]] void give_up(const VariableAccess& access, Wake wake) const {
            unlock({accesses_.data(), &access});
            throw_interrupted(wake, phrase({"variable '", store_.slots_[access.variable].name,
                                            "', which another call is using"}));
        }

        VariableStore& store_;
        std::span<const VariableAccess> accesses_;
    };

private:
    struct alignas(alignment) State {
        bool has_value = false;
        FairLock lock;
    };

    [[noreturn, gnu::cold]] static void refuse_unassigned(std::string_view name) {
        raise<FailedPreconditionError>(
            {"weft: variable '", name, "' has no value; assign it, or declare an initial value"});
    }

    std::span<const VariableSlot> slots_;
    AlignedBuffer memory_;
    std::vector<State> states_;
};

}  // namespace weft::detail
