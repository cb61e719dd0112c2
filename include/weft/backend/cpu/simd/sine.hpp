#pragma once

// The sine and the cosine of doubles, for which Eigen 3.4 has no vector form. They are within two
// roundings. Both come from one reduction, so a compiler shares the work between them.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/shuffle.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace sine {

/// Up to here, a multiple of pi / 2 is subtracted with no loss that shows.
inline constexpr double largest_reduced = 30'000;

/// Taylor's terms for the powers `First`, `First + 2` and so on, enough for |r| <= pi / 4.
template <int First>
inline constexpr auto series = [] {
    std::array<double, 8> terms{};
    double factorial = -1;
    for (int power = First; double& term : terms) {
        factorial *= power * (power - 1);
        term = 1 / factorial;
        factorial = -factorial;
        power += 2;
    }
    return terms;
}();

template <int First, int N>
[[gnu::always_inline]] inline Lanes<double, N> sum_of_series(Lanes<double, N> square) noexcept {
    Lanes<double, N> sum(series<First>.back());
#pragma GCC unroll 8
    for (std::size_t i = series<First>.size() - 1; i > 0; --i)
        sum = multiply_add(sum, square, Lanes<double, N>(series<First>[i - 1]));
    return sum;
}

/// Only the lanes that need it change, so that none depends on its neighbours.
template <bool IsCosine, int N>
[[gnu::cold, gnu::noinline]] Lanes<double, N> with_large_lanes(Lanes<double, N> x,
                                                               Lanes<double, N> result) noexcept {
    double all[std::size_t{N}];
    for (int i = 0; i < N; ++i) {
        const bool is_reduced = std::abs(x[i]) <= largest_reduced;
        all[i] = is_reduced ? result[i] : IsCosine ? std::cos(x[i]) : std::sin(x[i]);
    }
    return Lanes<double, N>::load(all, Fixed<N>{});
}

}  // namespace sine

template <bool IsCosine, int N>
[[gnu::always_inline]] inline Lanes<double, N> sine_or_cosine(Lanes<double, N> x) noexcept {
    using L = Lanes<double, N>;
    using Bits = Lanes<std::int64_t, N>;

    // Adding this rounds to an integer, which it leaves in the low bits.
    const L rounder(0x1.8p52);
    const L rounded = multiply_add(x, L(2 / std::numbers::pi), rounder);
    const L quarters = rounded - rounder;
    // pi / 2 in three parts. The first two are short enough for their multiples to be exact.
    L r = multiply_add(quarters, L(-0x1.921fb544p0), x);
    r = multiply_add(quarters, L(-0x1.0b4611a6p-34), r);
    r = multiply_add(quarters, L(-0x1.3198a2e037073p-69), r);

    const L square = r * r;
    const L odd = copy_sign(multiply_add(r * square, sine::sum_of_series<3>(square), r), r);
    const L even = multiply_add(square, sine::sum_of_series<2>(square), L(1));

    const auto quadrant = (Bits::from_raw(to_bits(rounded)) + Bits(IsCosine ? 1 : 0)).raw;
    const L size = select(to_mask<N>((quadrant & 1) == 0), odd, even);
    const L result = select(to_mask<N>((quadrant & 2) == 0), size, -size);

    const double largest = fold_lanes(abs(x), [](auto a, auto b) { return maximum(a, b); });
    return largest <= sine::largest_reduced ? result : sine::with_large_lanes<IsCosine>(x, result);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
