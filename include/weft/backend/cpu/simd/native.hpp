#pragma once

// The few operations on vectors that their operators cannot spell well.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/simd/target.hpp>
#include <weft/backend/cpu/simd/vector.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::native {

/// A lane for each of `I`, without the arithmetic that Clang's -ffast-math forbids on an infinity.
template <class T, int... I>
[[gnu::always_inline]] constexpr auto repeat(const T& value,
                                             std::integer_sequence<int, I...>) noexcept {
    return Vector<T, sizeof...(I)>{(void(I), value)...};
}

/// Lanes `First` onwards, one for each of `I`.
template <int First, class V, int... I>
[[gnu::always_inline]] inline auto slice(V v, std::integer_sequence<int, I...>) noexcept {
    if constexpr (sizeof...(I) == 1) {
        return v[First];
    } else {
        return shuffle<(First + I)...>(v, v);
    }
}

/// The lanes of `low`, then those of `high`; `I` counts the lanes of the result.
template <class V, int... I>
[[gnu::always_inline]] inline auto join(V low, V high, std::integer_sequence<int, I...>) noexcept {
    if constexpr (sizeof...(I) == 2) {
        return Vector<V, 2>{low, high};
    } else {
        return shuffle<I...>(low, high);
    }
}

#if defined(__AVX2__)

/// Fills a register with wider integers in one instruction. GCC would widen each half by itself.
template <class To, class From, class V>
[[gnu::always_inline]] inline auto extend(V narrow) noexcept {
    constexpr bool sign = std::is_signed_v<From>;
    Vector<long long, sizeof(V) == 32 ? 4 : 2> a{};
    if constexpr (sizeof(V) == 8) {
        a[0] = __builtin_bit_cast(long long, narrow);
    } else {
        a = decltype(a)(narrow);
    }
#if defined(__AVX512BW__) && defined(__AVX512VL__)
    // GCC 12 warns of an uninitialised value inside the unmasked forms.
    if constexpr (sizeof(To) == 2) {
        return sign ? _mm512_cvtepi8_epi16(a) : _mm512_cvtepu8_epi16(a);
    } else if constexpr (sizeof(From) == 1) {
        return sign ? _mm512_maskz_cvtepi8_epi32(0xFFFF, a) : _mm512_maskz_cvtepu8_epi32(0xFFFF, a);
    } else {
        return sign ? _mm512_maskz_cvtepi16_epi32(0xFFFF, a)
                    : _mm512_maskz_cvtepu16_epi32(0xFFFF, a);
    }
#else
    if constexpr (sizeof(To) == 2) {
        return sign ? _mm256_cvtepi8_epi16(a) : _mm256_cvtepu8_epi16(a);
    } else if constexpr (sizeof(From) == 1) {
        return sign ? _mm256_cvtepi8_epi32(a) : _mm256_cvtepu8_epi32(a);
    } else {
        return sign ? _mm256_cvtepi16_epi32(a) : _mm256_cvtepu16_epi32(a);
    }
#endif
}

/// The low byte of each of a register's 32-bit lanes.
template <class V>
[[gnu::always_inline]] inline auto low_bytes(V v) noexcept {
#if defined(__AVX512BW__) && defined(__AVX512VL__)
    return _mm512_maskz_cvtepi32_epi8(0xFFFF, __m512i(v));
#else
    const __m256i halves = _mm256_shuffle_epi8(__m256i(v), _mm256_set1_epi32(0x0C08'0400));
    return Vector<long long, 2>(
        _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)))[0];
#endif
}

#endif

