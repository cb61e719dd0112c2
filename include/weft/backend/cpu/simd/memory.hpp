#pragma once

// Unaligned loads and stores of a vector's first `count` lanes, which touch no other memory.
// Masked ones move integers: under -ffast-math, Clang would take any bits for a finite float.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/simd/native.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::native {

/// Loads `count < N` lanes with one plain load for each bit of `count`.
template <int N, class T>
[[gnu::always_inline]] inline Vector<T, N> load_pieces(const T* source, Index count) noexcept {
    if constexpr (N == 1) {
        return T{};
    } else {
        constexpr int half = N / 2;
        constexpr std::make_integer_sequence<int, N> all;
        const auto rest = load_pieces<half>(source + (count & half), count & (half - 1));
        if ((count & half) != 0) return join(load_whole<half>(source), rest, all);
        return join(rest, Vector<T, half>{}, all);
    }
}

template <int N, class T>
[[gnu::always_inline]] inline void store_pieces(T* target, Vector<T, N> v, Index count) noexcept {
    if constexpr (N > 1) {
        constexpr int half = N / 2;
        constexpr std::make_integer_sequence<int, half> each;
        Vector<T, half> rest = slice<0>(v, each);
        if ((count & half) != 0) {
            store_whole<half>(target, rest);
            rest = slice<half>(v, each);
        }
        store_pieces<half>(target + (count & half), rest, count & (half - 1));
    }
}

#if defined(__AVX512BW__) && defined(__AVX512VL__)

template <class T, int N, class Count>
inline constexpr bool prefers_mask = sizeof(T) * N >= 16;

/// A mask of the lowest `count` bits.
template <class Mask>
[[gnu::always_inline]] inline Mask low_bits(Index count) noexcept {
    if (sizeof(Mask) == 8 && count == 64) return static_cast<Mask>(-1);
    return static_cast<Mask>((std::uint64_t{1} << count) - 1);
}

template <int N, class T>
[[gnu::always_inline]] inline Vector<T, N> load_masked(const T* source, Index count) noexcept {
    using V = Vector<T, N>;
    const Index bytes = count * Index{sizeof(T)};
    if constexpr (sizeof(V) == 64 && sizeof(T) >= 4) {
        constexpr Index words = sizeof(T) / 4;
        return V(_mm512_maskz_loadu_epi32(low_bits<__mmask16>(count * words), source));
    } else if constexpr (sizeof(V) == 64) {
        return V(_mm512_maskz_loadu_epi8(low_bits<__mmask64>(bytes), source));
    } else if constexpr (sizeof(V) == 32) {
        return V(_mm256_maskz_loadu_epi8(low_bits<__mmask32>(bytes), source));
    } else {
        return V(_mm_maskz_loadu_epi8(low_bits<__mmask16>(bytes), source));
    }
}

template <int N, class T>
[[gnu::always_inline]] inline void store_masked(T* target, Vector<T, N> v, Index count) noexcept {
    const Index bytes = count * Index{sizeof(T)};
    if constexpr (sizeof(v) == 64 && sizeof(T) >= 4) {
        constexpr Index words = sizeof(T) / 4;
        _mm512_mask_storeu_epi32(target, low_bits<__mmask16>(count * words), __m512i(v));
    } else if constexpr (sizeof(v) == 64) {
        _mm512_mask_storeu_epi8(target, low_bits<__mmask64>(bytes), __m512i(v));
    } else if constexpr (sizeof(v) == 32) {
        _mm256_mask_storeu_epi8(target, low_bits<__mmask32>(bytes), __m256i(v));
    } else {
        _mm_mask_storeu_epi8(target, low_bits<__mmask16>(bytes), __m128i(v));
    }
}

#elif defined(__AVX2__)

/// AVX2's masked moves are slow on some processors, so they only replace branches.
template <class T, int N, class Count>
inline constexpr bool prefers_mask = sizeof(T) >= 4 && sizeof(T) * N == 32 && !is_fixed<Count>;

/// A mask of the 32-bit words that `count` elements cover.
template <class T>
[[gnu::always_inline]] inline __m256i low_words(Index count) noexcept {
    const auto words = static_cast<int>(count * Index{sizeof(T) / 4});
    return __m256i(Vector<int, 8>{0, 1, 2, 3, 4, 5, 6, 7} < words);
}

template <int N, class T>
[[gnu::always_inline]] inline Vector<T, N> load_masked(const T* source, Index count) noexcept {
    using V = Vector<T, N>;
    return V(_mm256_maskload_epi32(reinterpret_cast<const int*>(source), low_words<T>(count)));
}

template <int N, class T>
[[gnu::always_inline]] inline void store_masked(T* target, Vector<T, N> v, Index count) noexcept {
    _mm256_maskstore_epi32(reinterpret_cast<int*>(target), low_words<T>(count), __m256i(v));
}

#else

template <class T, int N, class Count>
inline constexpr bool prefers_mask = false;

template <int N, class T>
Vector<T, N> load_masked(const T* source, Index count) = delete;
template <int N, class T>
void store_masked(T* target, Vector<T, N> v, Index count) = delete;

#endif

/// A fixed count of one or two pieces is better moved without a mask. A masked store holds up every
/// load within its whole width, such as that of the next short row.
template <class Count>
inline constexpr bool has_few_pieces = false;
template <Index N>
inline constexpr bool has_few_pieces<Fixed<N>> = std::popcount(std::size_t{N}) <= 2;

template <int N, class T, AnySize Count>
[[gnu::always_inline]] inline Vector<T, N> load(const T* source, Count count) noexcept {
    if constexpr (std::is_same_v<Count, Fixed<N>>) {
        return load_whole<N>(source);
    } else if constexpr (prefers_mask<T, N, Count> && !has_few_pieces<Count>) {
        return load_masked<N>(source, count);
    } else {
        return count == N ? load_whole<N>(source) : load_pieces<N>(source, count);
    }
}

template <int N, class T, AnySize Count>
[[gnu::always_inline]] inline void store(T* target, Vector<T, N> v, Count count) noexcept {
    if constexpr (std::is_same_v<Count, Fixed<N>>) {
        store_whole<N>(target, v);
    } else if constexpr (prefers_mask<T, N, Count> && !has_few_pieces<Count>) {
        store_masked<N>(target, v, count);
    } else if (count == N) {
        store_whole<N>(target, v);
    } else {
        store_pieces<N>(target, v, count);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::native
