#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/draws.hpp>
#include <weft/core/hash.hpp>
#include <weft/core/index.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/sync/fork.hpp>

namespace weft::detail {

/// A stream's name beside its hash, which a plan computes while compiling.
struct StreamName {
    std::string_view text{};
    Hash hash = hash_of(text);
};

/// All that decides the draws to come. A stream that is not listed has made none.
struct RandomState {
    struct Stream {
        std::string name;
        std::uint64_t draws = 0;
    };

    std::uint64_t seed = 0;
    std::vector<Stream> streams{};
};

/// A Session's random streams, by the hash of their names. A stream starts at its first draw, so
/// a graph may use one that the Session's roots do not reach. Thread-safe.
class RandomStreams {
public:
    explicit RandomStreams(std::uint64_t seed) noexcept : opening_seed_(seed), seed_(seed) {}

    /// Only the first draw of a stream locks and allocates.
    StreamPosition next(const StreamName& name) {
        const std::uint64_t draw = find_or_add(name).draws.fetch_add(1, std::memory_order_relaxed);
        return stream_position(seed_.load(std::memory_order_relaxed),
                               name.hash ^ variant_.load(std::memory_order_relaxed), draw);
    }

    /// Gives the copies of a Session in several processes different draws from one seed. Copy 0
    /// keeps those of a single process, and initial values stay as they are.
    void set_copy(std::uint64_t number) noexcept { variant_ = number == 0 ? 0 : mix(0, number); }

    /// The draw for an initial value. No call reaches it, and it is the same every time.
    [[nodiscard]] StreamPosition initial(const StreamName& name) const noexcept {
        return stream_position(opening_seed_, name.hash, initial_draw);
    }

    template <class = OnDemand>
    [[nodiscard]] RandomState state() const {
        RandomState state{.seed = seed_};
        for (const Stream* stream = newest_; stream != nullptr; stream = stream->next) {
            if (const std::uint64_t draws = stream->draws; draws > 0) {
                state.streams.push_back({stream->name, draws});
            }
        }
        return state;
    }

    /// If it throws, no draw has changed.
    template <class = OnDemand>
    void restore(const RandomState& state) {
        std::vector<Stream*> listed;
        listed.reserve(state.streams.size());
        for (const auto& saved : state.streams) listed.push_back(&find_or_add({saved.name}));

        seed_ = state.seed;
        for (Stream* stream = newest_; stream != nullptr; stream = stream->next) {
            stream->draws = 0;
        }
        for (std::size_t s = 0; s < listed.size(); ++s) listed[s]->draws = state.streams[s].draws;
    }

    void after_fork() noexcept { abandon(mutex_); }

private:
    struct Stream {
        Hash hash = 0;
        Stream* next = nullptr;
        std::string name;
        alignas(alignment) std::atomic<std::uint64_t> draws{0};  ///< Apart from what `find` reads.
    };

    [[nodiscard]] Stream* find(Hash hash) const noexcept {
        Stream* stream = newest_.load(std::memory_order_acquire);
        while (stream != nullptr && stream->hash != hash) stream = stream->next;
        return stream;
    }

    Stream& find_or_add(const StreamName& name) {
        if (Stream* known = find(name.hash)) return *known;
        const std::lock_guard guard(mutex_);
        if (Stream* just_added = find(name.hash)) return *just_added;
        auto stream = std::make_unique<Stream>();
        stream->hash = name.hash;
        stream->name = name.text;
        stream->next = newest_;
        Stream& added = *owned_.emplace_back(std::move(stream));
        newest_.store(&added, std::memory_order_release);
        return added;
    }

    std::uint64_t opening_seed_;
    std::atomic<std::uint64_t> seed_;
    std::atomic<Hash> variant_{0};
    std::mutex mutex_;
    std::vector<std::unique_ptr<Stream>> owned_;
    std::atomic<Stream*> newest_{nullptr};
};

}  // namespace weft::detail
