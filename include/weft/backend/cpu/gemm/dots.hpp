#pragma once

// A few rows times a transposed B. Both operands are contiguous in depth, so each sum is a dot
// product, and B need not be copied.

#include <algorithm>
#include <functional>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// With more rows than this, it is quicker to transpose B.
inline constexpr Index max_dot_rows = 4;

/// Short dot products are mostly set-up, unless their depth is compiled in.
inline constexpr Index max_fixed_dot_depth = 64;

/// Multiplies `x` by each of `Count` runs of `y`, and leaves the lanes of each result to be added.
template <int Count, class T>
[[gnu::always_inline]] inline void partial_dots(const T* x, const T* y, Index y_stride,
                                                AnySize auto depth, Register<T>* results) noexcept {
    constexpr Index lanes = lanes_of<T>;
    // Two chains hide the latency of the additions.
    Microkernel<T, 1, Count> even;
    Microkernel<T, 1, Count> odd;
    Index k = 0;
    for (; k + 2 * lanes <= depth; k += 2 * lanes) {
        even.add_dot_products(&x, k, y + k, y_stride, whole<T>);
        odd.add_dot_products(&x, k + lanes, y + k + lanes, y_stride, whole<T>);
    }
    if (k + lanes <= depth) {
        even.add_dot_products(&x, k, y + k, y_stride, whole<T>);
        k += lanes;
    }
    if (k < depth) odd.add_dot_products(&x, k, y + k, y_stride, tail_of<lanes>(depth));
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) results[i] = even(0, i) + odd(0, i);
}

/// Writes the dot products of `x` with `count` runs of `y`, at most a register of them.
template <class T>
void dots(const T* x, const T* y, Index y_stride, AnySize auto depth, Index count,
          T* sums) noexcept {
    constexpr int lanes = lanes_of<T>;
    constexpr int group = std::min(lanes, 4);
    if (count == lanes) {
        Square<T, lanes> partial;
        for (int i = 0; i < lanes; i += group) {
            partial_dots<group>(x, y + i * y_stride, y_stride, depth, partial.data() + i);
        }
        fold_rows(partial, std::plus{}).store(sums, whole<T>);
        return;
    }
    for (Index i = 0; i < count; ++i) {
        Register<T> partial;
        partial_dots<1>(x, y + i * y_stride, y_stride, depth, &partial);
        sums[i] = fold_lanes(partial, std::plus{});
    }
}

/// Needs at most `max_dot_rows` rows. If they are not contiguous, they are gathered in `scratch`.
template <class T>
[[gnu::noinline]] void multiply_by_dots(const Operands<T>& operands, AnySize auto depth, T* scratch,
                                        Sink<T> sink, Part part) noexcept {
    constexpr Index lanes = lanes_of<T>;
    auto [a, b, rows, columns, _] = operands;
    if (a.column_stride != 1) {
        for (Index row = 0; row < rows; ++row) {
            for (Index k = 0; k < depth; ++k) scratch[row * depth + k] = *a.at(row, k);
        }
        a = {scratch, depth, 1};
    }

    constexpr Index width = panel_width<T>;
    alignas(alignment) T sums[max_dot_rows * width];
    const Range own = part.of(columns, width);
    for (Index first = own.first; first < own.end(); first += width) {
        const Index size = std::min(width, columns - first);
        for (Index next = 0; next < size; next += lanes) {
            // A whole register of sums shares its shuffles, so the last one steps back.
            const Index j = size - next > 2 && size > lanes ? std::min(next, size - lanes) : next;
            for (Index row = 0; row < rows; ++row) {
                dots(a.at(row, 0), b.at(0, first + j), b.column_stride, depth,
                     std::min(lanes, size - j), sums + row * width + j);
            }
        }
        sink({sums, width, 0, first, rows, size});
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
