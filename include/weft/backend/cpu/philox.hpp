#pragma once

// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw, "Parallel random
// numbers: as easy as 1, 2, 3" (2011).

#include <array>
#include <cstddef>
#include <cstdint>

#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// `N` blocks of four words, as `[word][block]` so that loops over the blocks vectorise.
template <std::size_t N>
using PhiloxBlocks = std::array<std::array<std::uint32_t, N>, 4>;

/// Turns each block from a counter into random bits. The key's low half is its first word.
template <std::size_t N>
constexpr PhiloxBlocks<N> philox(PhiloxBlocks<N> words, std::uint64_t key) noexcept {
    auto key_low = static_cast<std::uint32_t>(key);
    auto key_high = static_cast<std::uint32_t>(key >> 32U);
    for (int round = 0; round < 10; ++round) {
        // At -O3, GCC would otherwise unroll this loop before it could vectorise it.
#pragma GCC unroll 1
        for (std::size_t i = 0; i < N; ++i) {
            const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0][i];
            const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2][i];
            words[0][i] = static_cast<std::uint32_t>(second >> 32U) ^ words[1][i] ^ key_low;
            words[1][i] = static_cast<std::uint32_t>(second);
            words[2][i] = static_cast<std::uint32_t>(first >> 32U) ^ words[3][i] ^ key_high;
            words[3][i] = static_cast<std::uint32_t>(first);
        }
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
    return words;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
