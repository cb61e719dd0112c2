#pragma once

#include <concepts>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/data/item.hpp>
#include <weft/data/sources/generator.hpp>

namespace weft::detail::pipeline {

template <class Queue>
using Dequeued = decltype(std::declval<Queue&>().dequeue(std::stop_token{}));

template <class Queue>
concept Dequeues = Storable<Dequeued<Queue>>;

/// A queue that is only a way to reach one, as `session[q]` is.
template <class Queue>
concept HandleOfQueue = Dequeues<const Queue> && std::copy_constructible<Queue>;

/// Makes the step function that empties a queue. `Queue` is a handle, or a reference to the queue.
template <class Queue>
struct QueueFactory {
    Queue queue;

    auto operator()() const {
        return [this](const std::stop_token& stop) -> std::optional<Dequeued<Queue>> {
            try {
                return queue.dequeue(stop);
            } catch (const OutOfRangeError&) {
                return std::nullopt;
            }
        };
    }
};

}  // namespace weft::detail::pipeline

namespace weft::data {

/// The elements of one of weft's plain queues, or of `session[q]`, until it is closed and empty.
/// The queue or Session must outlive the passes. A pass blocks for elements, until it is stopped,
/// and consumes them: the next pass goes on from there. An error that the queue was closed with
/// comes after the last element.
template <class Queue>
[[nodiscard]] auto from_queue(Queue&& queue) {
    namespace pipeline = detail::pipeline;
    using Plain = std::remove_cvref_t<Queue>;
    if constexpr (pipeline::HandleOfQueue<Plain>) {
        return from_generator(pipeline::QueueFactory<Plain>{std::forward<Queue>(queue)});
    } else if constexpr (std::is_lvalue_reference_v<Queue> && pipeline::Dequeues<Queue>) {
        return from_generator(pipeline::QueueFactory<Queue>{queue});
    } else {
        static_assert(detail::holds<detail::never<Queue>>,
                      "weft: from_queue takes session[q], or a plain queue that is neither const "
                      "nor a temporary; elements must be default-constructible");
        return from_generator(&pipeline::stand_in_sequence<Queue>);
    }
}

}  // namespace weft::data
