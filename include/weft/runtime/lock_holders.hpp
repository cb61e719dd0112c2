#pragma once

#include <atomic>
#include <mutex>
#include <string_view>
#include <thread>

#include <weft/core/errors.hpp>
#include <weft/core/intrusive_list.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/sync/fork.hpp>

namespace weft::detail {

/// The threads that run a host op's callable while their step holds variables. A further call from
/// one could wait for its own locks, or for a thread that waits for them. Thread-safe.
class LockHolders {
public:
    /// Lists the calling thread for as long as it lives.
    class Entry {
    public:
        Entry(LockHolders& holders, std::string_view op) : holders_(holders), op_(op) {
            const std::lock_guard guard(holders_.mutex_);
            holders_.entries_.push_back(*this);
            holders_.is_empty_.store(false, std::memory_order_relaxed);
        }

        Entry(const Entry&) = delete;
        Entry& operator=(const Entry&) = delete;

        ~Entry() {
            const std::lock_guard guard(holders_.mutex_);
            holders_.entries_.erase(*this);
            holders_.is_empty_.store(holders_.entries_.empty(), std::memory_order_relaxed);
        }

        Entry* next = nullptr;

    private:
        friend LockHolders;

        LockHolders& holders_;
        std::string_view op_;
        std::thread::id thread_ = std::this_thread::get_id();
    };

    /// Raises `FailedPreconditionError` if the calling thread is listed.
    void refuse_own() const {
        if (!is_empty_.load(std::memory_order_relaxed)) [[unlikely]] {
            search();
        }
    }

    /// Forgets the other threads, and says whether the calling one is listed.
    [[nodiscard]] bool after_fork() noexcept {
        Entry* own = entries_.front();
        while (own != nullptr && own->thread_ != std::this_thread::get_id()) own = own->next;
        abandon(mutex_, entries_);
        if (own != nullptr) entries_.push_back(*own);
        return own != nullptr;
    }

private:
    template <class = OnDemand>
    [[gnu::cold, gnu::noinline]] void search() const {
        const std::lock_guard guard(mutex_);
        for (const Entry* entry = entries_.front(); entry != nullptr; entry = entry->next) {
            if (entry->thread_ != std::this_thread::get_id()) continue;
            raise<FailedPreconditionError>(
                {"weft: host op '", entry->op_,
                 "' cannot call its Session here, since its own call holds variables or an op's "
                 "state; pass it what it needs as operands"});
        }
    }

    mutable std::mutex mutex_;
    IntrusiveList<Entry> entries_;
    std::atomic<bool> is_empty_{true};
};

}  // namespace weft::detail
