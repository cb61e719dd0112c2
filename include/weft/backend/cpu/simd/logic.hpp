#pragma once

// Comparisons, the masks that they give, and selection by a mask.

#include <functional>
#include <limits>

#include <weft/backend/cpu/simd/fast_math.hpp>
#include <weft/backend/cpu/simd/type.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Wraps the result of a built-in comparison.
template <int N, class Comparison>
[[gnu::always_inline]] constexpr Lanes<bool, N> to_mask(Comparison comparison) noexcept {
    using Mask = Lanes<bool, N>;
    if constexpr (N == 1) {
        return Mask(comparison);
    } else {
        return Mask::from_raw(native::resize_integers<typename Mask::Stored, N>(comparison));
    }
}

template <int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator&(Lanes<bool, N> a,
                                                          Lanes<bool, N> b) noexcept {
    return Lanes<bool, N>::from_raw(a.raw & b.raw);
}

template <int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator|(Lanes<bool, N> a,
                                                          Lanes<bool, N> b) noexcept {
    return Lanes<bool, N>::from_raw(a.raw | b.raw);
}

template <int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator^(Lanes<bool, N> a,
                                                          Lanes<bool, N> b) noexcept {
    return Lanes<bool, N>::from_raw(a.raw ^ b.raw);
}

template <int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator!(Lanes<bool, N> a) noexcept {
    return a ^ Lanes<bool, N>(true);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> is_nan(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::affects<T>) {
        using Bits = native::Signed<sizeof(T)>;
        fast_math::hide(a.raw);
        return to_mask<N>((to_bits(a) & std::numeric_limits<Bits>::max()) > Bits{infinity_bits<T>});
    } else {
        return to_mask<N>(a.raw != a.raw);
    }
}

/// A built-in comparison under -ffast-math, which may give anything for a NaN, made false for one.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> ordered(Lanes<T, N> a, Lanes<T, N> b,
                                                        auto compare) noexcept {
    const auto has_nan = is_nan(a) | is_nan(b);
    fast_math::hide(a.raw, b.raw);
    return to_mask<N>(compare(a.raw, b.raw)) & !has_nan;
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator==(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) return ordered(a, b, std::equal_to{});
    return to_mask<N>(a.raw == b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator!=(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) return !(a == b);
    return to_mask<N>(a.raw != b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator<(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) return ordered(a, b, std::less{});
    return to_mask<N>(a.raw < b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator<=(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) return ordered(a, b, std::less_equal{});
    return to_mask<N>(a.raw <= b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator>(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) return b < a;
    return to_mask<N>(a.raw > b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator>=(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) return b <= a;
    return to_mask<N>(a.raw >= b.raw);
}

/// `a` where `mask` is set, and `b` elsewhere.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> select(Lanes<bool, N> mask, Lanes<T, N> a,
                                                    Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw, b.raw);
    if constexpr (N == 1) {
        return mask.raw ? a : b;
    } else {
        using Condition = native::Signed<sizeof(typename Lanes<T, N>::Stored)>;
        return Lanes<T, N>::from_raw(
            native::blend(native::resize_integers<Condition, N>(mask.raw), a.raw, b.raw));
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
