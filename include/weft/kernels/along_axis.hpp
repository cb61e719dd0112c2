// Loops over the lines of an array [outer, length, inner], along its middle axis.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>

#include <weft/core/index.hpp>
#include <weft/kernels/lanes.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Integers wrap around, as in every other op.
template <class T>
constexpr T wrapping_sum(T a, T b) noexcept {
    if constexpr (std::integral<T>) {
        using Bits = std::make_unsigned_t<T>;
        return static_cast<T>(static_cast<Bits>(a) + static_cast<Bits>(b));
    } else {
        return a + b;
    }
}

template <bool Backwards, class T>
void running_sum(const T* in, T* out, Index outer, Index length, Index inner) noexcept {
    const Index stride = Backwards ? -inner : inner;
    for (Index block = 0; block < outer && length > 0; ++block) {
        Index at = (block * length + (Backwards ? length - 1 : 0)) * inner;
        std::copy_n(in + at, inner, out + at);
        for (Index step = 1; step < length; ++step) {
            at += stride;
            for (Index i = at; i < at + inner; ++i) out[i] = wrapping_sum(out[i - stride], in[i]);
        }
    }
}

/// Calls `visit(pick, cell)` for each of the indices [outer, picks, inner], with the positions of
/// that index and of the cell that it names.
template <class Integer>
void for_each_pick(const Integer* indices, Index outer, Index length, Index picks, Index inner,
                   auto visit) noexcept {
    Index pick = 0;
    for (Index block = 0; block < outer; ++block) {
        for (Index row = 0; row < picks; ++row) {
            for (Index i = 0; i < inner; ++i, ++pick)
                visit(pick, (block * length + static_cast<Index>(indices[pick])) * inner + i);
        }
    }
}

/// Writes the positions of a line's `count` largest or smallest elements, best first. Ties go to
/// the first, and a NaN counts as larger than any number. `count` is at most `length`.
template <bool Largest, class T>
void best_positions(const T* line, Index length, int* best, Index count) noexcept {
    const auto is_less = [line](int i, int j) {
        const Single<T> a(line[i]);
        const Single<T> b(line[j]);
        return (a < b).raw || (is_nan(b).raw && !is_nan(a).raw);
    };
    const auto precedes = [&](int i, int j) {
        if (is_less(i, j)) return !Largest;
        return is_less(j, i) ? Largest : i < j;
    };
    if (count == 0) return;
    // A heap of the best so far, with the worst of them on top.
    int next = 0;
    for (; next < count; ++next) best[next] = next;
    std::make_heap(best, best + count, precedes);
    for (; next < length; ++next) {
        if (!precedes(next, best[0])) continue;
        std::pop_heap(best, best + count, precedes);
        best[count - 1] = next;
        std::push_heap(best, best + count, precedes);
    }
    std::sort_heap(best, best + count, precedes);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
