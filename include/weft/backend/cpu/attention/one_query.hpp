#pragma once

// Attention for a single query, as in generating text. With no other queries to fill the lanes,
// they run along the depth.

#include <algorithm>
#include <cstddef>
#include <limits>

#include <weft/backend/cpu/attention/tiles.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::attention {

/// It takes no bias.
template <class T, class Stored, Index Depth, Index ValueDepth>
class OneQuery {
public:
    [[gnu::noinline]] static void run(const Head<T, Stored>& head, Index query, T* out) noexcept {
        const Range all = head.keys_for({query, 1});
        alignas(alignment) T weights[block];
        Vector sums[std::size_t{gemm::vectors_for<T>(ValueDepth)}];
        Vector peak(std::numeric_limits<T>::lowest());
        Vector totals;

        for (Index first = 0; first < all.size; first += block) {
            const Range keys = all.part(first, block);
            const Vector before = peak;
            peak = first_if_beyond<true>(score(head, query, keys, weights), peak);
            const Vector factor = exp_of_nonpositive(before - peak);
            totals = totals * factor;
            for (Index j = 0; j < keys.size; j += lanes) {
                const Vector weight = exp_of_nonpositive(load(weights + j) - peak);
                weight.store(weights + j, whole<T>);
                totals = totals + weight;
            }
            along<ValueDepth>([&](Index d, auto) { sums[d / lanes] = sums[d / lanes] * factor; });
            for (Index j = 0; j < keys.size; ++j) {
                const Stored* const value = head.values.at(first + j, 0);
                along<ValueDepth>([&](Index d, auto count) {
                    sums[d / lanes] = multiply_add(
                        Vector(weights[j]), gemm::load_as<T>(value + d, count), sums[d / lanes]);
                });
            }
        }
        const Vector inverse = Scores<T>::inverse(Vector(fold_lanes(totals, add)));
        along<ValueDepth>(
            [&](Index d, auto count) { (sums[d / lanes] * inverse).store(out + d, count); });
    }

private:
    using Vector = Register<T>;

    static constexpr int lanes = lanes_of<T>;
    static constexpr Index block = 64;
    static constexpr auto add = [](auto a, auto b) { return a + b; };

    /// `for_each_vector`, unrolled.
    template <Index Size>
    [[gnu::always_inline, gnu::flatten]] static void along(const auto& body) noexcept {
#pragma GCC unroll 16
        for (Index d = 0; d < Size - Size % lanes; d += lanes) body(d, whole<T>);
        if constexpr (Size % lanes != 0) body(Size - Size % lanes, Fixed<Size % lanes>{});
    }

    /// Writes whole registers of scores, filled up with -inf, and gives the largest in every lane.
    static Vector score(const Head<T, Stored>& head, Index query, Range keys, T* scores) noexcept {
        const auto larger = [](auto a, auto b) { return first_if_beyond<true>(a, b); };
        const T* const own = head.queries.at(query, 0);
        Vector peaks(std::numeric_limits<T>::lowest());
        for (Index j = 0; j < keys.size; j += lanes) {
            Square<T, lanes> products;
            Index row = keys.first + j;
#pragma GCC unroll 16
            for (Vector& sum : products) {
                const Stored* const key = head.keys.at(std::min(row, keys.end() - 1), 0);
                // The rows of other heads lie between, which the hardware does not foresee.
                for (Index d = 0; d < Depth; d += Index{alignment / sizeof(Stored)})
                    prefetch(key + lanes * head.keys.row_stride + d);
                for (Index d = 0; d < ValueDepth; d += Index{alignment / sizeof(Stored)})
                    prefetch(head.values.at(row, d));
                along<Depth>([&](Index d, auto count) {
                    sum = multiply_add(Vector::load(own + d, count),
                                       gemm::load_as<T>(key + d, count), sum);
                });
                ++row;
            }
            const Vector some = pad(fold_rows(products, add), std::min<Index>(keys.size - j, lanes),
                                    -positive_infinity<T>());
            some.store(scores + j, whole<T>);
            peaks = larger(some, peaks);
        }
        return Vector(fold_lanes(peaks, larger));
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::attention