/// Converts integers lane by lane, halving or doubling their width at each step: GCC converts
/// across a larger ratio one lane at a time.
template <class To, int N, class V>
[[gnu::always_inline]] inline Vector<To, N> resize_integers(V v) noexcept {
    constexpr std::size_t width = sizeof(V) / N;
#if defined(__AVX2__)
    if constexpr (N == lanes_of<To> && sizeof(To) > width && sizeof(To) <= 4) {
        return Vector<To, N>(extend<To, std::remove_cvref_t<decltype(v[0])>>(v));
    } else if constexpr (sizeof(V) == register_bytes && width == 4 && sizeof(To) == 1) {
        return Vector<To, N>(low_bytes(v));
    }
#endif
    if constexpr (sizeof(To) > 2 * width) {
        return resize_integers<To, N>(convert_lanes<Signed<2 * width>, N>(v));
    } else if constexpr (2 * sizeof(To) < width) {
        return resize_integers<To, N>(convert_lanes<Signed<width / 2>, N>(v));
    } else {
        return convert_lanes<To, N>(v);
    }
}

/// Stops GCC from loading a vector anew for each instruction that uses it.
template <class V>
[[gnu::always_inline]] inline void keep_in_register([[maybe_unused]] V& v) noexcept {
#if WEFT_EXTENSIONS && defined(__SSE2__) && !defined(__clang__)
    V copy = v;  // As an operand itself, an element would keep its whole array in memory.
    asm("" : "+v"(copy));
    v = copy;
#endif
}

/// `a * b + c` with one rounding. Left to itself, a compiler fuses some loops and not others.
template <class T, int N>
[[gnu::always_inline]] inline Vector<T, N> fused_multiply_add(Vector<T, N> a, Vector<T, N> b,
                                                              Vector<T, N> c) noexcept {
    [[maybe_unused]] constexpr bool single = std::is_same_v<T, float>;
#if defined(__AVX512F__)
    if constexpr (single && N == 16) return _mm512_fmadd_ps(a, b, c);
    if constexpr (!single && N == 8) return _mm512_fmadd_pd(a, b, c);
#endif
#if defined(__FMA__)
    if constexpr (single && N == 8) return _mm256_fmadd_ps(a, b, c);
    if constexpr (!single && N == 4) return _mm256_fmadd_pd(a, b, c);
    if constexpr (single && N == 4) return _mm_fmadd_ps(a, b, c);
    if constexpr (!single && N == 2) return _mm_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    if constexpr (single && N == 4) return vfmaq_f32(c, a, b);
    if constexpr (!single && N == 2) return vfmaq_f64(c, a, b);
#endif
    if constexpr (N == 1) {
        return std::fma(a, b, c);
    } else {
        for (int i = 0; i < N; ++i) c[i] = std::fma(a[i], b[i], c[i]);
        return c;
    }
}

/// The correctly rounded root. `std::sqrt` may set `errno`, so compilers do not vectorise it.
template <class T, int N>
[[gnu::always_inline]] inline Vector<T, N> sqrt(Vector<T, N> a) noexcept {
    [[maybe_unused]] constexpr bool single = std::is_same_v<T, float>;
#if defined(__AVX512F__)
    // GCC 12 warns of an uninitialised value inside the unmasked forms.
    if constexpr (single && N == 16) return _mm512_maskz_sqrt_ps(0xFFFF, a);
    if constexpr (!single && N == 8) return _mm512_maskz_sqrt_pd(0xFF, a);
#endif
#if defined(__AVX__)
    if constexpr (single && N == 8) return _mm256_sqrt_ps(a);
    if constexpr (!single && N == 4) return _mm256_sqrt_pd(a);
#endif
#if defined(__SSE2__)
    if constexpr (single && N == 4) return _mm_sqrt_ps(a);
    if constexpr (!single && N == 2) return _mm_sqrt_pd(a);
#elif defined(__aarch64__)
    if constexpr (single && N == 4) return vsqrtq_f32(a);
    if constexpr (!single && N == 2) return vsqrtq_f64(a);
#endif
    if constexpr (N == 1) {
        return std::sqrt(a);
    } else {
        for (int i = 0; i < N; ++i) a[i] = std::sqrt(a[i]);
        return a;
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::native
