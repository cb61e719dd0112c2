#pragma once

// A product whose right operand is kept in 16, 8 or 4 bits, and is unpacked only in registers.
// Parts are cut by columns, so that each thread reads its own share of the weights.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/narrow/block_tile.hpp>
#include <weft/backend/cpu/narrow/half_tile.hpp>
#include <weft/backend/cpu/part.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::narrow {

template <class Format>
struct TileOf {
    using Type = BlockTile<Format>;
};
template <Half Format>
struct TileOf<Format> {
    using Type = HalfTile<Format>;
};

template <class Format>
class Product {
public:
    using Tile = typename TileOf<Format>::Type;
    using Input = typename Tile::Input;

    /// A single row is bound by the memory, and many by the arithmetic.
    static constexpr Cycles cycles(Layout<Format> layout, Index rows) noexcept {
        const Index depth = Half<Format> ? layout.depth : layout.depth / 3;
        return layout.panels() * layout.panel_bytes() / 2 +
               gemm_cost<float>(rows, layout.columns, depth);
    }

    [[gnu::noinline]] static void run(Layout<Format> layout, const Input* inputs, Index rows,
                                      const std::uint8_t* weights, gemm::Sink<float> sink,
                                      Part part) noexcept {
        const Index width = rows == 1 ? sums_stride : Tile::panels * panel_columns;
        const Range columns = part.of(layout.columns, Tile::panels * panel_columns);
        const Index panel_bytes = layout.panel_bytes();
        alignas(alignment) float sums[Tile::rows * sums_stride];

        for (Index first = columns.first; first < columns.end(); first += width) {
            const Range strip = columns.part(first, width);
            const Index panels = round_up(strip.size, panel_columns) / panel_columns;
            for (Index row = 0; row < rows; row += Tile::rows) {
                const Index count = std::min<Index>(Tile::rows, rows - row);
                Job job{layout,
                        inputs + row * Tile::inputs_per_row(layout),
                        weights + first / panel_columns * panel_bytes,
                        panel_bytes,
                        rows == 1 ? row_lookahead : Tile::panels * panel_bytes,
                        sums};
                if (rows > 1 && panels == Tile::panels) {
                    multiply_rows<Tile::rows>(job, count);
                } else {
                    multiply_singly(job, count, panels);
                }
                sink({sums, sums_stride, row, first, count, strip.size});
            }
        }
    }

private:
    using Job = TileJob<Format, Input>;

    static constexpr Index row_lookahead = 768;

    /// Takes up to `Most` rows.
    template <int Most>
    static void multiply_rows(Job job, Index rows) noexcept {
        for (; rows >= Most; rows -= Most) {
            Tile::template multiply<Most, Tile::panels>(job);
            job.inputs += Most * Tile::inputs_per_row(job.layout);
            job.sums += Most * sums_stride;
        }
        if constexpr (Most > 1) multiply_rows<(Most > 2 ? 2 : 1)>(job, rows);
    }

    /// One panel at a time. A single row so reads the weights in the order that they lie in.
    static void multiply_singly(Job job, Index rows, Index panels) noexcept {
        job.panel_stride = 0;
        for (; panels > 0; --panels) {
            rows == 1 ? Tile::template multiply<1, 1>(job) : multiply_rows<Tile::rows>(job, rows);
            job.weights += job.layout.panel_bytes();
            job.sums += panel_columns;
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::narrow
