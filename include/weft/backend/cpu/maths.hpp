#pragma once

// Elementary functions of floating-point lanes. Zeros, infinities and NaN behave as in <cmath>;
// a denormal argument is only meaningful under `FlushDenormals`, where it counts as 0.
//
// Eigen's functions go wrong under -ffast-math, so there those of <cmath> take their place.

#include <cmath>
#include <concepts>
#include <limits>

#include <Eigen/Core>

#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/simd/erf.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>
#include <weft/backend/cpu/simd/sigmoid.hpp>
#include <weft/backend/cpu/simd/sine.hpp>
#include <weft/backend/cpu/simd/tanh.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

// GCC 12 warns about the deliberately undefined values in its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// Applies an Eigen array expression. Once flattened, the arrays are only registers.
template <class T, int N, class Expression>
[[gnu::flatten]] inline Lanes<T, N> through_eigen(Lanes<T, N> a, Expression expression) noexcept {
    Eigen::Array<T, N, 1> argument;
    a.store(argument.data(), Fixed<N>{});
    const Eigen::Array<T, N, 1> result = expression(argument);
    return Lanes<T, N>::load(result.data(), Fixed<N>{});
}

#pragma GCC diagnostic pop

/// For expressions that Eigen keeps out of line, beyond the reach of the pragmas above: these
/// stay clear of 512-bit intrinsics.
template <class T, int N, class Expression>
inline Lanes<T, N> through_narrow_eigen(Lanes<T, N> a, Expression expression) noexcept {
    if constexpr (sizeof(a) == 64) {
        return join(through_eigen(low_half(a), expression),
                    through_eigen(high_half(a), expression));
    } else {
        return through_eigen(a, expression);
    }
}

/// Applies a scalar function to each lane in turn.
template <class T, int N, class Function, class... Others>
inline Lanes<T, N> each_lane(Function function, Lanes<T, N> a, Others... others) noexcept {
    if constexpr (fast_math::is_on) {
        fast_math::hide(a.raw);
        (fast_math::hide(others.raw), ...);
    }
    if constexpr (N == 1) {
        return Lanes<T, N>(function(a[0], others[0]...));
    } else {
        for (int i = 0; i < N; ++i) a.raw[i] = function(a[i], others[i]...);
        return a;
    }
}

template <std::floating_point T, int N>
inline Lanes<T, N> log(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::log(x); }, a);
    return through_eigen(a, [](const auto& x) { return x.log(); });
}

template <std::floating_point T, int N>
inline Lanes<T, N> log1p(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::log1p(x); }, a);
    return through_eigen(a, [](const auto& x) { return x.log1p(); });
}

template <std::floating_point T, int N>
inline Lanes<T, N> tanh(Lanes<T, N> a) noexcept {
    if constexpr (std::same_as<T, float>) {
        return rational_tanh(a);
    } else {
        // Eigen has no vector form for double. From 20 on, the result rounds to 1.
        const Lanes<T, N> two(2);
        const auto grown = expm1(two * minimum(abs(a), Lanes<T, N>(20)));
        return copy_sign(grown / (grown + two), a);
    }
}

template <std::floating_point T, int N>
inline Lanes<T, N> sigmoid(Lanes<T, N> a) noexcept {
    if constexpr (std::same_as<T, float>) {
        return rational_sigmoid(a);
    } else {
        const Lanes<T, N> one(1);
        return one / (one + exp(-a));
    }
}

template <std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> sin(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::sin(x); }, a);
    if constexpr (std::same_as<T, double>) {
        return sine_or_cosine<false>(a);
    } else {
        return through_narrow_eigen(a, [](const auto& x) { return x.sin(); });
    }
}

template <std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> cos(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::cos(x); }, a);
    if constexpr (std::same_as<T, double>) {
        return sine_or_cosine<true>(a);
    } else {
        return through_narrow_eigen(a, [](const auto& x) { return x.cos(); });
    }
}

// Without SSE4.1, Eigen's rounding loses the sign of a zero.

template <std::floating_point T, int N>
inline Lanes<T, N> floor(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::floor(x); }, a);
    return copy_sign(through_eigen(a, [](const auto& x) { return x.floor(); }), a);
}

template <std::floating_point T, int N>
inline Lanes<T, N> ceil(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::ceil(x); }, a);
    return copy_sign(through_eigen(a, [](const auto& x) { return x.ceil(); }), a);
}

/// Halves go to the even neighbour.
template <std::floating_point T, int N>
inline Lanes<T, N> round(Lanes<T, N> a) noexcept {
    if constexpr (fast_math::is_on) return each_lane([](T x) { return std::rint(x); }, a);
    return copy_sign(through_eigen(a, [](const auto& x) { return x.rint(); }), a);
}

template <std::floating_point T, int N>
inline Lanes<T, N> erf(Lanes<T, N> a) noexcept {
    if constexpr (std::same_as<T, float>) {
        return polynomial_erf(a);
    } else {
        return each_lane([](T x) { return std::erf(x); }, a);
    }
}

/// A double's logarithm is exact enough for every power that a float can hold.
template <int N>
inline Lanes<float, N> power_in_doubles(Lanes<float, N> base, Lanes<float, N> exponent) noexcept {
    if constexpr (N > lanes_of<double>) {
        return join(power_in_doubles(low_half(base), low_half(exponent)),
                    power_in_doubles(high_half(base), high_half(exponent)));
    } else {
        return convert<float>(exp(convert<double>(exponent) * log(convert<double>(base))));
    }
}

template <std::floating_point T, int N>
inline Lanes<T, N> pow(Lanes<T, N> base, Lanes<T, N> exponent) noexcept {
    const auto one_by_one = [&] {
        return each_lane([](T x, T y) { return std::pow(x, y); }, base, exponent);
    };
    if constexpr (!std::same_as<T, float> || fast_math::is_on) {
        return one_by_one();
    } else {
        // Only a positive base and finite operands need no special case.
        using L = Lanes<float, N>;
        const L largest(std::numeric_limits<float>::max());
        const auto is_plain = (base > L{}) & (base <= largest) & (abs(exponent) <= largest);
        const L plain = power_in_doubles(base, exponent);
        const bool has_others =
            fold_lanes(convert<int>(!is_plain), [](auto a, auto b) { return a + b; }) > 0;
        return has_others ? select(is_plain, plain, one_by_one()) : plain;
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
