#pragma once

// exp and expm1. Eigen's overflow early and never reach 0, which a masked softmax relies on.

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <numbers>

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/backend/cpu/simd/type.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace exponential {

template <std::floating_point T>
struct Constants {
    static constexpr bool single = std::same_as<T, float>;
    static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
    static constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;

    /// Beyond these, exp is 0 or infinite.
    static constexpr T lowest = single ? -104 : -746;
    static constexpr T highest = single ? 89 : 710;

    /// Adding this rounds a small number to an integer, which it leaves in the low bits.
    static constexpr T rounder = single ? T(0x1.8p23) : T(0x1.8p52);

    /// ln 2 in two parts. The first is short enough for its whole multiples to be exact.
    static constexpr T ln2_high = single ? T(0x1.62e4p-1) : T(0x1.62e42feep-1);
    static constexpr T ln2_low = single ? T(0x1.7f7d1cf79abcap-20) : T(0x1.a39ef35793c76p-33);

    /// 1/2!, 1/3! and so on, until a term is below the rounding error for |r| <= ln(2) / 2.
    static constexpr auto series = [] {
        std::array<T, single ? 6 : 12> terms{};
        double factorial = 1;
        for (std::size_t i = 0; i < terms.size(); ++i) {
            factorial *= static_cast<double>(i + 2);
            terms[i] = static_cast<T>(1 / factorial);
        }
        return terms;
    }();
};

/// exp(x) as (1 + excess) * 2^first * 2^second. One power of two could not span every result.
template <class T, int N>
struct Split {
    using Exponent = Lanes<native::Signed<sizeof(T)>, N>;

    Lanes<T, N> excess;
    Exponent first;
    Exponent second;
};

template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N> power_of_two(typename Split<T, N>::Exponent n) noexcept {
    const auto biased = wrapping(n + decltype(n)(Constants<T>::exponent_bias));
    const decltype(biased) bits = biased << Constants<T>::fraction_bits;
    return Lanes<T, N>::from_raw(__builtin_bit_cast(typename Lanes<T, N>::Raw, bits));
}

/// exp(x) as (1 + excess) * 2^exponent.
template <class T, int N>
struct Reduced {
    Lanes<T, N> excess;
    typename Split<T, N>::Exponent exponent;
};

template <class T, int N>
[[gnu::always_inline]] inline Reduced<T, N> reduce(Lanes<T, N> x) noexcept {
    using C = Constants<T>;
    using L = Lanes<T, N>;
    using Exponent = typename Split<T, N>::Exponent;

    const L rounded = multiply_add(x, L(std::numbers::log2e_v<T>), L(C::rounder));
    const L n = rounded - L(C::rounder);
    const L r = multiply_add(n, L(-C::ln2_low), multiply_add(n, L(-C::ln2_high), x));

    L series(C::series.back());
#pragma GCC unroll 16
    for (std::size_t i = C::series.size() - 1; i > 0; --i) {
        series = multiply_add(series, r, L(C::series[i - 1]));
    }

    return {multiply_add(r * r, series, r),
            Exponent::from_raw(to_bits(rounded)) - Exponent::from_raw(to_bits(L(C::rounder)))};
}

template <class T, int N>
[[gnu::always_inline]] inline Split<T, N> split(Lanes<T, N> x) noexcept {
    const auto [excess, exponent] = reduce(clamped(x, Constants<T>::lowest, Constants<T>::highest));
    const auto half = Split<T, N>::Exponent::from_raw(exponent.raw >> 1);
    return {excess, half, exponent - half};
}

}  // namespace exponential

template <std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> exp(Lanes<T, N> x) noexcept {
    const auto parts = exponential::split(x);
    const auto scale = exponential::power_of_two<T, N>(parts.first);
    return multiply_add(parts.excess, scale, scale) * exponential::power_of_two<T, N>(parts.second);
}

/// The same for a softmax, with fewer instructions. It gives 0 for what is not a normal number.
template <std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> exp_of_nonpositive(Lanes<T, N> x) noexcept {
    constexpr T lowest = -exponential::Constants<T>::exponent_bias * std::numbers::ln2_v<T>;
    const auto parts = exponential::reduce(raised_to(x, lowest));
    const auto scale = exponential::power_of_two<T, N>(parts.exponent);
    return multiply_add(parts.excess, scale, scale);
}

/// exp(x) - 1, without the cancellation near 0.
template <std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> expm1(Lanes<T, N> x) noexcept {
    const auto parts = exponential::split(x);
    const auto scale = exponential::power_of_two<T, N>(parts.first);
    const auto scaled_one = exponential::power_of_two<T, N>(-parts.second);
    const auto scaled = multiply_add(parts.excess, scale, scale - scaled_one);
    return copy_sign(scaled * exponential::power_of_two<T, N>(parts.second), x);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
