#pragma once

// GEMV: one row times a matrix, mostly one that was packed for it. Each weight is read once, so
// loads set the pace, and in a small network so does the length of each chain of additions.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemv {

using gemm::vectors_for;

/// Enough independent sums to keep the multipliers busy.
inline constexpr Index sums_in_flight = has_fused_multiply_add ? 8 : 5;

/// As many sums as leave registers for their operands.
inline constexpr Index max_sums = 12;

/// Cuts `registers` into the fewest runs of at most `most`, and gives the length of all but the
/// last.
constexpr Index even_run(Index registers, Index most) noexcept {
    const Index runs = round_up(registers, most) / most;
    return round_up(registers, runs) / runs;
}

/// Calls `body(Fixed<0>{})` and so on. Arrays that it indexes can live in registers.
template <Index Count>
[[gnu::always_inline]] inline void unrolled(const auto& body) noexcept {
    [&]<Index... I>(std::integer_sequence<Index, I...>)
        WEFT_INLINE { (body(Fixed<I>{}), ...); }(std::make_integer_sequence<Index, Count>{});
}

/// The most multiply-adds that are written out in full.
inline constexpr Index max_unrolled_terms = 256;

/// Adding from the far end makes a balanced tree of the chains.
template <class V, std::size_t Chains, std::size_t Count>
[[gnu::always_inline]] inline void add_chains(V (&partial)[Chains][Count],
                                              V (&sums)[Count]) noexcept {
#pragma GCC unroll 16
    for (std::size_t i = Chains - 1; i > 0; --i) {
        const std::size_t parent = i - std::bit_floor(i);
#pragma GCC unroll 16
        for (std::size_t j = 0; j < Count; ++j)
            partial[parent][j] = partial[parent][j] + partial[i][j];
    }
#pragma GCC unroll 16
    for (std::size_t j = 0; j < Count; ++j) sums[j] = partial[0][j];
}

/// Sets each `sums[j]` to the sum of `factor(k) * weight(k, j)` for all `k` below `Depth`. A few
/// sums are each spread over several chains.
template <Index Depth, Index MaxUnrolled = max_unrolled_terms, class V, std::size_t Count>
[[gnu::always_inline]] inline void add_terms(V (&sums)[Count], const auto& factor,
                                             const auto& weight) noexcept {
    constexpr Index count = Count;
    constexpr Index wanted = std::min(round_up(sums_in_flight, count), max_sums) / count;
    constexpr Index chains = std::max<Index>(std::min(wanted, Depth / 3), 1);
    constexpr bool is_unrolled = Depth * count <= MaxUnrolled && Depth <= 32 * chains;
    constexpr Index whole_rounds = Depth - Depth % chains;

    V partial[std::size_t{chains}][Count];
#pragma GCC unroll 16
    for (Index j = 0; j < count; ++j) partial[0][j] = V{};

    const auto add_round = [&](Index first, Index terms, bool opens) WEFT_INLINE {
#pragma GCC unroll 16
        for (Index i = 0; i < terms; ++i) {
            const V x = factor(first + i);
#pragma GCC unroll 16
            for (Index j = 0; j < count; ++j) {
                const V w = weight(first + i, j);
                partial[i][j] = opens ? x * w : multiply_add(x, w, partial[i][j]);
                // Or GCC would put the terms in order of chains, one chain after another.
                if constexpr (is_unrolled && !has_fused_multiply_add)
                    native::keep_in_register(partial[i][j].raw);
            }
        }
    };
    add_round(0, std::min(chains, Depth), true);
    if constexpr (is_unrolled) {
#pragma GCC unroll 32
        for (Index k = chains; k < whole_rounds; k += chains) add_round(k, chains, false);
    } else {
        for (Index k = chains; k < whole_rounds; k += chains) add_round(k, chains, false);
    }
    add_round(whole_rounds, Depth % chains, false);

    add_chains(partial, sums);
}

/// Gives register `j` of line `k`, where lines of `Count` registers lie end to end.
template <Index Count, class T>
[[gnu::always_inline]] inline auto lines_of(const T* packed) noexcept {
    return [packed](Index k, Index j) WEFT_INLINE {
        return Register<T>::load(packed + (k * Count + j) * lanes_of<T>, whole<T>);
    };
}

