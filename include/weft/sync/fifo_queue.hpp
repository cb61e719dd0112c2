#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <weft/sync/basic_queue.hpp>
#include <weft/sync/queue_stores.hpp>

namespace weft {

/// A thread-safe, first-in, first-out queue. Its calls are those of `detail::BasicQueue`.
template <class T>
class FifoQueue : public detail::BasicQueue<T, detail::FifoStore> {
public:
    /// `capacity` is at least 1, or `weft::unbounded`. `name` appears in messages.
    explicit FifoQueue(std::ptrdiff_t capacity, std::string name = {})
        : FifoQueue::BasicQueue({.capacity = capacity}, std::move(name)) {}
};

}  // namespace weft
