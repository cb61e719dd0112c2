#pragma once

// Arithmetic that is defined for every input: integers wrap, and division never traps.

#include <concepts>
#include <limits>
#include <type_traits>

#include <weft/kernels/lanes/logic.hpp>
#include <weft/kernels/lanes/type.hpp>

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
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(wrapping(a) + wrapping(b)));
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator-(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(wrapping(a) - wrapping(b)));
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator*(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(wrapping(a) * wrapping(b)));
}

template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> operator-(Lanes<T, N> a) noexcept {
    return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw(-wrapping(a)));
}

/// The bits of each lane as an integer of the same width.
template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr auto to_bits(Lanes<T, N> a) noexcept {
    return __builtin_bit_cast(native::Vector<native::Signed<sizeof(T)>, N>, a.raw);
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
            if (a.raw == 0 || is_nan(a).raw) return L(std::numeric_limits<T>::quiet_NaN());
            return copy_sign(L(std::numeric_limits<T>::infinity()), a.raw < 0 ? -b : b);
        }
    }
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
    return a * b + c;
}

/// The smaller of each pair, or NaN if either is.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> minimum(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (std::same_as<T, bool>) {
        return a & b;
    } else {
        const auto smaller = b.raw < a.raw ? b.raw : a.raw;
        return Lanes<T, N>::from_raw(b.raw != b.raw ? b.raw : smaller);
    }
}

/// The larger of each pair, or NaN if either is.
template <class T, int N>
[[gnu::always_inline]] constexpr Lanes<T, N> maximum(Lanes<T, N> a, Lanes<T, N> b) noexcept {
    if constexpr (std::same_as<T, bool>) {
        return a | b;
    } else {
        const auto larger = b.raw > a.raw ? b.raw : a.raw;
        return Lanes<T, N>::from_raw(b.raw != b.raw ? b.raw : larger);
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
