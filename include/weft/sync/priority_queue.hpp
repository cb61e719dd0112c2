#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/sync/basic_queue.hpp>
#include <weft/sync/queue_stores.hpp>

namespace weft {

/// An element of a `PriorityQueue<T>`.
template <class T>
struct Prioritized {
    std::int64_t priority;
    T value;

    friend bool operator==(const Prioritized&, const Prioritized&) = default;
};

namespace detail {

/// Keeps the heap's arrival numbers out of the elements that users see.
template <class Element>
class PrioritizedStore {
public:
    using Item = Element;

    Index grow(Index total) { return heap_.grow(total); }
    void push(Item&& item) noexcept { heap_.push({item.priority, std::move(item.value)}); }

    Item pop() noexcept {
        auto first = heap_.pop();
        return {first.priority, std::move(first.value)};
    }

    /// Has no arrival number to go by, and needs none: batches leave whole, so nothing comes back.
    void restore(Item&& item) noexcept { push(std::move(item)); }

private:
    PriorityStore<Ranked<decltype(Item::value)>> heap_;
};

}  // namespace detail

/// A thread-safe queue that gives the smallest priority first, and ties in order of arrival:
/// `queue.enqueue({3, job})`, `auto [priority, job] = queue.dequeue()`. A batch takes nothing until
/// all of it is there, so it is sorted. Its calls are those of `detail::BasicQueue`.
template <class T>
class PriorityQueue : public detail::BasicQueue<Prioritized<T>, detail::PrioritizedStore> {
public:
    /// `capacity` is at least 1, or `weft::unbounded`. `name` appears in messages.
    explicit PriorityQueue(std::ptrdiff_t capacity, std::string name = {})
        : PriorityQueue::BasicQueue({.capacity = capacity, .whole_batches = true},
                                    std::move(name)) {}
};

}  // namespace weft
