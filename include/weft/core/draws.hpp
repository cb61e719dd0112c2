#pragma once

#include <cstdint>

#include <weft/core/hash.hpp>

namespace weft::detail {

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
