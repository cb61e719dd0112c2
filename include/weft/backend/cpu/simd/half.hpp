#pragma once

// The 16-bit reals. They are only ever stored, so a register holds them as floats. Nothing here
// depends on whether denormals are flushed.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>

#include <weft/backend/cpu/simd/convert.hpp>
#include <weft/core/element.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace half {

/// The significant bits, and the largest exponent.
template <Half H>
inline constexpr int digits = std::same_as<H, float16> ? 11 : 8;
template <Half H>
inline constexpr int max_exponent = std::same_as<H, float16> ? 15 : 127;

/// The bits of 2 to the `exponent`.
template <class T>
consteval auto bits_of_power(int exponent) noexcept {
    using Limits = std::numeric_limits<T>;
    const native::Signed<sizeof(T)> biased = exponent + Limits::max_exponent - 1;
    return biased << (Limits::digits - 1);
}

template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N> with_bits(auto bits) noexcept {
    return Lanes<T, N>::from_raw(__builtin_bit_cast(typename Lanes<T, N>::Raw, bits));
}

/// How much larger a float's exponent field is than a `float16`'s, once they are aligned.
inline constexpr int rebias = (127 - 15) << 23;

template <Half H, int N>
[[gnu::always_inline]] inline Lanes<float, N> widen(Lanes<std::uint16_t, N> stored) noexcept {
#if defined(__AVX512BW__) && defined(__AVX512VL__)
    if constexpr (std::same_as<H, float16> && N == 16)
        return with_bits<float, N>(_mm512_maskz_cvtph_ps(0xFFFF, __m256i(stored.raw)));
#endif
#if defined(__F16C__)
    if constexpr (std::same_as<H, float16> && N == 8)
        return with_bits<float, N>(_mm256_cvtph_ps(__m128i(stored.raw)));
#elif defined(__aarch64__)
    if constexpr (std::same_as<H, float16> && N == 4)
        return with_bits<float, N>(vcvt_f32_f16(float16x4_t(stored.raw)));
#endif
    const auto bits = convert<int>(stored).raw;
    if constexpr (std::same_as<H, bfloat16>) {
        return with_bits<float, N>(bits << 16);
    } else {
        const auto magnitude = bits & 0x7fff;
        const auto steps = convert<float>(Lanes<int, N>::from_raw(magnitude));
        const auto subnormal = to_bits(steps * Lanes<float, N>(0x1p-24F));
        const auto normal = (magnitude << 13) + rebias;
        const auto wide = native::blend(magnitude < 0x0400, subnormal,
                                        native::blend(magnitude < 0x7c00, normal, normal + rebias));
        return with_bits<float, N>(wide | (bits & 0x8000) << 16);
    }
}

}  // namespace half

/// The nearest value of `H`. A tie goes to even, and what is too large to infinity.
template <Half H, std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> round_to(Lanes<T, N> a) noexcept {
    using Reals = Lanes<T, N>;
    using Bits = native::Signed<sizeof(T)>;
    constexpr int dropped = std::numeric_limits<T>::digits - half::digits<H>;
    constexpr Bits unit = Bits{1} << dropped;
    constexpr Bits beyond = half::bits_of_power<T>(half::max_exponent<H> + 1);

    // Adding just under half a unit, and the last bit that is kept, takes a tie to even.
    const auto bits = to_bits(abs(a));
    const auto nearest =
        (native::blend(bits < beyond, bits, beyond) + (unit / 2 - 1) + (bits >> dropped & 1)) &
        -unit;
    auto rounded =
        half::with_bits<T, N>(native::blend(nearest < beyond, nearest, Bits{infinity_bits<T>}));

    if constexpr (half::max_exponent<H> + 1 < std::numeric_limits<T>::max_exponent) {
        // The subnormals of `H` are the last place of a number of this size.
        constexpr int min_exponent = 1 - half::max_exponent<H>;
        const Reals shift(std::bit_cast<T>(half::bits_of_power<T>(min_exponent + dropped)));
        const auto is_subnormal = to_mask<N>(bits < half::bits_of_power<T>(min_exponent));
        rounded = select(is_subnormal, abs(a) + shift - shift, rounded);
    }
    return select(is_nan(a), a, copy_sign(rounded, a));
}

/// Reads `count <= N` elements of any type, as the type in which they are computed.
template <int N, class T>
[[gnu::always_inline]] inline auto load_computed(const T* source, AnySize auto count) noexcept {
    if constexpr (Half<T>) {
        const auto* const stored = reinterpret_cast<const std::uint16_t*>(source);
        return half::widen<T>(Lanes<std::uint16_t, N>::load(stored, count));
    } else {
        return Lanes<T, N>::load(source, count);
    }
}

/// The way back, which rounds.
template <class T, int N>
[[gnu::always_inline]] inline void store_computed(Lanes<Computed<T>, N> value, T* target,
                                                  AnySize auto count) noexcept {
    if constexpr (Half<T>) {
        const Lanes<float, N> rounded = round_to<T>(value);
        const auto magnitude = to_bits(rounded) & 0x7fff'ffff;
        constexpr int infinity = infinity_bits<float>;
        auto narrow = native::blend(magnitude > infinity, magnitude >> 16 | 0x40, magnitude >> 16);
        if constexpr (std::same_as<T, float16>) {
            constexpr int least_normal = half::bits_of_power<float>(-14);
            const auto subnormal = convert<int>(abs(rounded) * Lanes<float, N>(0x1p24F)).raw;
            const auto not_finite = (magnitude >> 13 & 0x7fff) | (narrow & 0x40) << 3;
            narrow = native::blend(
                magnitude < least_normal, subnormal,
                native::blend(magnitude < infinity, (magnitude - half::rebias) >> 13, not_finite));
        }
        convert<std::uint16_t>(Lanes<int, N>::from_raw(narrow | (to_bits(rounded) >> 16 & 0x8000)))
            .store(reinterpret_cast<std::uint16_t*>(target), count);
    } else {
        value.store(target, count);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
