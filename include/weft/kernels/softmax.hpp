#pragma once

// Softmax and its relatives, over each row of a [rows, columns] array; `out` may be `in`.
//
// Each row is shifted by its largest logit, so nothing overflows and a logit of -inf has
// probability exactly 0. A row that holds NaN or +inf, or only -inf, gives NaN.

#include <cmath>
#include <concepts>

#include <weft/core/index.hpp>
#include <weft/kernels/lanes.hpp>
#include <weft/kernels/lanes/exponential.hpp>
#include <weft/kernels/reduce.hpp>

namespace weft::detail::kernels {
namespace shifted {

/// NaN need not be noticed here: it spoils the sum of the exponentials anyway.
template <class T>
[[gnu::always_inline]] inline T largest(const T* row, AnySize auto columns) noexcept {
    return reduction::reduce_run<reduction::KeepBest<true, T>>(row, columns);
}

/// The sum of `exp(row[i] - shift)`. Each vector of terms is shown to `keep(offset, terms, count)`.
template <class T>
[[gnu::always_inline]] inline T sum_exponentials(const T* row, AnySize auto columns, T shift,
                                                 auto keep) noexcept {
    Register<T> total;
    for_each_vector<lanes_of<T>>(columns, [&](Index offset, auto count) {
        const auto terms = exp(Register<T>::load(row + offset, count) - Register<T>(shift));
        keep(offset, terms, count);
        total = total + pad(terms, count, T{0});
    });
    return fold_lanes(total, reduction::Combine<Reduction::sum, T>{});
}

template <class T>
[[gnu::always_inline]] inline T log_sum_exponentials(const T* row, AnySize auto columns,
                                                     T shift) noexcept {
    return std::log(sum_exponentials(row, columns, shift, [](auto...) {}));
}

}  // namespace shifted

template <std::floating_point T>
[[gnu::flatten]] void softmax(const T* in, T* out, AnySize auto rows,
                              AnySize auto columns) noexcept {
    for (Index row = 0; row < rows; ++row, in += columns, out += columns) {
        // The tail waits in a register: loading what a masked store has just written stalls.
        Register<T> tail;
        const auto keep = [&](Index offset, Register<T> terms, auto count) {
            if (count == lanes_of<T>) {
                terms.store(out + offset, count);
            } else {
                tail = terms;
            }
        };
        const Register<T> scale(
            1 / shifted::sum_exponentials(in, columns, shifted::largest(in, columns), keep));
        for_each_vector<lanes_of<T>>(columns, [&](Index offset, auto count) {
            const auto terms = count == lanes_of<T> ? Register<T>::load(out + offset, count) : tail;
            (terms * scale).store(out + offset, count);
        });
    }
}

template <std::floating_point T>
[[gnu::flatten]] void log_softmax(const T* in, T* out, AnySize auto rows,
                                  AnySize auto columns) noexcept {
    for (Index row = 0; row < rows; ++row, in += columns, out += columns) {
        const T shift = shifted::largest(in, columns);
        const Register<T> log_sum(shifted::log_sum_exponentials(in, columns, shift));
        for_each_vector<lanes_of<T>>(columns, [&](Index offset, auto count) {
            (Register<T>::load(in + offset, count) - Register<T>(shift) - log_sum)
                .store(out + offset, count);
        });
    }
}

/// `losses[row] = -log_softmax(in)[row, labels[row]]`. Every label must be in `[0, columns)`.
template <std::floating_point T, std::integral Label>
[[gnu::flatten]] void sparse_cross_entropy(const T* in, const Label* labels, T* losses,
                                           AnySize auto rows, AnySize auto columns) noexcept {
    for (Index row = 0; row < rows; ++row, in += columns) {
        const T shift = shifted::largest(in, columns);
        losses[row] = shifted::log_sum_exponentials(in, columns, shift) - (in[labels[row]] - shift);
    }
}

}  // namespace weft::detail::kernels
