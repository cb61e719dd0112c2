// Loops over the lines of an array [outer, length, inner], along its middle axis.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// A total of many terms. Integers wrap around, as in every other op.
template <class T, int N>
struct RunningTotal {
    Lanes<T, N> sum;

    [[gnu::always_inline]] Lanes<T, N> add(Lanes<T, N> term) noexcept { return sum = sum + term; }
};

/// It keeps what each addition rounds away, by Knuth's two-sum, and so does not drift.
template <std::floating_point T, int N>
struct RunningTotal<T, N> {
    Lanes<double, N> sum;
    Lanes<double, N> error;

    [[gnu::always_inline]] Lanes<T, N> add(Lanes<T, N> term) noexcept {
        const auto before = sum;
        const auto wide = convert<double>(term);
        sum = before + wide;
        const auto added = sum - before;
        error = error + ((before - (sum - added)) + (wide - added));
        return convert<T>(select(is_nan(error), sum, sum + error));
    }
};

/// `N` lines at once.
template <bool Backwards, int N, class T>
void running_sum_in_columns(const T* in, T* out, Index length, Index inner) noexcept {
    for_each_vector<N>(inner, [&](Index column, auto count) {
        RunningTotal<T, N> total;
        for (Index step = 0; step < length; ++step) {
            const Index at = (Backwards ? length - 1 - step : step) * inner + column;
            total.add(Lanes<T, N>::load(in + at, count)).store(out + at, count);
        }
    });
}

template <bool Backwards, class T>
void running_sum(const T* in, T* out, Index outer, Index length, Index inner) noexcept {
    constexpr int lanes = lanes_of<std::conditional_t<std::floating_point<T>, double, T>>;
    for (Index at = 0; at < outer * length * inner; at += length * inner) {
        if (inner == 1) {
            running_sum_in_columns<Backwards, 1>(in + at, out + at, length, 1);
        } else {
            running_sum_in_columns<Backwards, lanes>(in + at, out + at, length, inner);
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
