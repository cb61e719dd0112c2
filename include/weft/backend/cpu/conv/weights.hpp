#pragma once

// The gradient for a convolution's weights. A tile's rows are taps and channels, and its terms are
// the pixels of a patch. Adding up whole patches also keeps the rounding error small.

#include <algorithm>

#include <weft/backend/cpu/conv/form.hpp>
#include <weft/backend/cpu/conv/indirect_gemm.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// A row of the result is a tap and a channel of the source, and a column is a channel of the
/// targets. So backward, each tap's matrix comes transposed. A tile then has only whole taps.
template <class T>
class WeightProduct {
public:
    static constexpr Index scratch_size(const Form& form) noexcept {
        return form.weight_rows() * form.template block_columns<T>() +
               patch_pixels * panel_width<T>;
    }

    WeightProduct(const Method<T>& method, const sliding::Windows& windows,
                  sliding::Direction direction, const T* source, const T* targets, T* scratch,
                  gemm::Sink<T> sink) noexcept
        : method_(method),
          form_(method.form),
          windows_(windows),
          direction_(direction),
          source_(source),
          targets_(targets),
          totals_(scratch),
          packed_(scratch + method.block_size()),
          sink_(sink) {}

    [[gnu::noinline]] void run(Part part) const noexcept {
        const Index granule = direction_ == sliding::Direction::forward ? tile_rows : form_.depth;
        method_.for_each_block(
            form_.weight_rows(), part, [&](Index group, Range columns, Part share) {
                const Block block{group, share.of(form_.weight_rows(), granule), columns};
                std::fill_n(totals_, block.rows.size * method_.block_columns, T{});
                sliding::for_each_region(
                    windows_, direction_, images_per_region, Part{},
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
    static constexpr Index images_per_region = 32;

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
            terms.inner.step = 1;
            terms.middle.step = terms.inner.count;
            terms.outer.step = terms.middle.count * terms.inner.count;
        }
        terms = terms.tightened();

        for (Index first = block.columns.first; first < block.columns.end();
             first += panel_width<T>) {
            const Range columns = block.columns.part(first, panel_width<T>);
            const T* const source = source_ + form_.source_channel(block.group, first);
            const T* const targets = targets_ + block.group * form_.columns + first;
            if (packs) pack(patch, targets, columns.size);
            const Panel<T> panel = packs
                                       ? Panel<T>{source, packed_, panel_width<T>}
                                       : Panel<T>{source, targets + patch.target * stride, stride};
            for_each_list(block.rows, patch, [&](const RowList& rows) {
                add_list(rows, terms, panel, {first - block.columns.first, columns.size});
            });
        }
    }

    /// Copies a panel of the targets, which then stays in the first-level cache.
    void pack(const sliding::Region& patch, const T* targets, Index width) const noexcept {
        const Index stride = form_.target_channels();
        T* next = packed_;
        sliding::for_each_pixel(patch, {0, patch.pixels()}, [&](Index, Index pixel) {
            for_each_vector<lanes_of<T>>(width, [&](Index j, auto count) {
                Register<T>::load(targets + pixel * stride + j, count).store(next + j, whole<T>);
            });
            next += panel_width<T>;
        });
    }

    /// Gathers those of `own` rows whose taps a patch uses.
    void for_each_list(Range own, const sliding::Region& patch, const auto& visit) const noexcept {
        const Walk down = patch.tap_rows;
        const Walk across = patch.tap_columns;
        RowList rows;
        for (Index i = 0; i < down.count; ++i) {
            for (Index j = 0; j < across.count; ++j) {
                const Index pixel = patch.source + i * down.source_step + j * across.source_step;
                const Index first = (patch.tap + i * down.step + j * across.step) * form_.depth;
                const Index end = std::min(first + form_.depth, own.end());
                for (Index row = std::max(first, own.first); row < end; ++row) {
                    const Index start = pixel * form_.source_channels() + row - first;
                    if (rows.add(start, row - own.first) < list_length) continue;
                    visit(rows);
                    rows.count = 0;
                }
            }
        }
        if (rows.count > 0) visit(rows);
    }

    /// `columns` are counted from the block's first.
    void add_list(const RowList& rows, const Terms& terms, const Panel<T>& panel,
                  Range columns) const noexcept {
        alignas(alignment) T sums[list_length * strip_width<T>];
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
    sliding::Direction direction_;
    const T* source_;
    const T* targets_;
    T* totals_;
    T* packed_;
    gemm::Sink<T> sink_;
};

/// Takes a backward `WeightProduct`'s tiles, and passes each tap on the right way round.
template <class T>
struct TransposeTaps {
    gemm::Sink<T> sink;
    Index inputs;
    Index outputs;  ///< At most a register's lanes.

    void operator()(const gemm::Tile<T>& tile) const noexcept {
        constexpr Index side = lanes_of<T>;
        alignas(alignment) T turned[side * side];
        for (Index row = 0; row < tile.rows; row += outputs) {
            for (Index column = 0; column < tile.columns; column += side) {
                const Index count = std::min(side, tile.columns - column);
                transpose(tile.sums + row * tile.stride + column, tile.stride, turned, side,
                          outputs, count);
                sink({turned, side, (tile.row + row) / outputs * inputs + tile.column + column, 0,
                      count, outputs});
            }
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
