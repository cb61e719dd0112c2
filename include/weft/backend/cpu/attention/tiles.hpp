#pragma once

// What attention and its gradient share. Both work on a block of keys at a time, and never hold
// more scores than that: see Dao and others, "FlashAttention" (2022).
//
// Queries lie along the lanes. So a softmax needs no shuffle, and keys and values are read where
// they are, as the left operands of the GEMM microkernel.

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <utility>

#include <weft/backend/cpu/gemm/tile_kernels.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::attention {

using gemm::Matrix;
using gemm::panel_width;

inline constexpr Index key_block = 96;

/// So many panels of queries share each block of keys while it is in the cache.
template <class T>
inline constexpr Index panel_count = round_up(96, panel_width<T>) / panel_width<T>;
template <class T>
inline constexpr Index query_block = panel_count<T> * panel_width<T>;

/// The queries, keys and values of one head. The rows of each matrix are times.
template <class T, class Stored = T>
struct Head {
    Matrix<T> queries;
    Matrix<Stored> keys;
    Matrix<Stored> values;
    Matrix<T> bias;  ///< [queries, keys]. It may be null, and its rows may all be one.
    Index query_count;
    Index key_count;
    bool is_causal;
    Index past = 0;  ///< The keys that come before the first query's own.

    /// The keys that some of these queries may attend to.
    [[nodiscard]] Range keys_for(Range some) const noexcept {
        return {0, is_causal ? std::min(key_count, past + some.end()) : key_count};
    }
};

/// Some queries, and the width of each row that belongs to them.
template <class T>
struct Panel {
    Range queries;
    Index width = round_up(queries.size, lanes_of<T>);

    /// Calls `body(offset)` for each register of a row.
    [[gnu::always_inline]] void for_each_register(auto body) const noexcept {
        for (Index j = 0; j < width; j += lanes_of<T>) body(j);
    }

    /// Turns the rows of a matrix [all queries, depth] into a tile [depth, width].
    void pack(const Matrix<T>& source, Index depth, T* tile) const noexcept {
        if (queries.size < width) std::fill_n(tile, depth * width, T{});
        transpose(source.at(queries.first, 0), source.row_stride, tile, width, queries.size, depth);
    }

    /// The way back.
    void unpack(const T* tile, Index depth, T* target, Index stride) const noexcept {
        transpose(tile, width, target + queries.first * stride, stride, depth, queries.size);
    }
};

template <class T>
[[gnu::always_inline]] inline Register<T> load(const T* source) noexcept {
    return Register<T>::load(source, whole<T>);
}

/// `sums = a * b`, or with `resume` `sums += a * b`. Each row of `sums` is `columns` rounded up to
/// whole registers, which is at most a panel.
template <class T>
[[gnu::noinline]] void multiply_panel(const Matrix<T>& a, Index rows, Index depth, const T* b,
                                      Index b_stride, Index columns, T* sums,
                                      bool resume) noexcept {
    static constexpr auto whole_registers = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array<gemm::TileKernel<T>, sizeof...(I)>{
            gemm::multiply_tile<T, I + 1, Fixed<lanes_of<T>>>...};
    }(std::make_integer_sequence<int, gemm::tile_vectors>{});
    const Index width = round_up(columns, lanes_of<T>);
    const gemm::TileKernel<T> kernel =
        width == columns ? whole_registers[static_cast<std::size_t>(width / lanes_of<T> - 1)]
                         : gemm::kernels_for<T>(columns).edge;
    gemm::TileJob<T> job{a, b, b_stride, 0, columns, depth, sums, resume};
    for (Index row = 0; row < rows; row += job.rows) {
        job.rows = gemm::next_tile_rows(rows - row);
        job.a = a.from(row, 0);
        job.sums = sums + row * width;
        kernel(job);
    }
}

/// The scores of some keys for a panel of queries, as a tile [keys, width].
template <class T>
class Scores {
public:
    alignas(alignment) T at[key_block * panel_width<T>];

    /// `packed` is the tile of the queries, and `rows` starts at the first of the keys. A bias of
    /// -inf hides a key, whatever its score.
    void compute(const auto& head, Index depth, const Panel<T>& panel, const T* packed, Range keys,
                 const Matrix<T>& rows) noexcept {
        const Index width = panel.width;
        multiply_panel(rows, keys.size, depth, packed, width, width, at, false);
        if (head.bias.data != nullptr) add_bias(head.bias.from(0, keys.first), panel, keys.size);
        const Index own_key = head.past + panel.queries.first;
        for (Index key = std::max(keys.first, own_key + 1); head.is_causal && key < keys.end();
             ++key) {
            std::fill_n(at + (key - keys.first) * width, std::min(key - own_key, width),
                        -positive_infinity<T>());
        }
    }

