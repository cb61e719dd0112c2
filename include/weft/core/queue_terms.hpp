#pragma once

#include <cstddef>

// The words that queues in a graph and plain C++ queues have in common.

namespace weft {

/// The capacity of a queue whose enqueues never wait. Any negative capacity means the same.
inline constexpr std::ptrdiff_t unbounded = -1;

/// The type of `weft::drain`.
struct Drain {};

/// `close(weft::drain)` lets the enqueues that are already waiting land.
inline constexpr Drain drain{};

/// A second base of the error that ends an `enqueue_many` after some of its elements went in. Only
/// a batch that must enter piece by piece, such as one above the capacity, can end so.
struct [[gnu::visibility("default")]] PartialEnqueue {
    std::size_t enqueued = 0;  ///< The first so many elements are in the queue.
};

}  // namespace weft
