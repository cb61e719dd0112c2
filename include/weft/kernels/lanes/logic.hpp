#pragma once

// Comparisons, the masks that they give, and selection by a mask.

#include <weft/kernels/lanes/type.hpp>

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

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator==(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return to_mask<N>(a.raw == b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator!=(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return to_mask<N>(a.raw != b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator<(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return to_mask<N>(a.raw < b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator<=(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return to_mask<N>(a.raw <= b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator>(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return to_mask<N>(a.raw > b.raw);
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> operator>=(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return to_mask<N>(a.raw >= b.raw);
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

/// `a` where `mask` is set, and `b` elsewhere.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> select(Lanes<bool, N> mask, Lanes<T, N> a,
                                                    Lanes<T, N> b) noexcept {
    if constexpr (N == 1) {
        return mask.raw ? a : b;
    } else {
        using Condition = native::Signed<sizeof(typename Lanes<T, N>::Stored)>;
        return Lanes<T, N>::from_raw(native::resize_integers<Condition, N>(mask.raw) ? a.raw
                                                                                     : b.raw);
    }
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<bool, N> is_nan(Lanes<T, N> a) noexcept {
    return a != a;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