    /// Raises each query's `peak` to its largest score, and replaces the scores by their
    /// exponentials relative to that. Its `total` of them grows, after shrinking by `factor`.
    void update_softmax(const Panel<T>& panel, Index keys, T* peaks, T* totals,
                        T* factors) noexcept {
        const Index width = panel.width;
        panel.for_each_register([&](Index j) {
            // NaN need not be noticed here: it spoils the total anyway.
            Register<T> even = load(peaks + j);
            Register<T> odd = even;
            for (Index key = 0; key < keys; key += 2) {
                even = first_if_beyond<true>(load(at + key * width + j), even);
                odd =
                    first_if_beyond<true>(load(at + std::min(key + 1, keys - 1) * width + j), odd);
            }
            const Register<T> peak = first_if_beyond<true>(even, odd);
            const Register<T> factor = exp_of_nonpositive(load(peaks + j) - shift_for(peak));
            const Register<T> total = exponentiate(j, width, keys, shift_for(peak), Register<T>(1));
            peak.store(peaks + j, whole<T>);
            factor.store(factors + j, whole<T>);
            multiply_add(load(totals + j), factor, total).store(totals + j, whole<T>);
        });
    }

    /// Replaces the scores by the weights, given the final peaks and totals.
    void normalize(const Panel<T>& panel, Index keys, const T* peaks, const T* totals) noexcept {
        panel.for_each_register([&](Index j) {
            exponentiate(j, panel.width, keys, shift_for(load(peaks + j)),
                         inverse(load(totals + j)));
        });
    }

    /// A query that may attend to nothing has a total of 0, and gets weights of 0.
    [[gnu::always_inline]] static Register<T> inverse(Register<T> total) noexcept {
        return select(total == Register<T>{}, total, Register<T>(1) / total);
    }

private:
    [[gnu::always_inline]] static Register<T> shift_for(Register<T> peak) noexcept {
        return raised_to(peak, std::numeric_limits<T>::lowest());
    }

    [[gnu::always_inline]] Register<T> exponentiate(Index j, Index width, Index keys,
                                                    Register<T> shift, Register<T> scale) noexcept {
        Register<T> total;
#pragma GCC unroll 2
        for (Index key = 0; key < keys; ++key) {
            const Register<T> weight =
                exp_of_nonpositive(load(at + key * width + j) - shift) * scale;
            weight.store(at + key * width + j, whole<T>);
            total = total + weight;
        }
        return total;
    }

    void add_bias(const Matrix<T>& bias, const Panel<T>& panel, Index keys) noexcept {
        const bool is_shared = bias.row_stride == 0;
        if (!is_shared) panel.pack(bias, keys, bias_);
        for (Index key = 0; key < keys; ++key) {
            panel.for_each_register([&](Index j) {
                const Index place = key * panel.width + j;
                const Register<T> term =
                    is_shared ? Register<T>(bias.data[key]) : load(bias_ + place);
                const auto hides = term < Register<T>(std::numeric_limits<T>::lowest());
                select(hides, term, load(at + place) + term).store(at + place, whole<T>);
            });
        }
    }

    alignas(alignment) T bias_[key_block * panel_width<T>];
};

/// The state of the softmax for a panel of queries.
template <class T>
struct Statistics {
    alignas(alignment) T peaks[panel_width<T>];
    alignas(alignment) T totals[panel_width<T>];
    alignas(alignment) T factors[panel_width<T>];

    void start() noexcept {
        std::fill_n(peaks, panel_width<T>, -positive_infinity<T>());
        std::fill_n(totals, panel_width<T>, T{});
    }
};

/// Calls `body(index, panel)` for each panel of a block of queries.
template <class T>
[[gnu::always_inline]] inline void for_each_panel(Range queries, auto body) noexcept {
    for (Index index = 0; index * panel_width<T> < queries.size; ++index)
        body(index, Panel<T>{queries.part(queries.first + index * panel_width<T>, panel_width<T>)});
}

/// Calls `body(keys)` for each block of the keys that some queries may attend to.
[[gnu::always_inline]] inline void for_each_key_block(const auto& head, Range queries,
                                                      auto body) noexcept {
    const Range all = head.keys_for(queries);
    for (Index first = 0; first < all.size; first += key_block) body(all.part(first, key_block));
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::attention
