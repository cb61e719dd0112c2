#pragma once

#include <concepts>
#include <limits>

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/logic.hpp>
#include <weft/backend/cpu/simd/type.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// `static_cast` in each lane; every value must be in the range of `U`, or an integer.
template <class U, class T, int N>
[[gnu::always_inline]] constexpr Lanes<U, N> convert_unchecked(Lanes<T, N> a) noexcept {
    using Result = Lanes<U, N>;
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw);
    if constexpr (N == 1) {
        return Result(static_cast<U>(a.raw));
    } else if constexpr (std::integral<T> && std::integral<U>) {
        return Result::from_raw(native::resize_integers<U, N>(a.raw));
    } else {
        return Result::from_raw(native::convert_lanes<U, N>(a.raw));
    }
}

/// Converts each lane, and is defined for every value. Integers wrap. Floats truncate, and give the
/// lowest integer when NaN or out of range; they reach a byte through `int`. `bool` means nonzero.
template <class U, class T, int N>
[[gnu::always_inline]] constexpr Lanes<U, N> convert(Lanes<T, N> a) noexcept {
    if constexpr (std::same_as<T, U>) {
        return a;
    } else if constexpr (std::same_as<U, bool>) {
        return a != Lanes<T, N>{};
    } else if constexpr (std::same_as<T, bool>) {
        return select(a, Lanes<U, N>(1), Lanes<U, N>{});
    } else if constexpr ((std::floating_point<T> && sizeof(U) == 1) ||
                         (sizeof(T) == 1 && std::floating_point<U>)) {
        return convert<U>(convert<int>(a));
    } else if constexpr (std::floating_point<T> && std::integral<U>) {
        const Lanes<T, N> lowest(static_cast<T>(std::numeric_limits<U>::min()));
        return convert_unchecked<U>(select(abs(a) < -lowest, a, lowest));
    } else {
        return convert_unchecked<U>(a);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
