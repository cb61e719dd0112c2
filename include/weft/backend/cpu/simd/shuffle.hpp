#pragma once

// Operations that move values between lanes.

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/simd/logic.hpp>
#include <weft/backend/cpu/simd/type.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N / 2> low_half(Lanes<T, N> a) noexcept {
    return Lanes<T, N / 2>::from_raw(
        native::slice<0>(a.raw, std::make_integer_sequence<int, N / 2>{}));
}

template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N / 2> high_half(Lanes<T, N> a) noexcept {
    return Lanes<T, N / 2>::from_raw(
        native::slice<N / 2>(a.raw, std::make_integer_sequence<int, N / 2>{}));
}

template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, 2 * N> join(Lanes<T, N> low, Lanes<T, N> high) noexcept {
    return Lanes<T, 2 * N>::from_raw(
        native::join(low.raw, high.raw, std::make_integer_sequence<int, 2 * N>{}));
}

/// 0, 1, 2 and so on.
template <class T, int N>
[[gnu::always_inline]] inline Lanes<T, N> lane_numbers() noexcept {
    return []<int... I>(std::integer_sequence<int, I...>) {
        return Lanes<T, N>::from_raw(typename Lanes<T, N>::Raw{static_cast<T>(I)...});
    }(std::make_integer_sequence<int, N>{});
}

/// The first `count` lanes of `a`, then `filler`.
template <class T, int N, AnySize Count>
[[gnu::always_inline]] inline Lanes<T, N> pad(Lanes<T, N> a, Count count, T filler) noexcept {
    if constexpr (std::is_same_v<Count, Fixed<N>>) {
        return a;
    } else {
        using Number = native::Signed<sizeof(T)>;
        const Lanes<Number, N> limit(static_cast<Number>(count));
        return select(lane_numbers<Number, N>() < limit, a, Lanes<T, N>(filler));
    }
}

/// Combines all lanes into one value, by halves.
template <class T, int N, class Combine>
[[gnu::always_inline]] inline T fold_lanes(Lanes<T, N> a, Combine combine) noexcept {
    if constexpr (N == 1) {
        return a[0];
    } else {
        return fold_lanes(combine(low_half(a), high_half(a)), combine);
    }
}

/// Sees `a` and `b` as runs of `Run` lanes, and alternates between the even runs of each
/// (`Parity` 0) or the odd ones (`Parity` 1).
template <int Run, int Parity, class T, int N, int... I>
[[gnu::always_inline]] inline Lanes<T, N> alternate(
    Lanes<T, N> a, Lanes<T, N> b, std::integer_sequence<int, I...> /*lanes*/) noexcept {
    return Lanes<T, N>::from_raw(
        native::shuffle<((I & ~Run) + Parity * Run + ((I & Run) != 0 ? N : 0))...>(a.raw, b.raw));
}

/// As many vectors as each has lanes.
template <class T, int N>
using Square = std::array<Lanes<T, N>, static_cast<std::size_t>(N)>;

template <int Run = 1, class T, int N>
[[gnu::always_inline]] inline void transpose(Square<T, N>& rows) noexcept {
    if constexpr (Run < N) {
        constexpr std::make_integer_sequence<int, N> lanes;
#pragma GCC unroll 64
        for (std::size_t i = 0; i < N; ++i) {
            if ((i & Run) != 0) continue;
            const auto upper = rows[i];
            const auto lower = rows[i + Run];
            rows[i] = alternate<Run, 0>(upper, lower, lanes);
            rows[i + Run] = alternate<Run, 1>(upper, lower, lanes);
        }
        transpose<2 * Run>(rows);
    }
}

/// Lane `i` of the result is `fold_lanes(rows[i], combine)`, bit for bit, at a fraction of the
/// cost. Overwrites `rows`.
template <class T, int N, class Combine, int Run = N / 2>
[[gnu::always_inline]] inline Lanes<T, N> fold_rows(Square<T, N>& rows, Combine combine) noexcept {
    if constexpr (Run == 0) {
        return rows[0];
    } else {
        constexpr std::make_integer_sequence<int, N> lanes;
#pragma GCC unroll 32
        for (std::size_t i = 0; i < Run; ++i) {
            rows[i] = combine(alternate<Run, 0>(rows[i], rows[i + Run], lanes),
                              alternate<Run, 1>(rows[i], rows[i + Run], lanes));
        }
        return fold_rows<T, N, Combine, Run / 2>(rows, combine);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
