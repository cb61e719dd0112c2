#pragma once

#include <weft/backend/cpu/simd/logic.hpp>
#include <weft/backend/cpu/simd/target.hpp>
#include <weft/backend/cpu/simd/type.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

#if defined(__SSE2__)
inline constexpr bool has_nonzero_lanes = true;
#else
inline constexpr bool has_nonzero_lanes = false;
#endif

/// A bit for each lane of a whole register that is not zero. A NaN is not.
template <int N>
    requires(has_nonzero_lanes && N == lanes_of<float>)
[[gnu::always_inline]] inline unsigned nonzero_lanes([[maybe_unused]] Lanes<float, N> a) noexcept {
    if constexpr (fast_math::is_on) a = select(is_nan(a), Lanes<float, N>(1), a);
#if defined(__AVX512BW__) && defined(__AVX512VL__)
    return _mm512_cmp_ps_mask(a.raw, __m512{}, _CMP_NEQ_UQ);
#elif defined(__AVX__)
    return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(a.raw, __m256{}, _CMP_NEQ_UQ)));
#elif defined(__SSE2__)
    return static_cast<unsigned>(_mm_movemask_ps(_mm_cmpneq_ps(a.raw, __m128{})));
#else
    return 0;
#endif
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
