#pragma once

// Pooling and its gradients: each channel of a pixel is folded from the cells that its taps meet.

#include <algorithm>
#include <limits>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace pooling {

/// One tap of one target, at some channel. Positions count elements.
struct Cell {
    Index source;
    Index target;
    Index tap;
};

// A fold starts afresh for each register of the result. It is given cells by `add`.

template <class T>
struct Total {
    const T* values;
    Register<T> result{};

    [[gnu::always_inline]] void add(Cell cell, AnySize auto count) noexcept {
        result = result + Register<T>::load(values + cell.source, count);
    }
};

/// A NaN passes through.
template <class T>
struct Largest {
    static constexpr T lowest = -positive_infinity<T>();

    const T* values;
    Register<T> result{lowest};

    [[gnu::always_inline]] void add(Cell cell, AnySize auto count) noexcept {
        result = maximum(result, Register<T>::load(values + cell.source, count));
    }
};

/// The number of the first tap that has the largest value, or a NaN. It is kept as a `T`, so that
/// it fills the same lanes.
template <class T>
struct Winner {
    const T* values;
    Register<T> result{T{-1}};
    Register<T> best{};
    bool is_first = true;

    [[gnu::always_inline]] void add(Cell cell, AnySize auto count) noexcept {
        const auto value = Register<T>::load(values + cell.source, count);
        const Register<T> tap(static_cast<T>(cell.tap));
        const auto stays = (value <= best) | is_nan(best);
        result = is_first ? tap : select(stays, result, tap);
        best = is_first ? value : select(stays, best, value);
        is_first = false;
    }
};

/// Passes values only between an output and the input that won it.
template <class T, sliding::Direction D>
struct ThroughWinners {
    const T* winners;
    const T* values;
    Register<T> result{};

    [[gnu::always_inline]] void add(Cell cell, AnySize auto count) noexcept {
        const Index output = D == sliding::Direction::forward ? cell.target : cell.source;
        const auto won =
            Register<T>::load(winners + output, count) == Register<T>(static_cast<T>(cell.tap));
        result =
            result + select(won, Register<T>::load(values + cell.source, count), Register<T>{});
    }
};

/// What a pool knows while compiling.
struct Form {
    sliding::Direction direction;
    Index most_rows;  ///< Of the taps that any target uses.
    Index most_columns;
};

/// With `Full`, the region has the most taps that any can, so their loops have a fixed length.
template <Form F, bool Full, class Fold, class Epilogue>
void fold_region(const sliding::Region& region, Range pixels, AnySize auto channels,
                 const Fold& start, const Epilogue& shared) noexcept {
    // Local copies stay in registers, whatever the epilogue stores to.
    const Fold fresh = start;
    const Epilogue epilogue = shared;
    const Index first_tap = region.tap;
    const sliding::Walk down = region.tap_rows;
    const sliding::Walk across = region.tap_columns;
    const Index rows = Full ? F.most_rows : down.count;
    const Index columns = Full ? F.most_columns : across.count;

    const auto fold_pixel = [&](Index source, Index target) WEFT_INLINE {
        const auto fold_channels = [&](Index channel, auto count) WEFT_INLINE {
            Fold fold = fresh;
            for (Index i = 0; i < rows; ++i) {
                for (Index j = 0; j < columns; ++j) {
                    const Index pixel = source + i * down.source_step + j * across.source_step;
                    fold.add({pixel * channels + channel, target * channels + channel,
                              first_tap + i * down.step + j * across.step},
                             count);
                }
            }
            epilogue(target, channel, fold.result, count);
        };
        for_each_vector<decltype(fresh.result)::size>(channels, fold_channels);
    };
    sliding::for_each_pixel(region, pixels, fold_pixel);
}

