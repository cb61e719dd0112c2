#pragma once

// Random arrays. Element i depends only on the `Draw` and on i: not on the array's size, nor on the
// target's vector width.

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/philox.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Names one array of random numbers: a stream, and a call within it.
struct Draw {
    std::uint64_t key;
    std::uint64_t call;
};

namespace sampling {

/// Elements are made in batches of this many Philox blocks, on every target.
inline constexpr std::size_t blocks = 16;

using Bits = PhiloxBlocks<blocks>;

/// The values that one batch of bits yields. Each takes one word, or two if it is wider.
template <class T>
using Batch = std::array<T, sizeof(Bits) / sizeof(T)>;

/// The counter holds the block's number in 56 bits, the attempt in 8 and the call in 64.
inline Bits random_bits(Draw draw, std::uint64_t batch, std::uint8_t attempt) noexcept {
    const std::uint64_t first_block = batch * blocks | std::uint64_t{attempt} << 56U;
    Bits counters;
    for (std::uint32_t i = 0; i < blocks; ++i) {
        counters[0][i] = static_cast<std::uint32_t>(first_block) + i;
        counters[1][i] = static_cast<std::uint32_t>(first_block >> 32U);
        counters[2][i] = static_cast<std::uint32_t>(draw.call);
        counters[3][i] = static_cast<std::uint32_t>(draw.call >> 32U);
    }
    return philox(counters, draw.key);
}

inline Batch<std::uint64_t> wide_words(const Bits& bits) noexcept {
    Batch<std::uint64_t> words;
    for (std::size_t i = 0; i < blocks; ++i) {
        words[i] = std::uint64_t{bits[1][i]} << 32U | bits[0][i];
        words[blocks + i] = std::uint64_t{bits[3][i]} << 32U | bits[2][i];
    }
    return words;
}

/// Keeps only as many bits as `T` holds exactly, so no value rounds up to 1.
template <std::floating_point T>
Batch<T> uniform(const Bits& bits) noexcept {
    Batch<T> values;
    if constexpr (std::same_as<T, float>) {
        for (std::size_t word = 0; word < bits.size(); ++word) {
            for (std::size_t i = 0; i < blocks; ++i) {
                values[word * blocks + i] = static_cast<float>(bits[word][i] >> 8U) * 0x1p-24f;
            }
        }
    } else {
        const auto words = wide_words(bits);
        for (std::size_t i = 0; i < words.size(); ++i) {
            values[i] = static_cast<double>(words[i] >> 11U) * 0x1p-53;
        }
    }
    return values;
}

/// The Box-Muller transform. It uses <cmath>, since vector approximations differ between targets.
template <std::floating_point T>
Batch<T> normal(const Bits& bits) noexcept {
    Batch<T> values = uniform<T>(bits);
    for (std::size_t i = 0; i < values.size(); i += 2) {
        const T radius = sqrt(Single<T>(-2 * std::log(1 - values[i])))[0];
        const T angle = 2 * std::numbers::pi_v<T> * values[i + 1];
        values[i] = radius * std::cos(angle);
        values[i + 1] = radius * std::sin(angle);
    }
    return values;
}

/// Fills `out` with `finish(value)` for values from `sample(bits)`. A value for which
/// `reject(value)` holds is replaced by the one at its position in the batch's next attempt.
template <class T>
void fill(T* out, Index size, Draw draw, auto sample, auto reject, auto finish,
          std::uint64_t first_batch = 0) noexcept {
    for (std::uint64_t batch = first_batch; size > 0; ++batch) {
        auto values = sample(random_bits(draw, batch, 0));
        const Index count = std::min(size, static_cast<Index>(values.size()));
        const auto end = values.begin() + count;
        for (std::uint8_t attempt = 1; std::any_of(values.begin(), end, reject); ++attempt) {
            const auto others = sample(random_bits(draw, batch, attempt));
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (reject(values[i])) values[i] = others[i];
            }
        }
        out = std::transform(values.begin(), end, out, finish);
        size -= count;
    }
}

inline constexpr auto never = [](auto) { return false; };
inline constexpr auto unchanged = [](auto value) { return value; };

}  // namespace sampling

/// Uniform in [0, 1).
template <std::floating_point T>
void fill_uniform(T* out, Index size, Draw draw, Part part = {}) noexcept {
    constexpr auto batch_size = static_cast<Index>(sampling::Batch<T>{}.size());
    const Range own = part.of(size, batch_size);
    sampling::fill(out + own.first, own.size, draw, sampling::uniform<T>, sampling::never,
                   sampling::unchanged, static_cast<std::uint64_t>(own.first / batch_size));
}

/// Mean 0 and deviation 1.
template <std::floating_point T>
void fill_normal(T* out, Index size, Draw draw) noexcept {
    sampling::fill(out, size, draw, sampling::normal<T>, sampling::never, sampling::unchanged);
}

/// As `fill_normal`, but values two deviations or more from the mean are drawn again.
template <std::floating_point T>
void fill_truncated_normal(T* out, Index size, Draw draw) noexcept {
    const auto too_far = [](T value) { return std::abs(value) >= 2; };
    sampling::fill(out, size, draw, sampling::normal<T>, too_far, sampling::unchanged);
}

/// Uniform in [low, high), without bias. An empty range gives `low`.
template <std::integral T>
void fill_integers(T* out, Index size, T low, T high, Draw draw) noexcept {
    const auto first = static_cast<std::uint64_t>(low);
    const std::uint64_t range = low < high ? static_cast<std::uint64_t>(high) - first : 1;
    // Without these lowest words, a whole number of ranges remains.
    const std::uint64_t surplus = (0 - range) % range;
    sampling::fill(
        out, size, draw, sampling::wide_words,
        [surplus](std::uint64_t word) { return word < surplus; },
        [first, range](std::uint64_t word) { return static_cast<T>(first + word % range); });
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
