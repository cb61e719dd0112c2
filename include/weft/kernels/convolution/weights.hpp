#pragma once

// The gradient for a convolution's weights. A tile's rows are taps and channels, and its terms are
// the pixels of a patch. Adding up whole patches also keeps the rounding error small.

#include <algorithm>

#include <weft/core/index.hpp>
#include <weft/kernels/convolution/form.hpp>
#include <weft/kernels/convolution/tile.hpp>
#include <weft/kernels/lanes.hpp>
#include <weft/kernels/part.hpp>
#include <weft/kernels/product/operands.hpp>
#include <weft/kernels/sliding.hpp>

namespace weft::detail::kernels::convolution {

template <class T>
class WeightProduct {
public:
    static constexpr Index scratch_size(const Method<T>& method) noexcept {
        return method.block_size() + patch_pixels * panel_width<T>;
    }

    WeightProduct(const Method<T>& method, const sliding::Windows& windows, const T* inputs,
                  const T* outputs, T* scratch, product::Sink<T> sink) noexcept
        : method_(method),
          form_(method.form),
          windows_(windows),
          inputs_(inputs),
          outputs_(outputs),
          totals_(scratch),
          packed_(scratch + method.block_size()),
          sink_(sink) {}

    [[gnu::noinline]] void run(Part part) const noexcept {
        method_.for_each_block(
            form_.weight_rows(), part, [&](Index group, Range columns, Part share) {
                const Block block{group, share.of(form_.weight_rows(), tile_rows), columns};
                std::fill_n(totals_, block.rows.size * method_.block_columns, T{});
                sliding::for_each_region(
                    windows_, sliding::Direction::forward, images_at_once, Part{},
                    [&](const sliding::Region& region, Range) { add_region(block, region); });
                sink_({totals_, method_.block_columns, block.rows.first,
                       group * form_.columns + columns.first, block.rows.size, columns.size});
            });
    }

private:
    /// The part of the result whose totals are in the scratch memory.
    struct Block {
        Index group;
        Range rows;
        Range columns;
    };

    /// Every tile reads a patch again, so it should stay near the first-level cache.
    static constexpr Index patch_pixels = 256;
    static constexpr Index images_at_once = 32;

    /// Calls `visit` with each piece of a region that takes at most `limit` turns of one loop.
    static void cut(const sliding::Region& region, Walk sliding::Region::* loop, Index limit,
                    const auto& visit) noexcept {
        const Walk walk = region.*loop;
        sliding::Region piece = region;
        for (Index done = 0; done < walk.count; done += limit) {
            (piece.*loop).count = std::min(limit, walk.count - done);
            piece.source = region.source + done * walk.source_step;
            piece.target = region.target + done * walk.step;
            visit(piece);
        }
    }

    void add_region(const Block& block, const sliding::Region& region) const noexcept {
        using sliding::Region;
        if (region.tap_rows.count == 0 || region.tap_columns.count == 0) return;
        const Index rows = std::max(patch_pixels / region.columns.count, Index{1});
        const Index images = std::max(rows / region.rows.count, Index{1});
        cut(region, &Region::images, images, [&](const Region& stack) {
            cut(stack, &Region::rows, rows, [&](const Region& band) {
                cut(band, &Region::columns, patch_pixels,
                    [&](const Region& patch) { add_patch(block, patch); });
            });
        });
    }

    void add_patch(const Block& block, const sliding::Region& patch) const noexcept {
        const Index channels = form_.source_channels();
        const Index stride = form_.target_channels();
        Terms terms{scaled(patch.images, channels, 1), scaled(patch.rows, channels, 1),
                    scaled(patch.columns, channels, 1)};
        const bool packs = block.rows.size >= least_to_pack;
        if (packs) {
            terms.middle.step = terms.inner.count;
            terms.outer.step = terms.middle.count * terms.inner.count;
        }
        terms = terms.tightened();

        for (Index first = block.columns.first; first < block.columns.end();
             first += panel_width<T>) {
            const Range columns = block.columns.part(first, panel_width<T>);
            const T* const inputs = inputs_ + form_.source_channel(block.group, first);
            const T* const outputs = outputs_ + block.group * form_.columns + first;
            if (packs) pack(patch, outputs, columns.size);
            const Panel<T> panel = packs
                                       ? Panel<T>{inputs, packed_, panel_width<T>}
                                       : Panel<T>{inputs, outputs + patch.target * stride, stride};
            for_each_tile(block.rows, patch, [&](const TileRows& rows) {
                add_tile(rows, terms, panel, {first - block.columns.first, columns.size});
            });
        }
    }

    /// Copies a panel of the outputs, which then stays in the first-level cache.
    void pack(const sliding::Region& patch, const T* outputs, Index width) const noexcept {
        const Index stride = form_.target_channels();
        T* next = packed_;
        sliding::for_each_pixel(patch, {0, patch.pixels()}, [&](Index, Index pixel) {
            for_each_vector<lanes_of<T>>(width, [&](Index j, auto count) {
                Register<T>::load(outputs + pixel * stride + j, count).store(next + j, whole<T>);
            });
            next += panel_width<T>;
        });
    }

    /// Gathers those of `own` rows whose taps a patch uses.
    void for_each_tile(Range own, const sliding::Region& patch, const auto& visit) const noexcept {
        const Walk down = patch.tap_rows;
        const Walk across = patch.tap_columns;
        TileRows rows;
        for (Index i = 0; i < down.count; ++i) {
            for (Index j = 0; j < across.count; ++j) {
                const Index pixel = patch.source + i * down.source_step + j * across.source_step;
                const Index first = (patch.tap + i * down.step + j * across.step) * form_.depth;
                const Index end = std::min(first + form_.depth, own.end());
                for (Index row = std::max(first, own.first); row < end; ++row) {
                    if (!rows.add(pixel * form_.source_channels() + row - first, row - own.first))
                        continue;
                    visit(rows);
                    rows.count = 0;
                }
            }
        }
        if (rows.count > 0) visit(rows);
    }

    /// `columns` are counted from the block's first.
    void add_tile(const TileRows& rows, const Terms& terms, const Panel<T>& panel,
                  Range columns) const noexcept {
        alignas(alignment) T sums[tile_rows * strip_width<T>];
        method_.kernels.of_width(columns.size)(rows, terms, panel, sums);
        for (Index i = 0; i < rows.count; ++i) {
            T* const total = totals_ + rows.results[i] * method_.block_columns + columns.first;
            for (Index j = 0; j < columns.size; j += lanes_of<T>) {
                (Register<T>::load(total + j, whole<T>) +
                 Register<T>::load(sums + i * strip_width<T> + j, whole<T>))
                    .store(total + j, whole<T>);
            }
        }
    }

    const Method<T>& method_;
    Form form_;
    const sliding::Windows& windows_;
    const T* inputs_;
    const T* outputs_;
    T* totals_;
    T* packed_;
    product::Sink<T> sink_;
};

}  // namespace weft::detail::kernels::convolution