/// Gives each output to the first cell of its window that is the largest or a NaN, and zero to the
/// others.
template <Form F, bool Full, class T, class Epilogue>
void route_region(const sliding::Region& region, Range pixels, AnySize auto channels,
                  const T* inputs, const T* outputs, const Epilogue& shared) noexcept {
    const Epilogue epilogue = shared;
    const Index row_step = region.tap_rows.source_step;
    const Index rows = Full ? F.most_rows : region.tap_rows.count;
    const Index columns = Full ? F.most_columns : region.tap_columns.count;

    const auto route_pixel = [&](Index source, Index target) WEFT_INLINE {
        const auto for_each_cell = [&](const auto& visit) WEFT_INLINE {
            for (Index i = 0; i < rows; ++i) {
                for (Index j = 0; j < columns; ++j) visit(source + i * row_step + j);
            }
        };
        const auto route_channels = [&](Index channel, auto count) WEFT_INLINE {
            Largest<T> largest{inputs};
            for_each_cell([&](Index pixel) WEFT_INLINE {
                largest.add({pixel * channels + channel, 0, 0}, count);
            });
            auto prize = Register<T>::load(outputs + target * channels + channel, count);
            for_each_cell([&](Index pixel) WEFT_INLINE {
                const auto value = Register<T>::load(inputs + pixel * channels + channel, count);
                const auto wins = (value == largest.result) | is_nan(value);
                epilogue(pixel, channel, select(wins, prize, Register<T>{}), count);
                prize = select(wins, Register<T>{}, prize);
            });
        };
        for_each_vector<lanes_of<T>>(channels, route_channels);
    };
    sliding::for_each_pixel(region, pixels, route_pixel);
}

/// Calls `visit(region, pixels, is_full)` for one part's share of each region.
[[gnu::always_inline]] inline void for_each_region(const Form& form, Index channels,
                                                   const sliding::Windows& windows, Part part,
                                                   const auto& visit) noexcept {
    // Regions interleave, so they take in no more than the first-level cache can hold.
    const Index cached_pixels = 4096 / std::max(channels, Index{1});
    const Index at_once = 1 + cached_pixels / (windows.down.inputs * windows.across.inputs + 1);
    sliding::for_each_region(windows, form.direction, at_once, part,
                             [&](const sliding::Region& region, Range pixels) {
                                 visit(region, pixels,
                                       region.tap_rows.count == form.most_rows &&
                                           region.tap_columns.count == form.most_columns);
                             });
}

}  // namespace pooling

/// Gives `epilogue(pixel, channel, values, count)` the result of `fold` for each target.
template <pooling::Form F, class Fold, class Epilogue>
void pool(const sliding::Windows& windows, AnySize auto channels, const Fold& fold,
          const Epilogue& epilogue, Part part = {}) noexcept {
    pooling::for_each_region(
        F, channels, windows, part, [&](const sliding::Region& region, Range pixels, bool is_full) {
            if (is_full)
                return pooling::fold_region<F, true>(region, pixels, channels, fold, epilogue);
            pooling::fold_region<F, false>(region, pixels, channels, fold, epilogue);
        });
}

/// The gradient of a max pool whose windows do not overlap, from its `inputs` and the gradient for
/// its `outputs`. Each input goes to the epilogue once. `F` is that of the forward pool.
template <pooling::Form F, class T, class Epilogue>
void unpool_largest(const sliding::Windows& windows, AnySize auto channels, const T* inputs,
                    const T* outputs, const Epilogue& epilogue, Part part = {}) noexcept {
    pooling::for_each_region(
        F, channels, windows, part, [&](const sliding::Region& region, Range pixels, bool is_full) {
            if (is_full)
                return pooling::route_region<F, true>(region, pixels, channels, inputs, outputs,
                                                      epilogue);
            pooling::route_region<F, false>(region, pixels, channels, inputs, outputs, epilogue);
        });
    // Some inputs may lie in no window.
    constexpr pooling::Form no_taps{sliding::Direction::backward, 0, 0};
    sliding::for_each_region(windows, no_taps.direction, std::max(windows.images, Index{1}), part,
                             [&](const sliding::Region& region, Range pixels) {
                                 if (region.tap_rows.count > 0 && region.tap_columns.count > 0)
                                     return;
                                 pooling::fold_region<no_taps, true>(region, pixels, channels,
                                                                     pooling::Total<T>{}, epilogue);
                             });
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
