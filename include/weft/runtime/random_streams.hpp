#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include <weft/core/hash.hpp>

namespace weft::detail {

/// The value of a stream node: a key, and the number of the draw.
using StreamPosition = std::array<std::int64_t, 2>;

/// A Session's random streams, by the hash of their names. A stream starts at its first draw, so
/// a graph may use one that the Session's roots do not reach.
class RandomStreams {
public:
    explicit RandomStreams(std::uint64_t seed) noexcept : seed_(seed) {}

    /// Thread-safe. Only the first draw of a stream locks and allocates.
    StreamPosition next(Hash name) {
        return position(name, find_or_add(name).draws.fetch_add(1, std::memory_order_relaxed));
    }

    /// The draw for an initial value. No call reaches it, and it is the same every time.
    [[nodiscard]] StreamPosition initial(Hash name) const noexcept {
        return position(name, ~std::uint64_t{0});
    }

private:
    struct Stream {
        Hash name = 0;
        std::atomic<std::uint64_t> draws{0};
        std::unique_ptr<Stream> next;
    };

    [[nodiscard]] StreamPosition position(Hash name, std::uint64_t draw) const noexcept {
        return {static_cast<std::int64_t>(mix(mix(0, seed_), name)),
                static_cast<std::int64_t>(draw)};
    }

    [[nodiscard]] Stream* find(Hash name) const noexcept {
        Stream* stream = newest_.load(std::memory_order_acquire);
        while (stream != nullptr && stream->name != name) stream = stream->next.get();
        return stream;
    }

    Stream& find_or_add(Hash name) {
        if (Stream* known = find(name)) return *known;
        const std::lock_guard guard(mutex_);
        if (Stream* just_added = find(name)) return *just_added;
        auto stream = std::make_unique<Stream>();
        stream->name = name;
        stream->next = std::move(owned_);
        owned_ = std::move(stream);
        newest_.store(owned_.get(), std::memory_order_release);
        return *owned_;
    }

    std::uint64_t seed_;
    std::mutex mutex_;
    std::unique_ptr<Stream> owned_;
    std::atomic<Stream*> newest_{nullptr};
};

}  // namespace weft::detail