/// Gives element `k` of a row in every lane. A load does that for nothing, but a compiler that saw
/// the row being stored would pick it out of a register instead, with two shuffles.
template <class T>
[[gnu::always_inline]] inline auto broadcasts_of(const T* row) noexcept {
    row = opaque(row);
    return [row](Index k) WEFT_INLINE { return Register<T>(row[k]); };
}

/// The same for elements `2 k` and `2 k + 1`, which take turns along the lanes.
template <class T>
[[gnu::always_inline]] inline auto pairs_of(const T* row) noexcept {
    row = opaque(row);
    return [row](Index k) WEFT_INLINE {
        double pair = 0;  // Only its bits count.
        static_assert(sizeof(pair) == 2 * sizeof(T));
        std::memcpy(&pair, row + 2 * k, sizeof(pair));
        const auto pairs = [pair]<int... I>(std::integer_sequence<int, I...>) {
            return Register<double>::Raw{(static_cast<void>(I), pair)...};
        }(std::make_integer_sequence<int, lanes_of<double>>{});
        return Register<T>::from_raw(typename Register<T>::Raw(pairs));
    };
}

/// The matrix lies as row-major strips of whole registers. Lanes are columns.
template <class T, Index Depth, Index Columns>
class ByStrips {
    static constexpr Index lanes = lanes_of<T>;
    static constexpr Index registers = vectors_for<T>(Columns);
    static constexpr Index width = even_run(registers, max_sums) * lanes;

    /// Where each sum needs two chains anyway, they can lie in neighbouring lanes, and one load
    /// gives the factors of both. Only a deep product repays the shuffles that part them.
    static constexpr bool takes_pairs =
        sizeof(T) == 4 && 2 * registers <= sums_in_flight && Depth % 2 == 0 && Depth >= 48;

public:
    static constexpr Index size = Depth * registers * lanes;

    static constexpr Index position(Index k, Index column) noexcept {
        if constexpr (takes_pairs) {
            const Index sum = column / lanes * 2 + column % 4 / 2;
            const Index lane = column % lanes / 4 * 4 + column % 2 * 2 + k % 2;
            return (k / 2 * 2 * registers + sum) * lanes + lane;
        } else {
            const Index first = column - column % width;
            return first * Depth + k * std::min(width, registers * lanes - first) + column % width;
        }
    }

    /// Calls `finish(column, sums, count)` for each register of columns.
    [[gnu::always_inline]] static void multiply(const T* row, const T* packed,
                                                const auto& finish) noexcept {
        const auto take_strip = [&]<Index Width>(Index first, Fixed<Width>) WEFT_INLINE {
            constexpr Index count = vectors_for<T>(Width);
            Register<T> sums[std::size_t{count}];
            if constexpr (takes_pairs) {
                Register<T> halves[std::size_t{2 * count}];
                add_terms<Depth / 2>(halves, pairs_of(row), lines_of<2 * count>(packed));
#pragma GCC unroll 16
                for (Index j = 0; j < count; ++j)
                    sums[j] = add_neighbours(halves[2 * j], halves[2 * j + 1],
                                             std::make_integer_sequence<int, lanes>{});
            } else {
                add_terms<Depth>(sums, broadcasts_of(row), lines_of<count>(packed + first * Depth));
            }
            unrolled<count>([&]<Index J>(Fixed<J>) WEFT_INLINE {
                finish(first + J * lanes, sums[J], Fixed<std::min(lanes, Width - J * lanes)>{});
            });
        };
        for_each_vector<width>(Fixed<Columns>{}, take_strip);
    }

private:
    /// Of every four lanes, the first two are the sums of `a`'s pairs, and the others of `b`'s.
    template <int... I>
    [[gnu::always_inline]] static Register<T> add_neighbours(
        Register<T> a, Register<T> b, std::integer_sequence<int, I...>) noexcept {
        const auto even =
            native::shuffle<(I / 4 * 4 + I % 2 * 2 + I % 4 / 2 * lanes)...>(a.raw, b.raw);
        const auto odd =
            native::shuffle<(I / 4 * 4 + I % 2 * 2 + I % 4 / 2 * lanes + 1)...>(a.raw, b.raw);
        return Register<T>::from_raw(even) + Register<T>::from_raw(odd);
    }
};

