#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include <weft/runtime/queues/session_queue.hpp>
#include <weft/runtime/workspace_pool.hpp>
#include <weft/sync/queue_errors.hpp>

namespace weft::detail {

/// The elements of one dequeue or enqueue in a call, and the requests that move them.
class QueueTransfer {
public:
    QueueTransfer() = default;
    QueueTransfer(const QueueTransfer&) = delete;
    QueueTransfer& operator=(const QueueTransfer&) = delete;
    ~QueueTransfer() = default;

    Take take;
    Put put;
    Reservation room;

    void attach(SessionQueue& queue, Waiter& waiter) noexcept {
        queue_ = &queue;
        take.waiter = put.waiter = room.waiter = &waiter;
    }

    [[nodiscard]] SessionQueue& queue() const noexcept { return *queue_; }
    [[nodiscard]] QueueCore& core() const noexcept { return queue_->core(); }

    /// Makes `take` ready to be posted. `memory(bytes)` lends memory for the rest of the call.
    void prepare_take(Index count, Batching how, auto memory) {
        if (count < 0) {
            throw InvalidArgumentError("weft: cannot dequeue " + std::to_string(count) +
                                       " elements from " + queue_->title());
        }
        provide_items(count, memory);
        take.slots = items_;
        take.count = count;
        take.accepts_fewer = how == Batching::up_to;
        take.is_claim = true;
    }

    /// One component of what was taken. A single element is read where it is.
    [[nodiscard]] Value taken(std::size_t component, Batching how, Index element_bytes,
                              auto memory) const {
        const ElementFormat& format = queue_->format();
        if (how == Batching::single) return format.component(*items_, component);
        Value batch{nullptr, format.batch_sizes(component, items(0, take.taken))};
        batch.data = memory(batch.byte_count(element_bytes));
        format.gather(items(0, take.taken), component, batch);
        return batch;
    }

    /// Gets elements for operands whose sizes are known. A single one's are computed in place.
    void prepare_put(std::span<Value> operands, Index count, Batching how, auto memory) {
        const ElementFormat& format = queue_->format();
        provide_items(count, memory);
        queue_->acquire(items(0, count));
        put.items = items_;
        put.count = count;
        for (QueueItem& item : items(0, count)) format.shape(item, operands, how);
        for (std::size_t c = 0; how == Batching::single && c < operands.size(); ++c)
            operands[c].data = format.component(*items_, c).data;
    }

    /// Fills the elements, once the operands are computed.
    void finish_put(std::span<const Value> operands, Batching how) {
        const ElementFormat& format = queue_->format();
        for (std::size_t c = 0; how != Batching::single && c < operands.size(); ++c)
            format.scatter(operands[c], c, items(0, put.count));
        if (queue_->spec().kind != QueueKind::priority) return;
        for (QueueItem& item : items(0, put.count))
            std::memcpy(&item.priority, format.component(item, 0).data, sizeof item.priority);
    }

    /// Frees the elements that were consumed or never landed. The queue must know no request.
    void recycle() noexcept {
        queue_->release(put.count > 0 ? items(put.landed, put.count) : items(0, take.taken));
    }

private:
    [[nodiscard]] std::span<QueueItem> items(Index begin, Index end) const noexcept {
        return {items_ + begin, items_ + end};
    }

    void provide_items(Index count, auto memory) {
        if (count <= 1) return;
        items_ = reinterpret_cast<QueueItem*>(memory(checked_product(count, sizeof(QueueItem))));
    }

    SessionQueue* queue_ = nullptr;
    QueueItem single_{};
    QueueItem* items_ = &single_;
};

}  // namespace weft::detail
