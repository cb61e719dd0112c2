#pragma once

// The general product: blocks of B that fit the cache, swept by tiles that fit the registers.
// The blocking and the packing follow Goto and van de Geijn; see microkernel.hpp.

#include <algorithm>

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/gemm/pipelined_epilogue.hpp>
#include <weft/backend/cpu/gemm/tile_kernels.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// Copies a block of B into one panel after another, with rows padded to whole registers.
template <class T>
void pack_panels(const Matrix<T>& b, Index depth, Index columns, T* packed) noexcept {
    // A few rows at a time, so that B is read in the order that it lies in.
    const Index step = b.column_stride == 1 ? streaming_depth : depth;
    for (Index top = 0; top < depth; top += step) {
        const Index height = std::min(step, depth - top);
        for (Index column = 0; column < columns; column += panel_width<T>) {
            const Index width = std::min(panel_width<T>, columns - column);
            const Index stride = round_up(width, lanes_of<T>);
            const T* source = b.at(top, column);
            T* target = packed + column * depth + top * stride;
            if (b.column_stride != 1) {
                transpose(source, b.column_stride, target, stride, width, height);
                continue;
            }
            const Index ahead = std::min(step, depth - top - height);
            for (Index k = 0; k < height; ++k) {
                for_each_vector<lanes_of<T>>(width, [&](Index j, auto count) {
                    prefetch(source + (k + ahead) * b.row_stride + j);
                    Register<T>::load(source + k * b.row_stride + j, count)
                        .store(target + k * stride + j, whole<T>);
                });
            }
        }
    }
}

/// Copies up to `group_rows` rows of a transposed A, which stay transposed but close together.
template <class T>
void pack_group(const T* a, Index stride, Index rows, Index depth, T* packed) noexcept {
    for (Index k = 0; k < depth; ++k) {
        for_each_vector<lanes_of<T>>(rows, [&](Index i, auto count) {
            Register<T>::load(a + k * stride + i, count).store(packed + k * group_rows + i, count);
        });
    }
}

template <class T>
class BlockedGemm {
public:
    BlockedGemm(const Operands<T>& operands, TileKernels<T> tile_kernels, T* scratch,
                ScratchLayout layout, Sink<T> sink, const PipelinedEpilogue<T>& pipeline) noexcept
        : operands_(operands),
          kernels_(tile_kernels),
          sink_(sink),
          pipeline_(pipeline),
          block_(choose_blocking(operands)),
          packed_b_(scratch),
          unfinished_(packed_b_ + layout.packed_b),
          packed_a_(unfinished_ + layout.unfinished) {}

    void run(Part part) noexcept {
        const auto [rows, columns] = part_of_product<T>(operands_.rows, operands_.columns, part);
        const Range depths{0, operands_.depth};
        for (Index column = columns.first; column < columns.end(); column += block_.columns) {
            for (Index row = rows.first; row < rows.end(); row += block_.rows) {
                for (Index k = 0; k < depths.size; k += block_.depth) {
                    multiply_block(rows.part(row, block_.rows),
                                   columns.part(column, block_.columns),
                                   depths.part(k, block_.depth));
                }
            }
        }
    }

private:
    void multiply_block(Range rows, Range columns, Range depths) noexcept {
        if (block_.pack_b) {
            pack_panels(operands_.b.from(depths.first, columns.first), depths.size, columns.size,
                        packed_b_);
        }
        const Index padded_columns = round_up(columns.size, lanes_of<T>);
        for (Index row = rows.first; row < rows.end(); row += group_rows) {
            const Range group = rows.part(row, group_rows);
            Matrix<T> a = operands_.a.from(row, depths.first);
            if (block_.pack_a) {
                pack_group(a.data, a.column_stride, group.size, depths.size, packed_a_);
                a = {packed_a_, 1, group_rows};
            }
            for (Index done = 0; done < group.size;) {
                const Range strip{row + done, next_tile_rows(group.size - done)};
                multiply_strip(a.from(done, 0), strip, columns, depths,
                               (strip.first - rows.first) * padded_columns);
                done += strip.size;
            }
        }
        pipeline_.flush();
    }

    /// Takes one tile's rows across the panels of a block. Their unfinished sums begin at `offset`.
    [[gnu::always_inline]] void multiply_strip(Matrix<T> a, Range rows, Range columns, Range depths,
                                               Index offset) noexcept {
        const bool in_one_pass = depths.size == operands_.depth;
        const bool finishes = depths.end() == operands_.depth;

        TileJob<T> job{};
        job.a = a;
        job.rows = rows.size;
        job.depth = depths.size;
        job.resume = depths.first > 0;

        for (Index done = 0; done < columns.size; done += job.columns) {
            const TileKernel<T> kernel = next_tile(job, columns.size - done);
            const Index stride = round_up(job.columns, lanes_of<T>);
            job.b = block_.pack_b ? packed_b_ + done * depths.size
                                  : operands_.b.at(depths.first, columns.first + done);
            job.b_stride = block_.pack_b ? stride : operands_.b.row_stride;
            const bool is_pipelined = pipeline_ && finishes && job.columns == panel_width<T>;
            job.sums = in_one_pass ? finished_[is_pipelined ? 1 : 0]
                                   : unfinished_ + offset + done * rows.size;
            const Tile<T> tile{job.sums,  stride,     rows.first, columns.first + done,
                               rows.size, job.columns};
            if (is_pipelined) {
                pipeline_.take(tile, job, kernel, ahead_of(tile, columns));
            } else {
                kernel(job);
                if (finishes) sink_(tile);
            }
        }
    }

    /// A full tile in the same `columns` that comes late enough for memory to arrive first.
    Corner ahead_of(const Tile<T>& tile, Range columns) const noexcept {
        Corner later{tile.row, tile.column + prefetch_distance<T>};
        if (later.column >= columns.end()) {
            later = {later.row + tile_rows, std::min(later.column - columns.size, tile.column)};
        }
        return {std::min(later.row, operands_.rows - tile_rows),
                std::min(later.column, operands_.columns - panel_width<T>)};
    }

    /// Sets the width of the next tile, and returns its kernel.
    TileKernel<T> next_tile(TileJob<T>& job, Index columns_left) const noexcept {
        constexpr Index wide = row_vectors * lanes_of<T>;
        if (job.rows == 1 && !block_.pack_b && !pipeline_ && columns_left >= wide) {
            job.columns = wide;
            return multiply_wide_row<T>;
        }
        job.columns = std::min(panel_width<T>, columns_left);
        return job.columns == panel_width<T> ? kernels_.full : kernels_.edge;
    }

    const Operands<T>& operands_;
    TileKernels<T> kernels_;
    Sink<T> sink_;
    PipelinedEpilogue<T> pipeline_;
    Blocking block_;
    T* packed_b_;
    T* unfinished_;
    T* packed_a_;
    alignas(
        alignment) T finished_[2][tile_rows * panel_width<T>];  ///< The second is the pipeline's.
};

template <class T>
[[gnu::noinline]] void multiply_blocked(const Operands<T>& operands, TileKernels<T> tile_kernels,
                                        T* scratch, ScratchLayout layout, Sink<T> sink,
                                        const PipelinedEpilogue<T>& pipeline, Part part) noexcept {
    BlockedGemm<T>(operands, tile_kernels, scratch, layout, sink, pipeline).run(part);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