/// Lanes are depths, and each column is a dot product. The matrix lies in groups of as many columns
/// as there are lanes.
template <class T, Index Depth, Index Columns>
class ByDots {
    static constexpr int lanes = lanes_of<T>;
    static constexpr Index padded_depth = round_up(Depth, lanes);
    using V = Register<T>;

public:
    static constexpr Index size = padded_depth * Columns;

    static constexpr Index position(Index k, Index column) noexcept {
        const Index first = column - column % lanes;
        const Index width = std::min<Index>(lanes, Columns - first);
        return first * padded_depth + (k / lanes * width + column % lanes) * lanes + k % lanes;
    }

    [[gnu::always_inline]] static void multiply(const T* row, const T* packed,
                                                const auto& finish) noexcept {
        for_each_vector<lanes>(Fixed<Columns>{}, [&](Index first, auto width) WEFT_INLINE {
            finish(first, dots(row, packed + first * padded_depth, width), width);
        });
    }

private:
    template <Index Width>
    [[gnu::always_inline]] static auto dots(const T* row, const T* group, Fixed<Width>) noexcept {
        const auto factor = [row](Index part)
                                WEFT_INLINE { return V::load(row + part * lanes, whole<T>); };
        const auto weight = lines_of<Width>(group);
        constexpr Index parts = Depth / lanes;
        V sums[std::size_t{Width}];
        add_terms<parts>(sums, factor, weight);
        if constexpr (Depth % lanes != 0) {
            const V rest = V::load(row + parts * lanes, Fixed<Depth % lanes>{});
#pragma GCC unroll 16
            for (Index j = 0; j < Width; ++j)
                sums[j] = multiply_add(rest, weight(parts, j), sums[j]);
        }
        if constexpr (Width == 1) {
            return Lanes<T, 1>(fold_lanes(sums[0], std::plus{}));
        } else {
            constexpr int run = std::bit_ceil(unsigned{Width});
            return fold_runs<run>(merge<0, run>(sums));
        }
    }

    /// Lane `i` holds a share of column `First + i % Count`.
    template <int First, int Count, std::size_t Width>
    [[gnu::always_inline]] static V merge(const V (&sums)[Width]) noexcept {
        if constexpr (Count == 1) {
            return sums[First];
        } else {
            constexpr int half = Count / 2;
            constexpr std::make_integer_sequence<int, lanes> all;
            const V low = merge<First, half>(sums);
            V high = low;
            if constexpr (First + half < int{Width}) high = merge<First + half, half>(sums);
            if constexpr (half == 1 && sizeof(T) == 4) {
                return zip<0>(low, high, all) + zip<2>(low, high, all);
            } else {
                return alternate<half, 0>(low, high, all) + alternate<half, 1>(low, high, all);
            }
        }
    }

    /// Interleaves two lanes of every four, from `First` on: one quick instruction on any target.
    template <int First, int... I>
    [[gnu::always_inline]] static V zip(V a, V b, std::integer_sequence<int, I...>) noexcept {
        return V::from_raw(
            native::shuffle<(I / 4 * 4 + First + I % 4 / 2 + I % 2 * lanes)...>(a.raw, b.raw));
    }

    /// Adds up runs of `Run` lanes, into the first.
    template <int Run, int N>
    [[gnu::always_inline]] static Lanes<T, N> fold_runs(Lanes<T, N> shares) noexcept {
        if constexpr (N == Run) {
            return shares;
        } else {
            return join(fold_runs<Run>(low_half(shares) + high_half(shares)), Lanes<T, N / 2>{});
        }
    }
};

/// Counts the instructions of the two methods: beside the terms, a load for each factor, and for
/// dots about three shuffles and additions for each column. Those make a long chain, so dots must
/// win clearly.
template <class T>
constexpr bool suits_dots(Index depth, Index columns) noexcept {
    const Index parts = vectors_for<T>(depth);
    const Index registers = vectors_for<T>(columns);
    const Index by_dots = columns * (parts + 3) + registers * parts;
    const Index by_strips = depth * (registers + round_up(registers, max_sums) / max_sums);
    return 8 * by_dots < 7 * by_strips;
}

template <class T, Index Depth, Index Columns>
using Method = std::conditional_t<suits_dots<T>(Depth, Columns), ByDots<T, Depth, Columns>,
                                  ByStrips<T, Depth, Columns>>;

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemv
