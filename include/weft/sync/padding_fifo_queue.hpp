#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/sync/basic_queue.hpp>
#include <weft/sync/queue_stores.hpp>

namespace weft {
namespace detail {

/// A container that can be lengthened without failing, once it has the memory.
template <class Sequence>
concept Paddable = std::is_nothrow_default_constructible_v<typename Sequence::value_type> &&
                   requires(Sequence sequence) {
                       sequence.reserve(sequence.size());
                       sequence.resize(sequence.size());
                   };

/// Pads in two steps, so that a batch that runs out of memory goes back as it came.
template <Paddable Sequence>
struct PadToLongest {
    static void reserve(void* slots, Index count) {
        const std::span batch(static_cast<Sequence*>(slots), static_cast<std::size_t>(count));
        const std::size_t length = longest(batch);
        for (Sequence& sequence : batch) sequence.reserve(length);
    }

    static void pad(std::span<Sequence> batch) noexcept {
        const std::size_t length = longest(batch);
        for (Sequence& sequence : batch) sequence.resize(length);
    }

    static std::size_t longest(std::span<const Sequence> batch) noexcept {
        std::size_t length = 0;
        for (const Sequence& sequence : batch) length = std::max(length, sequence.size());
        return length;
    }
};

}  // namespace detail

/// A `FifoQueue` of sequences, such as `std::vector<int>`, whose batches are rectangular: each
/// sequence is padded at its end, with zeros or empty values, to the longest in its batch. A single
/// dequeue is not padded. Its calls are those of `detail::BasicQueue`.
template <detail::Paddable Sequence>
class PaddingFifoQueue
    : public detail::BasicQueue<Sequence, detail::FifoStore, detail::PadToLongest<Sequence>> {
public:
    /// `capacity` is at least 1, or `weft::unbounded`. `name` appears in messages.
    explicit PaddingFifoQueue(std::ptrdiff_t capacity, std::string name = {})
        : PaddingFifoQueue::BasicQueue({.capacity = capacity}, std::move(name)) {}
};

}  // namespace weft
