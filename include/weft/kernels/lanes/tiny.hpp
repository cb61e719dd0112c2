#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include <weft/core/index.hpp>
#include <weft/kernels/lanes.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Looks for floats that are no larger in size than a limit, without being zero. It works on their
/// bits, so neither a denormal nor the floating-point mode affects it.
class TinySearch {
public:
    [[gnu::always_inline]] void look_at(const void* floats, AnySize auto count) noexcept {
        const auto* const values = static_cast<const std::int32_t*>(floats);
        for_each_vector<lanes>(count, [&](Index i, auto some) __attribute__((always_inline)) {
            const Words bits = Words::load(values + i, some);
            // The sign drops out, and zero wraps round to be the largest.
            const auto keys = Halves((bits + bits + Words(largest)).raw);
            least_ = keys < least_ ? keys : least_;
        });
    }

    /// `limit` is a power of two.
    [[nodiscard, gnu::always_inline]] bool has_found(float limit) const noexcept {
        const auto key =
            static_cast<std::int32_t>(2 * std::bit_cast<std::uint32_t>(limit) + largest + 1);
        const auto least = Words::Raw(least_);
#if defined(__AVX512BW__) && defined(__AVX512VL__)
        return _mm512_cmplt_epi32_mask(__m512i(least), __m512i(Words(key).raw)) != 0;
#elif defined(__AVX__)
        return _mm256_movemask_ps(__m256(least < key)) != 0;
#elif defined(__SSE2__)
        return _mm_movemask_ps(__m128(least < key)) != 0;
#else
        return fold_lanes(Words::from_raw(least), [](auto a, auto b) { return minimum(a, b); }) <
               key;
#endif
    }

private:
    static constexpr int lanes = lanes_of<float>;
    static constexpr std::int32_t largest = std::numeric_limits<std::int32_t>::max();
    using Words = Register<std::int32_t>;

    /// The upper half of a key tells enough, and every target has a minimum of that size.
    using Halves = native::Vector<std::int16_t, 2 * lanes>;

    Halves least_ = Halves(Words(largest).raw);
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
