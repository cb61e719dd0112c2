#pragma once

// Arithmetic that is defined for every input: integers wrap, and division never traps.

#include <concepts>
#include <limits>
#include <type_traits>

#include <weft/backend/cpu/simd/fast_math.hpp>
#include <weft/backend/cpu/simd/logic.hpp>
#include <weft/backend/cpu/simd/type.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/real.hpp>

// Clang sets no macro for a part of -ffast-math, such as all but -ffinite-math-only.
#if defined(__clang__) && (defined(__SSE2__) || defined(__aarch64__))
#pragma float_control(precise, on, push)
#endif

namespace weft::detail::inline WEFT_TARGET::kernels {

/// The lanes in a form whose overflow is defined: unsigned, if they are integers.
template <class T, int N>
[[gnu::always_inline]] constexpr auto wrapping(Lanes<T, N> a) noexcept {
    if constexpr (std::integral<T>) {
        using Unsigned = native::Vector<std::make_unsigned_t<T>, N>;
        return Unsigned(a.raw);
    } else {
        return a.raw;
    }
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator+(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw, b.raw);
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(wrapping(a) + wrapping(b)));
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator-(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw, b.raw);
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(wrapping(a) - wrapping(b)));
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator*(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw, b.raw);
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(wrapping(a) * wrapping(b)));
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator-(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw);
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(-wrapping(a)));
}

/// The size of `magnitude` with the sign of `sign`.
template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> copy_sign(Lanes<T, N> magnitude,
                                                       Lanes<T, N> sign) noexcept {
    constexpr auto sign_bit = std::numeric_limits<native::Signed<sizeof(T)>>::min();
    const auto bits = (to_bits(magnitude) & ~sign_bit) | (to_bits(sign) & sign_bit);
    return Lanes<T, N>::from_raw(__builtin_bit_cast(typename Lanes<T, N>::Raw, bits));
}

template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator/(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    using L = Lanes<T, N>;
    if constexpr (N == 1) {
        // A constant expression may not divide by zero, so spell out what the hardware gives.
        if (std::is_constant_evaluated() && b.raw == 0) {
            if (a.raw == 0 || is_nan(a).raw) return L(quiet_nan<T>());
            return copy_sign(L(positive_infinity<T>()), a.raw < 0 ? -b : b);
        }
    }
    if constexpr (fast_math::pins<T>) {
        if (!std::is_constant_evaluated())
            return L::from_raw(fast_math::pinned<fast_math::Operation::quotient, T>(a.raw, b.raw));
    }
    if constexpr (fast_math::affects<T>) fast_math::hide(a.raw, b.raw);
    return L::from_raw(a.raw / b.raw);
}

/// Truncates. `x / 0` is 0, and the lowest value divided by -1 is itself.
template <std::integral T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator/(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    using L = Lanes<T, N>;
    auto would_trap = b == L{};
    if constexpr (std::is_signed_v<T>) would_trap = would_trap | (b == L(-1));
    const L divisor = select(would_trap, L(1), b);
    // Multiplying by 0 or -1 gives the wanted quotient.
    return select(would_trap, a * b, L::from_raw(typename L::Raw(a.raw / divisor.raw)));
}

/// `a * b + c`, rounded once where the target has an instruction for it.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> multiply_add(Lanes<T, N> a, Lanes<T, N> b,
                                                          Lanes<T, N> c) noexcept {
    if constexpr (std::floating_point<T> && has_fused_multiply_add) {
        if (!std::is_constant_evaluated()) {
            return Lanes<T, N>::from_raw(native::fused_multiply_add<T, N>(a.raw, b.raw, c.raw));
        }
    }
    if constexpr (fast_math::affects<T>) {
        // Hiding the factors too would copy each of them, all through a matrix product.
        return Lanes<T, N>::from_raw(a.raw * b.raw) + c;
    } else {
        return a * b + c;
    }
}

/// `a` where it is the larger, or with `Largest` off the smaller, and otherwise `b`: also where
/// either is NaN. It is one instruction on x86.
template <bool Largest, class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> first_if_beyond(Lanes<T, N> a,
                                                             Lanes<T, N> b) noexcept {
    if constexpr (fast_math::pins<T>) {
        using enum fast_math::Operation;
        if (!std::is_constant_evaluated())
            return Lanes<T, N>::from_raw(
                fast_math::pinned<(Largest ? larger : smaller), T>(a.raw, b.raw));
    }
    if constexpr (fast_math::affects<T>) {
        return select(Largest ? a > b : a < b, a, b);
    } else if constexpr (Largest) {
        return Lanes<T, N>::from_raw(native::blend(a.raw > b.raw, a.raw, b.raw));
    } else {
        return Lanes<T, N>::from_raw(native::blend(a.raw < b.raw, a.raw, b.raw));
    }
}

/// The smaller of each pair, or NaN if either is.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> minimum(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (std::same_as<T, bool>) {
        return a & b;
    } else if constexpr (fast_math::affects<T>) {
        return select(is_nan(b), b, first_if_beyond<false>(b, a));
    } else {
        const auto smaller = native::blend(b.raw < a.raw, b.raw, a.raw);
        return Lanes<T, N>::from_raw(native::blend(b.raw != b.raw, b.raw, smaller));
    }
}

/// The larger of each pair, or NaN if either is.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> maximum(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (std::same_as<T, bool>) {
        return a | b;
    } else if constexpr (fast_math::affects<T>) {
        return select(is_nan(b), b, first_if_beyond<true>(b, a));
    } else {
        const auto larger = native::blend(b.raw > a.raw, b.raw, a.raw);
        return Lanes<T, N>::from_raw(native::blend(b.raw != b.raw, b.raw, larger));
    }
}

/// The correctly rounded root.
template <std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> sqrt(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::pins<T>) {
        return Lanes<T, N>::from_raw(
            fast_math::pinned<fast_math::Operation::root, T>(a.raw, a.raw));
    } else {
        if constexpr (fast_math::affects<T>) fast_math::hide(a.raw);
#if WEFT_EXTENSIONS && defined(__clang__) && __clang_major__ >= 18
        return Lanes<T, N>::from_raw(__builtin_elementwise_sqrt(a.raw));
#else
        return Lanes<T, N>::from_raw(native::sqrt<T, N>(a.raw));
#endif
    }
}

/// The lowest integer stays as it is, and -0.0 loses its sign.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> abs(Lanes<T, N> a) noexcept {
    if constexpr (std::floating_point<T>) {
        return copy_sign(a, Lanes<T, N>{});
    } else if constexpr (std::is_signed_v<T>) {
        return select(a < Lanes<T, N>{}, -a, a);
    } else {
        return a;
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels

#if defined(__clang__) && (defined(__SSE2__) || defined(__aarch64__))
#pragma float_control(pop)
#endif
