#pragma once

// A convolution or its transpose, for a result with too few channels to fill a register. The lanes
// run along the source's channels instead, so each sum is a dot product.

#include <algorithm>
#include <cstddef>
#include <functional>

#include <weft/backend/cpu/conv/indirect_gemm.hpp>
#include <weft/backend/cpu/conv/lists.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// With more, two pixels' sums and their weights would not fit the registers.
inline constexpr Index max_narrow_columns = register_count / 4;

/// The weights are [taps, Columns, Depth].
template <class T, Index Depth, Index Columns>
class NarrowProduct {
public:
    /// Makes such weights of [taps, Depth, Columns].
    static void pack_weights(Index taps, const T* weights, T* packed) noexcept {
        for (Index first = 0; first < taps * tap_size; first += tap_size)
            transpose(weights + first, Columns, packed + first, Depth, Depth, Columns);
    }

    [[gnu::noinline]] static void run(const sliding::Windows& windows, sliding::Direction direction,
                                      const T* source, const T* weights, gemm::Sink<T> sink,
                                      Part part) noexcept {
        sliding::for_each_region(
            windows, direction, images_at_once, part,
            [&](const sliding::Region& region, Range pixels) {
                for_each_list(region, pixels, Depth, list_length, [&](const RowList& rows) {
                    T sums[round_up(list_length, height) * Columns];
                    sum_list(region, rows, source, weights, sums);
                    give(sink, rows, sums, Columns, {0, Columns});
                });
            });
    }

private:
    static constexpr Index tap_size = Columns * Depth;
    static constexpr Index height = std::min<Index>((register_count - 1) / Columns - 1, 8);

    [[gnu::noinline]] static void sum_list(const sliding::Region& region, const RowList& rows,
                                           const T* source, const T* weights, T* out) noexcept {
        const Walk down = scaled(region.tap_rows, Depth, tap_size);
        const Walk across = scaled(region.tap_columns, Depth, tap_size);
        for (Index first = 0; first < rows.count; first += height) {
            Microkernel<T, height, Columns> sums;
            if (down.count > 0 && across.count > 0) {
                const T* a[std::size_t{height}];
                rows.locate(source, first, a);
                for (Index i = 0; i < down.count; ++i) {
                    for (Index j = 0; j < across.count; ++j) {
                        const Index at = i * down.source_step + j * across.source_step;
                        const T* const b =
                            weights + (region.tap * tap_size + i * down.step + j * across.step);
                        for_each_vector<lanes_of<T>>(
                            Fixed<Depth>{}, [&](Index k, auto count) WEFT_INLINE {
                                sums.add_dot_products(a, at + k, b + k, Depth, count);
                            });
                    }
                }
            }
#pragma GCC unroll 32
            for (Index i = 0; i < height * Columns; ++i)
                *out++ = fold_lanes(sums(i / Columns, i % Columns), std::plus{});
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
