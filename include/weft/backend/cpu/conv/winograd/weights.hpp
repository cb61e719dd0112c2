#pragma once

// The gradient for the weights. At each point, a row is an input channel, a column is an output
// channel, and the terms are the tiles.

#include <algorithm>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/conv/winograd/products.hpp>
#include <weft/backend/cpu/conv/winograd/tiles.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

template <class T>
struct WeightBlocking {
    Index inputs;
    Index outputs;

    static constexpr Index tiles_at_once = 48;

    constexpr Index height() const noexcept { return std::min(inputs, block_width<T>); }
    constexpr Index width() const noexcept { return std::min(outputs, block_width<T>); }

    // The parts of the scratch memory, in the order they lie in.
    constexpr Index patches() const noexcept { return stacked_size<T>(tiles_at_once, height()); }
    constexpr Index tiles() const noexcept { return separate_size<T>(tiles_at_once, width()); }
    constexpr Index totals() const noexcept { return stacked_size<T>(height(), width()); }

    constexpr Index scratch_size() const noexcept { return patches() + tiles() + totals(); }
};

template <class T>
class WeightProduct {
public:
    WeightProduct(const WeightBlocking<T>& sizes, const Multiplier<T>& multiply,
                  const sliding::Windows& windows, const T* inputs, const T* outputs, T* scratch,
                  gemm::Sink<T> sink) noexcept
        : sizes_(sizes),
          multiply_(multiply),
          windows_(windows),
          inputs_(sources(windows, forward, inputs, sizes.inputs)),
          outputs_{outputs, windows.down.outputs, windows.across.outputs, sizes.outputs},
          patches_(stacked(scratch, sizes.height())),
          tiles_(separate(scratch + sizes.patches(), sizes.tiles_at_once, sizes.width())),
          totals_(stacked(scratch + sizes.patches() + sizes.tiles(), sizes.width())),
          sink_(sink) {}

    [[gnu::noinline]] void run(Part part) const noexcept {
        // The parts share out strips of one line of rows, which they take several at a time.
        const Index lines = round_up(sizes_.inputs, line<T>) / line<T>;
        const Range own =
            part.of(round_up(sizes_.outputs, sizes_.width()) / sizes_.width() * lines);
        for (Index strip = own.first; strip < own.end();) {
            const Index top = strip % lines * line<T>;
            const Range rows = Range{0, sizes_.inputs}.part(
                top, std::min(sizes_.height(), (own.end() - strip) * line<T>));
            const Range columns =
                Range{0, sizes_.outputs}.part(strip / lines * block_width<T>, block_width<T>);
            add_up(rows, columns);
            finish(rows, columns);
            strip += round_up(rows.size, line<T>) / line<T>;
        }
    }

private:
    static constexpr auto forward = sliding::Direction::forward;
    static constexpr Index rows_at_once = 8;

    void add_up(Range rows, Range columns) const noexcept {
        const sliding::Plane plane = windows_.targets(forward);
        const Range all{0, count_tiles(windows_.images, plane)};
        if (all.size == 0) std::fill_n(totals_.data, sizes_.totals(), T{});
        const Index turn = even_turn(all.size, sizes_.tiles_at_once);
        for (Index tile = 0; tile < all.size; tile += turn) {
            const Index count = all.part(tile, turn).size;
            expand_tiles<FromPatch>(inputs_, {plane, tile}, count, rows, patches_);
            expand_tiles<FromTile>(outputs_, {plane, tile}, count, columns, tiles_);
            multiply_({.a = patches_,
                       .b = tiles_.read_only(),
                       .sums = totals_,
                       .rows = rows.size,
                       .columns = columns.size,
                       .depth = count,
                       .transposes_a = true,
                       .adds = tile > 0});
        }
    }

    void finish(Range rows, Range columns) const noexcept {
        constexpr Index side = window_side;
        constexpr Index tap_size = rows_at_once * block_width<T>;
        alignas(alignment) T windows[taps * tap_size];
        for (Index done = 0; done < rows.size; done += rows_at_once) {
            const Index count = std::min(rows_at_once, rows.size - done);
            for (Index row = 0; row < count; ++row) {
                contract<ToWindow, side * tap_size, tap_size>(
                    totals_.at(done + row, 0), columns.size, windows + row * block_width<T>);
            }
            for (Index tap = 0; tap < taps; ++tap) {
                sink_({windows + tap * tap_size, block_width<T>,
                       tap * sizes_.inputs + rows.first + done, columns.first, count,
                       columns.size});
            }
        }
    }

    WeightBlocking<T> sizes_;
    const Multiplier<T>& multiply_;
    const sliding::Windows& windows_;
    Images<T> inputs_;
    Images<T> outputs_;
    Matrices<T> patches_;
    Matrices<T> tiles_;
    Matrices<T> totals_;
    gemm::Sink<T> sink_;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
