#pragma once

// An optimizer's update waits for memory and for the divider, and a product for the multipliers.
// So one tile's epilogue runs, a row at a time, inside the next tile's product.

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/gemm/tile_kernels.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// The corner of a full tile.
struct Corner {
    Index row;
    Index column;
};

/// Finishes `waiting`, which is a whole panel wide, while it computes the full tile `job`, and
/// prefetches for a `later` one. The first two may share their sums' memory.
template <class T, class Epilogue>
void finish_and_multiply(const void* erased, const Tile<T>& waiting, const TileJob<T>& job,
                         Corner later) noexcept {
    // Local copies stay in registers, whatever the epilogue stores to.
    const Epilogue epilogue = *static_cast<const Epilogue*>(erased);
    const Tile<T> tile = waiting;
    const Index share = job.depth / tile_rows;
    const Index last_share = job.depth - share * (tile.rows - 1);

    TileSums<tile_rows, tile_vectors, T> sums(job, 0);
#pragma GCC unroll 1
    for (Index i = 0; i < tile.rows; ++i) {
        sums.advance(i + 1 < tile.rows ? share : last_share, whole<T>);
        const T* const row = tile.sums + i * panel_width<T>;
#pragma GCC unroll 4
        for (Index j = 0; j < panel_width<T>; j += lanes_of<T>) {
            if (j % elements_in<T>(alignment) == 0)
                epilogue.prefetch(later.row + i, later.column + j);
            epilogue(tile.row + i, tile.column + j, Register<T>::load(row + j, whole<T>), whole<T>);
        }
    }
    sums.store();
}

/// Takes a product's full panels, if it was given an epilogue, and keeps each tile until the next.
///
/// A compiler may round each copy of an epilogue differently, so every tile goes through the one
/// copy above, even where there is nothing to overlap.
template <class T>
class PipelinedEpilogue {
public:
    PipelinedEpilogue() = default;

    template <class Epilogue>
    explicit PipelinedEpilogue(const Epilogue* epilogue) noexcept
        : epilogue_(epilogue), overlap_(finish_and_multiply<T, Epilogue>) {}

    explicit operator bool() const noexcept { return overlap_ != nullptr; }

    /// Computes `tile`, which `job` describes and `kernel` could do alone. Its sums must stay
    /// where they are until the next call.
    void take(const Tile<T>& tile, const TileJob<T>& job, TileKernel<T> kernel,
              Corner later) noexcept {
        if (waiting_.rows > 0 && tile.rows == tile_rows) {
            overlap_(epilogue_, waiting_, job, later);
        } else {
            flush();
            kernel(job);
        }
        waiting_ = tile;
    }

    /// Finishes the tile that waits, if there is one.
    void flush() noexcept {
        if (waiting_.rows == 0) return;
        alignas(alignment) T unused[tile_rows * panel_width<T>];
        TileJob<T> nothing{};
        nothing.sums = unused;
        overlap_(epilogue_, waiting_, nothing, {waiting_.row, waiting_.column});
        waiting_.rows = 0;
    }

private:
    const void* epilogue_ = nullptr;
    void (*overlap_)(const void*, const Tile<T>&, const TileJob<T>&, Corner) noexcept = nullptr;
    Tile<T> waiting_{};
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
