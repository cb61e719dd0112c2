#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <weft/core/queue_terms.hpp>
#include <weft/graph/queue_rules.hpp>

namespace weft {

/// A queue that a `Session` owns. Its members make nodes; `session[queue]` acts at once.
template <Name Label, class Base, class... Components>
struct [[nodiscard]] Queue : Base {
    static constexpr Name name = Label;

    /// The effect that adds one element, given a value for each component. It waits for room.
    /// Equal enqueues are one node, so give a second one a name: `q.enqueue<"again">(1_w)`.
    template <Name Tag = "", class... Values>
    constexpr auto enqueue(Values... values) const noexcept {
        return detail::enqueue<Label, detail::Batching::single, Tag, Base>(Parts{}, values...);
    }

    /// Adds an element for each index of the values' first axis, with no other between them.
    template <Name Tag = "", class... Values>
    constexpr auto enqueue_many(Values... values) const noexcept {
        return detail::enqueue<Label, detail::Batching::many, Tag, Base>(Parts{}, values...);
    }

    /// The next element: a node, or a list of several components. It waits for one. Dequeues with
    /// two names take two elements.
    template <Name Which>
    constexpr auto dequeue() const noexcept {
        return detail::dequeue<Label, Which, detail::Batching::single, 1, 1, Base>(Parts{});
    }

    /// The next `Count` elements, stacked along a new first axis.
    template <Name Which, std::ptrdiff_t Count>
    constexpr auto dequeue_many() const noexcept {
        return batch<Which, detail::Batching::many, Count, (Count < 0 ? 0 : Count)>();
    }

    /// The same, but a closed queue gives what it has left. `Length` names the new axis.
    template <Name Which, std::ptrdiff_t Count,
              Dim Length = detail::default_batch_size<detail::Component<Components>...>>
    constexpr auto dequeue_up_to() const noexcept {
        static_assert(detail::holds<(!Length.is_static())>,
                      "weft: dequeue_up_to's length is a weft::dim");
        return batch<Which, detail::Batching::up_to, Count, Length>();
    }

    /// These two show the queue before the call's own ops on it, unless `after` says otherwise.
    constexpr auto size() const noexcept {
        return detail::ActingOn<detail::Observe<true>, int, weft::Shape<>, Base>{};
    }
    constexpr auto is_closed() const noexcept {
        return detail::ActingOn<detail::Observe<false>, bool, weft::Shape<>, Base>{};
    }

    /// The effect that refuses further enqueues and cancels those that wait. Dequeues get what is
    /// left, and then `OutOfRangeError`. It never waits, and can be repeated.
    constexpr auto close() const noexcept {
        return detail::ActingOn<detail::Close<false>, void, weft::Shape<>, Base>{};
    }

    /// The same, but the enqueues that wait still land.
    constexpr auto close(Drain) const noexcept {
        return detail::ActingOn<detail::Close<true>, void, weft::Shape<>, Base>{};
    }

private:
    using Parts = List<detail::Component<Components>...>;

    template <Name Which, detail::Batching How, std::ptrdiff_t Count, Dim Length>
    static constexpr auto batch() noexcept {
        static_assert(detail::holds<(Count >= 0)>,
                      "weft: a dequeue cannot take a negative number of elements");
        return detail::dequeue<Label, Which, How, (Count < 0 ? 0 : Count), Length, Base>(Parts{});
    }
};

namespace detail {

template <Name Label, QueueKind Kind, Index Capacity, Index MinAfterDequeue, class... Components>
constexpr auto declare_queue() noexcept {
    constexpr bool typed =
        sizeof...(Components) > 0 && (Element<typename Component<Components>::Element> && ...);
    constexpr bool floor_fits =
        MinAfterDequeue >= 0 && (Capacity <= 0 || MinAfterDequeue < Capacity);
    static_assert(detail::holds<(!Label.view().empty())>, "weft: a name cannot be empty");
    static_assert(typed,
                  "weft: a queue has one or more components, each an element type or a "
                  "weft::Tensor");
    static_assert(detail::holds<(Capacity != 0)>,
                  "weft: a queue's capacity is positive, or weft::unbounded");
    static_assert(floor_fits, "weft: min_after_dequeue is at least 0 and below the capacity");

    if constexpr (typed) {
        using Op = QueueOp<Label, Kind, std::max(Capacity, unbounded), MinAfterDequeue,
                           Component<Components>...>;
        constexpr bool valid = Capacity != 0 && floor_fits;
        return Queue<Label, std::conditional_t<valid, MakeNode<Op, void, Shape<>>, PoisonEffect>,
                     Components...>{};
    } else {
        return Queue<Label, PoisonEffect, float>{};
    }
}

}  // namespace detail

/// First in, first out. A component is an element type or a `weft::Tensor`.
template <Name Label, std::ptrdiff_t Capacity, class... Components>
constexpr auto fifo_queue() noexcept {
    return detail::declare_queue<Label, detail::QueueKind::fifo, Capacity, 0, Components...>();
}

/// First in, first out. A batch pads each run-time size with zeros, to its longest element's.
template <Name Label, std::ptrdiff_t Capacity, class... Components>
constexpr auto padding_fifo_queue() noexcept {
    return detail::declare_queue<Label, detail::QueueKind::padding, Capacity, 0, Components...>();
}

/// Gives its elements in a random order, keyed by the Session's seed and its name. Until it is
/// closed, a dequeue leaves at least `MinAfterDequeue` behind.
template <Name Label, std::ptrdiff_t Capacity, std::ptrdiff_t MinAfterDequeue, class... Components>
constexpr auto random_shuffle_queue() noexcept {
    return detail::declare_queue<Label, detail::QueueKind::shuffle, Capacity, MinAfterDequeue,
                                 Components...>();
}

/// An element starts with one more component, its `std::int64_t` priority. The smallest comes out
/// first, and ties in order of arrival.
template <Name Label, std::ptrdiff_t Capacity, class... Components>
constexpr auto priority_queue() noexcept {
    return detail::declare_queue<Label, detail::QueueKind::priority, Capacity, 0, std::int64_t,
                                 Components...>();
}

}  // namespace weft
