#pragma once

#include <array>
#include <cstdint>

#include <weft/core/hash.hpp>

namespace weft::detail {

/// The value of a stream node: a key, and the number of the draw.
using StreamPosition = std::array<std::int64_t, 2>;

/// The draw for an initial value. No call reaches it.
inline constexpr std::uint64_t initial_draw = ~std::uint64_t{0};

constexpr StreamPosition stream_position(std::uint64_t seed, Hash name,
                                         std::uint64_t draw) noexcept {
    return {static_cast<std::int64_t>(mix(mix(0, seed), name)), static_cast<std::int64_t>(draw)};
}

/// Random integers that are the same on every platform, which <random>'s distributions are not.
class Draws {
public:
    constexpr Draws(std::uint64_t seed, std::uint64_t stream) noexcept
        : key_(mix(mix(0, seed), stream)) {}

    /// Uniform from 0 to `bound - 1`. `bound` is positive.
    constexpr std::uint64_t below(std::uint64_t bound) noexcept {
        // Without the lowest 2^64 mod bound values, every remainder is equally likely.
        const std::uint64_t rejected = (0 - bound) % bound;
        while (true) {
            const std::uint64_t bits = mix(key_, count_++);
            if (bits >= rejected) return bits % bound;
        }
    }

private:
    Hash key_;
    std::uint64_t count_ = 0;
};

}  // namespace weft::detail
