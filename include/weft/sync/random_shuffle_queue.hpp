#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <weft/core/draws.hpp>
#include <weft/sync/basic_queue.hpp>
#include <weft/sync/queue_stores.hpp>

namespace weft {

/// A thread-safe queue in which each stored element is equally likely to come next. Its calls are
/// those of `detail::BasicQueue`.
template <class T>
class RandomShuffleQueue : public detail::BasicQueue<T, detail::ShuffleStore> {
public:
    /// Until the queue is closed, a dequeue waits unless it can leave `min_after_dequeue` elements
    /// to mix with later ones. That is below `capacity`, which may be `weft::unbounded`. The same
    /// seed and the same calls give the same order. `name` appears in messages.
    RandomShuffleQueue(std::ptrdiff_t capacity, std::ptrdiff_t min_after_dequeue,
                       std::uint64_t seed = 0, std::string name = {})
        : RandomShuffleQueue::BasicQueue({.capacity = capacity, .floor = min_after_dequeue},
                                         std::move(name), detail::Draws(seed, 0)) {}
};

}  // namespace weft
