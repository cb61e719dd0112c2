#pragma once

// A batch of images cut into tiles. No tile spans two images, so none affects another's result.

#include <algorithm>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/conv/winograd/layout.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

inline constexpr Index tile_step = tile_side;
inline constexpr Index max_tiles_at_once = 54;

constexpr Index tiles_along(Index pixels) noexcept {
    return round_up(pixels, tile_step) / tile_step;
}

constexpr Index count_tiles(Index images, sliding::Plane plane) noexcept {
    return images * tiles_along(plane.height) * tiles_along(plane.width);
}

/// How many of some tiles to take at a time, so that the last turn is not left with a few.
constexpr Index even_turn(Index tiles, Index limit) noexcept {
    const Index turns = std::max(round_up(tiles, limit) / limit, Index{1});
    return round_up(tiles, turns) / turns;
}

/// Goes through the tiles that cover a plane of each image, row by row.
struct TileCursor {
    Index height;
    Index width;
    Index image;
    Index top;
    Index left;

    constexpr TileCursor(sliding::Plane plane, Index tile) noexcept
        : height(plane.height),
          width(plane.width),
          image(tile / tiles_along(width) / tiles_along(height)),
          top(tile / tiles_along(width) % tiles_along(height) * tile_step),
          left(tile % tiles_along(width) * tile_step) {}

    constexpr void advance() noexcept {
        left += tile_step;
        if (left < width) return;
        left = 0;
        top += tile_step;
        if (top < height) return;
        top = 0;
        ++image;
    }
};

/// Images whose squares begin some pixels above their tiles, and to the left.
template <class T>
struct Images {
    const T* data;
    Index height;
    Index width;
    Index channels;
    Index above = 0;
    Index before = 0;
};

template <class T>
constexpr Images<T> sources(const sliding::Windows& windows, sliding::Direction direction,
                            const T* data, Index channels) noexcept {
    const sliding::Axis down = as_forward(windows.down, direction);
    const sliding::Axis across = as_forward(windows.across, direction);
    return {data, down.inputs, across.inputs, channels, down.before, across.before};
}

/// The targets that are worth covering with tiles. A last row or column would take whole tiles to
/// itself, so it is left out if it lies on padding: it has few taps then, and regions of its own.
constexpr sliding::Plane worth_tiling(const sliding::Windows& windows,
                                      sliding::Direction direction) noexcept {
    const auto along = [](const sliding::Axis& axis) {
        const Index last = axis.outputs - 1;
        const Index taps_left = axis.inputs - last + axis.before;
        const bool is_spare = last > 0 && last % tile_step == 0;
        return is_spare && taps_left > 0 && taps_left < axis.window ? last : last + 1;
    };
    return {along(as_forward(windows.down, direction)),
            along(as_forward(windows.across, direction))};
}

/// Transforms some channels of the squares of `count` tiles, into a row of `out` each.
template <class TheMap, class T>
[[gnu::noinline]] void expand_tiles(const Images<T>& images, TileCursor tile, Index count,
                                    Range channels, const Matrices<T>& out) noexcept {
    constexpr Index side = TheMap::inputs;
    const auto [data, height, width, stride, above, before] = images;
    Cells<T, TheMap::inputs> cells;
    for (Index row = 0; row < count; ++row, tile.advance()) {
        const Index top = tile.top - above;
        const Index left = tile.left - before;
        const Index end_row = std::min(side, height - top);
        const Index end_column = std::min(side, width - left);
        for (Index done = 0; done < channels.size; done += block_width<T>) {
            const Index corner =
                ((tile.image * height + top) * width + left) * stride + channels.first + done;
            for (auto& cell_row : cells.at) std::fill_n(cell_row, side, no_channels<T>);
            for (Index i = std::max(-top, Index{0}); i < end_row; ++i) {
                for (Index j = std::max(-left, Index{0}); j < end_column; ++j)
                    cells.at[i][j] = data + (corner + (i * width + j) * stride);
            }
            expand<TheMap>(cells, std::min(block_width<T>, channels.size - done),
                           out.from(row, done));
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
