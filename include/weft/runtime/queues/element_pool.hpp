#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <weft/core/memory.hpp>
#include <weft/sync/queue_stores.hpp>
#include <weft/sync/spinlock.hpp>

namespace weft::detail {

/// One element of a Session's queue. A fixed number of bytes follows it in memory.
struct alignas(16) QueueElement {
    QueueElement* next_free = nullptr;
    AlignedBuffer heap;  ///< For components of run-time sizes. It is kept for the next use.

    [[nodiscard]] std::byte* bytes() noexcept { return reinterpret_cast<std::byte*>(this + 1); }
};

/// A small element is its own handle, and needs no pool.
union ElementHandle {
    std::byte bytes[16];
    QueueElement* pooled;
};

/// A queue moves only these, so it copies no large element while it is locked.
using QueueItem = Ranked<ElementHandle>;

/// Recycles a queue's elements. The last one freed is the next one used, so a queue that stays
/// short touches little of its memory. Thread-safe.
class ElementPool {
public:
    ElementPool(Index element_bytes, Index expected_count)
        : stride_(round_up(Index{sizeof(QueueElement)} + element_bytes, alignof(QueueElement))) {
        add_slab(std::min(expected_count, first_slab_bytes / stride_));
    }

    ElementPool(const ElementPool&) = delete;
    ElementPool& operator=(const ElementPool&) = delete;

    ~ElementPool() {
        for (const Slab& slab : slabs_) {
            for (Index i = 0; i < slab.used; ++i) std::destroy_at(at(slab, i));
        }
    }

    /// Gives each item an element, or throws and gives none.
    void acquire(std::span<QueueItem> items) {
        const std::lock_guard guard(lock_);
        if (const Index missing = std::ssize(items) - spare_; missing > 0) {
            add_slab(std::max(missing, total_));
        }
        spare_ -= std::ssize(items);
        for (QueueItem& item : items) std::construct_at(&item, QueueItem{0, {.pooled = take()}});
    }

    void release(std::span<const QueueItem> items) noexcept {
        if (items.empty()) return;
        const std::lock_guard guard(lock_);
        spare_ += std::ssize(items);
        for (const QueueItem& item : items)
            item.value.pooled->next_free = std::exchange(free_, item.value.pooled);
    }

    [[nodiscard]] bool is_locked() const noexcept { return lock_.is_held(); }

private:
    /// A capacity may be far more than will ever be used.
    static constexpr Index first_slab_bytes = Index{256} << 20;

    struct Slab {
        AlignedBuffer memory;
        Index count = 0;
        Index used = 0;
    };

    [[nodiscard]] QueueElement* at(const Slab& slab, Index position) const noexcept {
        return reinterpret_cast<QueueElement*>(slab.memory.data() + position * stride_);
    }

    void add_slab(Index count) {
        slabs_.push_back({AlignedBuffer(checked_product(count, stride_)), count});
        spare_ += count;
        total_ += count;
    }

    QueueElement* take() noexcept {
        if (free_ != nullptr) return std::exchange(free_, free_->next_free);
        while (slabs_[open_].used == slabs_[open_].count) ++open_;
        Slab& slab = slabs_[open_];
        return std::construct_at(at(slab, slab.used++));
    }

    Index stride_;
    Spinlock lock_;
    QueueElement* free_ = nullptr;
    std::vector<Slab> slabs_;
    std::size_t open_ = 0;  ///< The first slab with memory that was never used.
    Index spare_ = 0;
    Index total_ = 0;
};

}  // namespace weft::detail
