#pragma once

// What the target's vector unit offers. Tile sizes and loop widths all derive from this.

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

#if defined(__AVX512BW__) && defined(__AVX512VL__)
inline constexpr int register_bytes = 64;
inline constexpr int register_count = 32;
#elif defined(__AVX__)
inline constexpr int register_bytes = 32;
inline constexpr int register_count = 16;
#elif defined(__aarch64__)
inline constexpr int register_bytes = 16;
inline constexpr int register_count = 32;
#else
inline constexpr int register_bytes = 16;
inline constexpr int register_count = 16;
#endif

#if defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
inline constexpr bool has_fused_multiply_add = true;
#else
inline constexpr bool has_fused_multiply_add = false;
#endif

/// A microcontroller has none. Its vectors keep their size, but each lane takes an instruction.
#if defined(__arm__) && !defined(__ARM_NEON)
inline constexpr bool has_vector_unit = false;
#else
inline constexpr bool has_vector_unit = true;
#endif

template <class T>
inline constexpr int lanes_of = register_bytes / static_cast<int>(sizeof(T));

}  // namespace weft::detail::inline WEFT_TARGET::kernels
