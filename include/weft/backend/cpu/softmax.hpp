#pragma once

// Softmax and its relatives, over each row of a [rows, columns] array; `out` may be `in`.
//
// Each row is shifted by its largest logit, so nothing overflows and a logit of -inf has
// probability exactly 0. A row that holds NaN or +inf, or only -inf, gives NaN.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>

#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/reduce.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace shifted {

/// A short row is one long chain of dependent instructions. So rows go through each stage in
/// groups, and share the shuffles that combine their lanes.
template <class T, AnySize Rows>
inline constexpr int group_height = lanes_of<T>;
template <class T>
inline constexpr int group_height<T, Fixed<1>> = 1;

/// Calls `body(group)` for each run of rows. A group stays in the first-level cache.
template <class T, AnySize Rows>
[[gnu::always_inline]] inline void for_each_group(Rows rows, Index columns, auto body) noexcept {
    const Index height = columns <= 256 ? group_height<T, Rows> : 1;
    const Range all{0, rows};
    for (Index first = 0; first < rows; first += height) body(all.part(first, height));
}

/// The shift and the sum of exponentials of each of up to `Height` rows.
template <class T, int Height>
class Totals {
public:
    /// Each vector of terms is shown to `keep(row, offset, terms, count)`.
    [[gnu::always_inline]] Totals(const T* in, Index rows, AnySize auto columns,
                                  auto keep) noexcept {
        // NaN need not be noticed here: it spoils the sum anyway.
        using Largest = reduction::KeepBest<true, T>;
        fold_each(rows, Largest{}, shifts, [&](Index row) {
            return reduction::reduce_lanewise<Largest>(in + row * columns, columns);
        });
        fold_each(rows, reduction::Combine<Reduction::sum, T>{}, sums, [&](Index row) {
            const T* const logits = in + row * columns;
            const Register<T> shift(shifts[row]);
            Register<T> total;
            for_each_vector<lanes_of<T>>(columns, [&](Index offset, auto count) {
                const auto terms =
                    exp_of_nonpositive(Register<T>::load(logits + offset, count) - shift);
                keep(row, offset, terms, count);
                total = total + pad(terms, count, T{0});
            });
            return total;
        });
    }

    T shifts[std::size_t{Height}];
    T sums[std::size_t{Height}];

private:
    /// `results[row] = fold_lanes(lanes_of_row(row), combine)`.
    [[gnu::always_inline]] static void fold_each(Index rows, auto combine, T* results,
                                                 auto lanes_of_row) noexcept {
        alignas(alignment) T unfolded[std::size_t{Height}][std::size_t{lanes_of<T>}];
        assume(rows >= 1);
#pragma GCC unroll 1
        for (Index row = 0; row < rows; ++row) lanes_of_row(row).store(unfolded[row], whole<T>);
        if (Height == 1 || rows == 1) {
            *results = fold_lanes(Register<T>::load(unfolded[0], whole<T>), combine);
        } else if constexpr (Height > 1) {
            Square<T, Height> square;
#pragma GCC unroll 16
            for (Index row = 0; row < Height; ++row) {
                square[static_cast<std::size_t>(row)] =
                    Register<T>::load(unfolded[std::min(row, rows - 1)], whole<T>);
            }
            fold_rows(square, combine).store(results, whole<T>);
        }
    }
};

/// Calls `body(row, shift, log_sum)` for each row.
template <class T, AnySize Rows>
[[gnu::always_inline]] inline void for_each_log_sum(const T* in, Rows rows, AnySize auto columns,
                                                    auto body) noexcept {
    for_each_group<T>(rows, columns, [&](Range group) {
        const Totals<T, group_height<T, Rows>> totals(in + group.first * columns, group.size,
                                                      columns, [](auto...) {});
#pragma GCC unroll 1
        for (Index row = 0; row < group.size; ++row)
            body(group.first + row, totals.shifts[row], std::log(totals.sums[row]));
    });
}

}  // namespace shifted

template <std::floating_point T, AnySize Rows>
[[gnu::flatten]] void softmax(const T* in, T* out, Rows rows, AnySize auto columns) noexcept {
    constexpr int height = shifted::group_height<T, Rows>;
    // A row's tail waits here: loading what a masked store has just written stalls.
    alignas(alignment) T tails[std::size_t{height}][std::size_t{lanes_of<T>}];
    shifted::for_each_group<T>(rows, columns, [&](Range group) {
        T* const target = out + group.first * columns;
        const auto keep = [&](Index row, Index offset, Register<T> terms, auto count) {
            if (count == lanes_of<T>) {
                terms.store(target + row * columns + offset, count);
            } else {
                terms.store(tails[row], whole<T>);
            }
        };
        const shifted::Totals<T, height> totals(in + group.first * columns, group.size, columns,
                                                keep);
#pragma GCC unroll 1
        for (Index row = 0; row < group.size; ++row) {
            const Register<T> scale((Single<T>(1) / Single<T>(totals.sums[row]))[0]);
            for_each_vector<lanes_of<T>>(columns, [&](Index offset, auto count) {
                T* const at = target + row * columns + offset;
                const T* const terms = count == lanes_of<T> ? at : tails[row];
                (Register<T>::load(terms, whole<T>) * scale).store(at, count);
            });
        }
    });
}

template <std::floating_point T>
[[gnu::flatten]] void log_softmax(const T* in, T* out, AnySize auto rows,
                                  AnySize auto columns) noexcept {
    shifted::for_each_log_sum(in, rows, columns, [&](Index row, T shift, T log_sum) {
        for_each_vector<lanes_of<T>>(columns, [&](Index offset, auto count) {
            const Index at = row * columns + offset;
            (Register<T>::load(in + at, count) - Register<T>(shift) - Register<T>(log_sum))
                .store(out + at, count);
        });
    });
}

/// `losses[row] = -log_softmax(in)[row, labels[row]]`. Every label must be in `[0, columns)`.
template <std::floating_point T, std::integral Label>
[[gnu::flatten]] void sparse_cross_entropy(const T* in, const Label* labels, T* losses,
                                           AnySize auto rows, AnySize auto columns) noexcept {
    shifted::for_each_log_sum(in, rows, columns, [&](Index row, T shift, T log_sum) {
        const Single<T> logit(in[row * columns + labels[row]]);
        losses[row] = (Single<T>(log_sum) - (logit - Single<T>(shift)))[0];
    });
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
