#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <weft/core/on_demand.hpp>
#include <weft/core/queue_terms.hpp>
#include <weft/graph/queue_ops.hpp>
#include <weft/runtime/queue_status.hpp>
#include <weft/runtime/queues/element_format.hpp>
#include <weft/runtime/queues/element_pool.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/queue_stores.hpp>

namespace weft::detail {

/// The state of one of a Session's queues. Thread-safe.
class SessionQueue {
public:
    template <class = OnDemand>
    [[gnu::cold]] SessionQueue(const QueueSpec& spec, std::uint64_t seed)
        : spec_(spec), format_(spec), core_(make_core(spec, seed)) {
        if (!format_.is_small())
            elements_.emplace(format_.element_bytes(), expected_count(spec.capacity));
        core_->prepare_for(expected_count(spec.capacity));
    }

    [[nodiscard]] const QueueSpec& spec() const noexcept { return spec_; }
    [[nodiscard]] const ElementFormat& format() const noexcept { return format_; }
    [[nodiscard]] QueueCore& core() const noexcept { return *core_; }
    [[nodiscard]] std::string title() const { return "queue '" + std::string(spec_.name) + "'"; }

    /// Null unless the queue is first in, first out, and its sizes are static.
    template <class Fifo = StoredQueue<FifoStore<QueueItem>>>
    [[nodiscard]] Fifo* fast_path() const noexcept {
        const bool is_fifo = spec_.kind == QueueKind::fifo || spec_.kind == QueueKind::padding;
        return is_fifo && format_.is_static() ? static_cast<Fifo*>(core_.get()) : nullptr;
    }

    /// Constructs items with room for an element each, or throws and constructs none.
    void acquire(std::span<QueueItem> items) {
        if (elements_) return elements_->acquire(items);
        for (QueueItem& item : items) std::construct_at(&item);
    }

    void release(std::span<const QueueItem> items) noexcept {
        if (elements_) elements_->release(items);
    }

    [[nodiscard]] QueueStatus status() const {
        const QueueCounts counts = core_->counts();
        return {std::string(spec_.name), static_cast<int>(counts.size),
                counts.capacity,         static_cast<int>(counts.claimed),
                counts.waiting_dequeues, counts.waiting_enqueues,
                counts.is_closed};
    }

    void set_capacity(Index capacity) {
        if (capacity >= 0 && capacity <= spec_.min_after_dequeue) {
            throw InvalidArgumentError("weft: " + title() + " needs a capacity above " +
                                       std::to_string(spec_.min_after_dequeue) + ", not " +
                                       std::to_string(capacity));
        }
        core_->set_capacity(std::max(capacity, unbounded));
    }

    /// A queue that other threads were using or filling gives way to a closed one that says so.
    template <class = OnDemand>
    [[gnu::cold]] void after_fork() {
        if (producers == 0 && core_->was_idle() && !(elements_ && elements_->is_locked())) return;
        abandon(core_, elements_, producers);
        if (!format_.is_small()) elements_.emplace(format_.element_bytes(), 1);
        core_ = make_core(spec_, 0);
        core_->close(Closing::cancel,
                     std::make_exception_ptr(FailedPreconditionError(
                         "weft: other threads were using " + title() +
                         " when the process forked, and they stayed in the parent")));
    }

    std::atomic<bool> awaits_runner{false};  ///< It has a runner, which nobody has started.
    std::atomic<int> producers{0};           ///< The runners' threads that have not ended.

private:
    /// As many again may be on their way in or out.
    static Index expected_count(Index capacity) noexcept {
        return 2 * std::clamp<Index>(capacity, 0, 1 << 20) + 2;
    }

    template <class = OnDemand>
    static std::unique_ptr<QueueCore> make_core(const QueueSpec& spec, std::uint64_t seed) {
        const QueueRules rules{spec.capacity, spec.min_after_dequeue,
                               spec.kind == QueueKind::priority};
        if (spec.kind == QueueKind::shuffle) {
            return std::make_unique<StoredQueue<ShuffleStore<QueueItem>>>(
                rules, Draws(seed, hash_of(spec.name)));
        }
        if (spec.kind == QueueKind::priority)
            return std::make_unique<StoredQueue<PriorityStore<QueueItem>>>(rules);
        return std::make_unique<StoredQueue<FifoStore<QueueItem>>>(rules);
    }

    const QueueSpec& spec_;
    ElementFormat format_;
    std::unique_ptr<QueueCore> core_;
    alignas(alignment) std::optional<ElementPool> elements_;
};

}  // namespace weft::detail
