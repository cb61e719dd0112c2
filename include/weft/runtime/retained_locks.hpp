#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>

#include <weft/core/hash.hpp>
#include <weft/runtime/reader_slots.hpp>
#include <weft/sync/fork.hpp>

namespace weft::detail {

/// Steps that lock the same variables in the same ways have the same key, whose top bit is set.
struct KeyedAccesses {
    constexpr explicit KeyedAccesses(VariableAccesses accesses) noexcept : all(accesses) {
        for (const VariableAccess& access : all)
            key = mix(mix(mix(key, access.variable), Hash{access.reads}), Hash{access.writes});
        key |= Hash{1} << 63U;
    }

    VariableAccesses all;
    Hash key = 0;
};

/// One set of locks that a step has kept after it ended. A training step holds four variables for
/// each weight, and takes them all back with one atomic operation. Any other step that finds a lock
/// taken releases the set. Thread-safe, and never blocks.
///
/// Every operation is sequentially consistent. A step leaves the set and then looks for contenders,
/// and a contender announces itself and then looks at the set, so at least one of them releases it.
class RetainedLocks {
public:
    /// While it lives, no locks stay retained.
    class Contender {
    public:
        Contender(RetainedLocks& locks, const auto& unlock) noexcept : locks_(locks) {
            ++locks_.contenders_;
            locks_.release(unlock);
        }
        Contender(const Contender&) = delete;
        Contender& operator=(const Contender&) = delete;
        ~Contender() { --locks_.contenders_; }

    private:
        RetainedLocks& locks_;
    };

    explicit RetainedLocks(std::size_t variables)
        : accesses_(std::make_unique<VariableAccess[]>(variables)) {}

    /// Makes the caller's locks the set, if there is none. After true, `leave` must follow.
    [[nodiscard]] bool retain(VariableAccesses held) noexcept {
        if (contenders_.load() > 0 || !change(empty, in_use)) return false;
        std::copy(held.begin(), held.end(), accesses_.get());
        count_ = held.size();
        return true;
    }

    /// Takes the set back, if it is that of `key`. After true, `leave` must follow.
    [[nodiscard]] bool resume(Hash key) noexcept { return change(key, in_use); }

    void leave(Hash key, const auto& unlock) noexcept {
        state_.store(key);
        if (contenders_.load() > 0) [[unlikely]] {
            release(unlock);
        }
    }

    [[nodiscard]] bool is_in_use() const noexcept { return state_.load() == in_use; }

    void after_fork() noexcept { abandon(state_, contenders_); }

private:
    // Any other state is the key of a set that no step is using.
    static constexpr Hash empty = 0;
    static constexpr Hash in_use = 1;
    static constexpr Hash being_released = 2;

    /// Looking first keeps unrelated steps from taking the cache line away.
    bool change(Hash from, Hash to) noexcept {
        return state_.load() == from && state_.compare_exchange_strong(from, to);
    }

    [[gnu::noinline]] void release(const auto& unlock) noexcept {
        const Hash key = state_.load();
        if (key <= being_released || !change(key, being_released)) return;
        unlock(VariableAccesses{accesses_.get(), count_});
        state_.store(empty);
    }

    alignas(alignment) std::atomic<Hash> state_{empty};
    std::atomic<int> contenders_{0};

    /// A copy, since the step's own list may lie in a library that is unloaded.
    std::unique_ptr<VariableAccess[]> accesses_;
    std::size_t count_ = 0;
};

}  // namespace weft::detail
