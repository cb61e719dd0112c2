#pragma once

#include <cstdint>
#include <string_view>

namespace weft::detail {

using Hash = std::uint64_t;

inline constexpr Hash golden_ratio = 0x9e3779b97f4a7c15U;

/// Folds `value` into `seed`, with SplitMix64's finaliser so that every bit of both matters.
constexpr Hash mix(Hash seed, Hash value) noexcept {
    Hash bits = seed * golden_ratio + value + 1;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

/// FNV-1a. Random streams are keyed by it, so changing it changes what a seed draws.
constexpr Hash hash_of(std::string_view text) noexcept {
    Hash bits = 0xcbf29ce484222325U;
    for (const char letter : text) {
        bits = (bits ^ static_cast<unsigned char>(letter)) * 0x100000001b3U;
    }
    return bits;
}

}  // namespace weft::detail
