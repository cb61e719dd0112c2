#pragma once

// A convolution or its transpose. At each point, a row is a tile and a column is a channel.

#include <algorithm>
#include <span>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/conv/winograd/products.hpp>
#include <weft/backend/cpu/conv/winograd/tiles.hpp>
#include <weft/backend/cpu/conv/winograd/windows.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

/// Computes the `covered` targets of each image, from its top left corner.
template <class T>
class ImageProduct {
public:
    ImageProduct(const ImageBlocking<T>& sizes, const Multiplier<T>& multiply,
                 const sliding::Windows& windows, sliding::Plane covered, const T* source,
                 T* scratch, gemm::Sink<T> sink) noexcept
        : sizes_(sizes),
          multiply_(multiply),
          images_(windows.images),
          targets_(windows.targets(sizes.direction)),
          covered_(covered),
          source_(sources(windows, sizes.direction, source, sizes.depth)),
          patches_(stacked(scratch, sizes.depth)),
          sums_(stacked(scratch + sizes.patches(), sizes.width())),
          own_weights_(scratch + sizes.patches() + sizes.sums()),
          sink_(sink) {}

    /// If `is_packed`, the weights are what `pack_weights` made.
    [[gnu::noinline]] void run(const T* weights, bool is_packed, Part part) const noexcept {
        const Index all_tiles = count_tiles(images_, covered_);
        const Index at_once = sizes_.tiles_at_once();
        // Parts that share out the tiles each transform all the weights, and the other way round.
        const bool by_columns =
            sizes_.columns >= part.count * block_width<T> && all_tiles < part.count * at_once;
        const Range tiles = (by_columns ? Part{} : part).of(all_tiles);
        const Range columns = (by_columns ? part : Part{}).of(sizes_.columns, block_width<T>);
        if (tiles.size == 0) return;

        if (sizes_.keeps_weights() && !is_packed) {
            keep_weights(sizes_, weights, columns, own_weights_);
            weights = own_weights_;
        }
        const Index turn = even_turn(tiles.size, at_once);
        for (Index tile = tiles.first; tile < tiles.end(); tile += turn) {
            const Range some = tiles.part(tile, turn);
            const TileCursor first(covered_, tile);
            expand_tiles<FromPatch>(source_, first, some.size, {0, sizes_.depth}, patches_);
            for (Index column = columns.first; column < columns.end(); column += block_width<T>) {
                const Range strip = columns.part(column, block_width<T>);
                add_up(weights, is_packed, some.size, strip);
                finish(first, some.size, strip);
            }
        }
    }

private:
    /// Neighbouring tiles go to the sink together, since it takes one row of pixels at a time.
    static constexpr Index pixels_at_once = 4 * tile_step;

    void add_up(const T* weights, bool is_packed, Index tiles, Range columns) const noexcept {
        if (sizes_.keeps_weights()) {
            return multiply_({.a = patches_,
                              .b = kept_block(sizes_, weights, columns.first),
                              .sums = sums_,
                              .rows = tiles,
                              .columns = columns.size,
                              .depth = sizes_.depth});
        }
        const Index at_once = sizes_.depth_at_once();
        const Matrices<T> piece = separate(own_weights_, at_once, sizes_.width());
        for (Index depth = 0; depth < sizes_.depth; depth += at_once) {
            const Range depths = Range{0, sizes_.depth}.part(depth, at_once);
            std::span<const T> next;
            if (is_packed) {
                const Index width = sizes_.width();
                const Index first = sizes_.packed_position(columns.first, depth);
                const Index end = sizes_.packed_position(columns.first, depths.end());
                expand_windows<T>(
                    {weights + first, width, taps * width, {0, depths.size}, {0, columns.size}},
                    piece);
                next = {weights + end, weights + std::min(2 * end - first, sizes_.packed_size())};
            } else {
                expand_weights(sizes_, weights, depths, columns, piece);
            }
            multiply_({.a = patches_.from(0, depth),
                       .b = piece.read_only(),
                       .sums = sums_,
                       .rows = tiles,
                       .columns = columns.size,
                       .depth = depths.size,
                       .adds = depth > 0,
                       .upcoming = next});
        }
    }

    void finish(TileCursor tile, Index count, Range columns) const noexcept {
        constexpr Index row_size = pixels_at_once * block_width<T>;
        alignas(alignment) T pixels[tile_step * row_size];
        for (Index done = 0; done < count;) {
            const TileCursor first = tile;
            Index width = 0;
            do {
                contract<ToTile, row_size, block_width<T>>(sums_.at(done, 0), columns.size,
                                                           pixels + width * block_width<T>);
                width += tile_step;
                tile.advance();
            } while (++done < count && tile.left != 0 && width < pixels_at_once);

            for (Index row = 0; row < std::min(tile_step, first.height - first.top); ++row) {
                sink_({pixels + row * row_size, block_width<T>,
                       (first.image * targets_.height + first.top + row) * targets_.width +
                           first.left,
                       columns.first, std::min(width, first.width - first.left), columns.size});
            }
        }
    }

    ImageBlocking<T> sizes_;
    const Multiplier<T>& multiply_;
    Index images_;
    sliding::Plane targets_;
    sliding::Plane covered_;
    Images<T> source_;
    Matrices<T> patches_;
    Matrices<T> sums_;
    T* own_weights_;
    gemm::Sink<T> sink_;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
