#pragma once

// A convolution or its transpose. At each point, a row is a tile and a column is a channel.

#include <algorithm>
#include <type_traits>

#include <weft/core/index.hpp>
#include <weft/kernels/part.hpp>
#include <weft/kernels/product/operands.hpp>
#include <weft/kernels/sliding.hpp>
#include <weft/kernels/transpose.hpp>
#include <weft/kernels/winograd/products.hpp>
#include <weft/kernels/winograd/tiles.hpp>

namespace weft::detail::kernels::winograd {

/// The sizes of a convolution from `depth` channels to `columns`, and of the pieces it is done in.
///
/// Transformed weights are four times as large as plain ones. Small ones are kept for all the
/// tiles. Large ones are made a piece at a time for many tiles, and so never leave the cache.
template <class T>
struct ImageBlocking {
    Index depth;
    Index columns;
    sliding::Direction direction;
    Index most_tiles;  ///< Only bounds the scratch memory. More take more turns.

    constexpr Index width() const noexcept { return std::min(columns, block_width<T>); }

    /// The size of all the transformed weights, as one block of columns after another.
    constexpr Index all_weights() const noexcept {
        return round_up(columns, width()) / width() * separate_size<T>(depth, width());
    }

    constexpr bool keeps_weights() const noexcept {
        return all_weights() * Index{sizeof(T)} <= 600 * 1024;
    }

    constexpr Index depth_at_once() const noexcept {
        return keeps_weights() ? depth : std::min(depth, 2 * line<T>);
    }

    constexpr Index tiles_at_once() const noexcept {
        // Their patches take about 2 MB at most, unless that would leave too few to repay a piece.
        const Index fitting = 2048 * 1024 / Index{sizeof(T)} / points / depth;
        const Index wanted =
            keeps_weights() ? 12 : std::clamp<Index>(fitting, 18, max_tiles_at_once);
        return std::clamp<Index>(most_tiles, 1, wanted);
    }

    // The parts of the scratch memory, in the order they lie in.
    constexpr Index patches() const noexcept { return stacked_size<T>(tiles_at_once(), depth); }
    constexpr Index sums() const noexcept { return stacked_size<T>(tiles_at_once(), width()); }
    constexpr Index weights() const noexcept {
        return keeps_weights() ? all_weights() : separate_size<T>(depth_at_once(), width());
    }

    constexpr Index scratch_size(bool is_packed) const noexcept {
        return patches() + sums() + (is_packed ? 0 : weights());
    }
};

/// Transforms the windows that lead from some channels to a block of others.
template <class T>
[[gnu::noinline]] void expand_weights(const ImageBlocking<T>& sizes, const T* weights, Range depths,
                                      Range columns, const Matrices<T>& out) noexcept {
    const Index tap_size = sizes.depth * sizes.columns;
    Cells<T, window_side> cells;
    const auto expand_rows = [&](Range rows, const T* first, Index tap_step, Index row_step,
                                 Range some) {
        for (Index row = 0; row < rows.size; ++row) {
            for (Index tap = 0; tap < taps; ++tap)
                cells.at[tap / 3][tap % 3] = first + tap * tap_step + row * row_step;
            expand<FromWindow>(cells, some.size, out.from(rows.first + row, some.first));
        }
    };
    if (sizes.direction == sliding::Direction::forward) {
        return expand_rows({0, depths.size}, weights + depths.first * sizes.columns + columns.first,
                           tap_size, sizes.columns, {0, columns.size});
    }
    constexpr Index square = line<T> * line<T>;
    alignas(alignment) T turned[taps * square];
    for (Index left = 0; left < columns.size; left += line<T>) {
        for (Index top = 0; top < depths.size; top += line<T>) {
            const Range rows = Range{0, depths.size}.part(top, line<T>);
            const Range some = Range{0, columns.size}.part(left, line<T>);
            const T* const first =
                weights + (columns.first + left) * sizes.depth + depths.first + top;
            for (Index tap = 0; tap < taps; ++tap) {
                transpose(first + tap * tap_size, sizes.depth, turned + (taps - 1 - tap) * square,
                          line<T>, some.size, rows.size);
            }
            expand_rows(rows, turned, square, line<T>, some);
        }
    }
}

/// One block of columns among all the transformed weights.
template <class T>
Matrices<T> kept_block(const ImageBlocking<std::remove_const_t<T>>& sizes, T* all,
                       Index column) noexcept {
    const Index block = column / block_width<T>;
    return separate(all + block * separate_size<T>(sizes.depth, sizes.width()), sizes.depth,
                    sizes.width());
}

/// Transforms the weights of some columns, where the blocking `keeps_weights`.
template <class T>
void pack_weights(const ImageBlocking<T>& sizes, const T* weights, Range columns,
                  T* packed) noexcept {
    for (Index column = columns.first; column < columns.end(); column += block_width<T>) {
        expand_weights(sizes, weights, {0, sizes.depth}, columns.part(column, block_width<T>),
                       kept_block(sizes, packed, column));
    }
}

/// Computes the `covered` targets of each image, from its top left corner.
template <class T>
class ImageProduct {
public:
    ImageProduct(const ImageBlocking<T>& sizes, Multiplier<T> multiply,
                 const sliding::Windows& windows, sliding::Plane covered, const T* source,
                 T* scratch, product::Sink<T> sink) noexcept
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

    /// If `is_packed`, the weights are what `pack_weights` made of all the columns.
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
            pack_weights(sizes_, weights, columns, own_weights_);
            weights = own_weights_;
        }
        const Index turn = even_turn(tiles.size, at_once);
        for (Index tile = tiles.first; tile < tiles.end(); tile += turn) {
            const Range some = tiles.part(tile, turn);
            const TileCursor first(covered_, tile);
            expand_tiles<FromPatch>(source_, first, some.size, {0, sizes_.depth}, patches_);
            for (Index column = columns.first; column < columns.end(); column += block_width<T>) {
                const Range strip = columns.part(column, block_width<T>);
                add_up(weights, some.size, strip);
                finish(first, some.size, strip);
            }
        }
    }

private:
    /// Neighbouring tiles go to the sink together, since it takes one row of pixels at a time.
    static constexpr Index pixels_at_once = 4 * tile_step;

    void add_up(const T* weights, Index tiles, Range columns) const noexcept {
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
            expand_weights(sizes_, weights, depths, columns, piece);
            multiply_({.a = patches_.from(0, depth),
                       .b = piece.read_only(),
                       .sums = sums_,
                       .rows = tiles,
                       .columns = columns.size,
                       .depth = depths.size,
                       .adds = depth > 0});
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
    Multiplier<T> multiply_;
    Index images_;
    sliding::Plane targets_;
    sliding::Plane covered_;
    Images<T> source_;
    Matrices<T> patches_;
    Matrices<T> sums_;
    T* own_weights_;
    product::Sink<T> sink_;
};

}  // namespace weft::detail::kernels::winograd
