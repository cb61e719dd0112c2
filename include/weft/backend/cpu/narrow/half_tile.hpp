#pragma once

// Floats times a matrix of 16-bit reals, which the microkernel widens as it loads them.

#include <algorithm>
#include <cstdint>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/narrow/format.hpp>
#include <weft/backend/cpu/narrow/tile_job.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::narrow {

template <Half Format>
struct HalfTile {
    using Input = float;

    static constexpr int rows = gemm::tile_rows;
    static constexpr int panels = std::max(gemm::tile_vectors / panel_vectors, 1);

    static constexpr Index inputs_per_row(Layout<Format> layout) noexcept { return layout.depth; }

    template <int Rows, int Panels>
    [[gnu::noinline]] static void multiply(const TileJob<Format, Input>& shared) noexcept {
        const TileJob<Format, Input> job = shared;
        const gemm::StridedRows<const float> a{job.inputs, job.layout.depth};
        const Index stride = panel_vectors > 1 ? lanes_of<float> : job.panel_stride / 2;
        const auto* const b = reinterpret_cast<const Format*>(job.weights);

        // A single row adds its terms in several chains, so that it does not wait for its own sums.
        constexpr int chains = Rows == 1 ? std::max(8 / (Panels * panel_vectors), 1) : 1;
        gemm::Microkernel<float, Rows, Panels * panel_vectors> sums[std::size_t{chains}];
        Index k = 0;
        for (; k + chains <= job.layout.depth; k += chains) {
#pragma GCC unroll 8
            for (Index i = 0; i < chains; ++i) {
                if (i % 2 == 0) job.template prefetch<Panels>((k + i) * line_bytes / 2);
                sums[i].add_outer_product(a, k + i, b + (k + i) * panel_columns, stride,
                                          whole<float>);
            }
        }
        for (; k < job.layout.depth; ++k)
            sums[0].add_outer_product(a, k, b + k * panel_columns, stride, whole<float>);

        for_each_sum<Rows, Panels>([&](Index row, Index vector) WEFT_INLINE {
            Register<float> total = sums[0](row, vector);
#pragma GCC unroll 8
            for (int chain = 1; chain < chains; ++chain) total = total + sums[chain](row, vector);
            job.store(row, vector, total);
        });
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::narrow
