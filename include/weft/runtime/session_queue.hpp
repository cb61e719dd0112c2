#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include <weft/core/on_demand.hpp>
#include <weft/core/queue_terms.hpp>
#include <weft/graph/queue_ops.hpp>
#include <weft/runtime/element_format.hpp>
#include <weft/runtime/element_pool.hpp>
#include <weft/runtime/queue_status.hpp>
#include <weft/sync/queue_stores.hpp>

namespace weft::detail {

/// The state of one of a Session's queues. Thread-safe.
class SessionQueue {
public:
    template <class = OnDemand>
    [[gnu::cold]] SessionQueue(const QueueSpec& spec, std::uint64_t seed)
        : spec_(spec),
          format_(spec),
          elements_(format_.element_bytes(), expected_count(spec.capacity)),
          core_(make_core(spec, seed)) {
        core_->prepare_for(expected_count(spec.capacity));
    }

    [[nodiscard]] const QueueSpec& spec() const noexcept { return spec_; }
    [[nodiscard]] const ElementFormat& format() const noexcept { return format_; }
    [[nodiscard]] ElementPool& elements() noexcept { return elements_; }
    [[nodiscard]] QueueCore& core() const noexcept { return *core_; }
    [[nodiscard]] std::string title() const { return "queue '" + std::string(spec_.name) + "'"; }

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
    ElementPool elements_;
    std::unique_ptr<QueueCore> core_;
};

}  // namespace weft::detail
