#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include <weft/core/index.hpp>

namespace weft::detail::pipeline {

struct Autotune {};

/// How many items a prefetch keeps ready: a fixed number, or one that doubles whenever the buffer
/// proves too shallow.
class PrefetchDepth {
public:
    static constexpr Index most_items = 256;
    static constexpr Index most_bytes = Index{64} << 20U;

    explicit constexpr PrefetchDepth(Index items) noexcept : items_(items), limit_(items) {}
    explicit constexpr PrefetchDepth(Autotune) noexcept : items_(1), limit_(most_items) {}

    [[nodiscard]] constexpr Index items() const noexcept { return items_; }

    /// An item of this size was made. The largest so far bounds further growth.
    constexpr void note_item(Index bytes) noexcept {
        if (bytes > 0) limit_ = std::clamp(most_bytes / bytes, items_, limit_);
    }

    /// The producer has to pause, and has spent `paused` of the last `elapsed` so. One that is
    /// nearly always busy is itself the limit, and more room would only cost memory.
    constexpr void note_full(std::chrono::nanoseconds paused,
                             std::chrono::nanoseconds elapsed) noexcept {
        wants_room_ = 4 * paused >= elapsed;
    }

    /// The consumer outran the buffer. More room helps only if the producer had run out of it.
    constexpr void note_shortage() noexcept {
        if (std::exchange(wants_room_, false)) items_ += std::min(items_, limit_ - items_);
    }

private:
    Index items_;
    Index limit_;
    bool wants_room_ = false;
};

}  // namespace weft::detail::pipeline

namespace weft {

/// In place of a dataset's `prefetch` depth: find one while running.
inline constexpr detail::pipeline::Autotune autotune{};

}  // namespace weft
