#pragma once

// Which algorithm a convolution uses. They round differently, so the choice is made once, while
// compiling, and no run-time size or number of threads changes it.

#include <algorithm>
#include <cstdint>

#include <weft/backend/cpu/conv/depthwise.hpp>
#include <weft/backend/cpu/conv/form.hpp>
#include <weft/backend/cpu/conv/narrow.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/conv/winograd/tiles.hpp>
#include <weft/backend/cpu/cost.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

enum class Algorithm : std::uint8_t {
    direct,     ///< Registers run along the result's channels. It takes any convolution.
    narrow,     ///< They run along the other channels. One group, and few channels in the result.
    depthwise,  ///< Groups of one channel, a small stride, and a short undilated window across.
    winograd,   ///< One group, and a dense 3x3 window with a stride of 1.
    winograd_and_rim,  ///< The same, but what is not `worth_tiling` is computed directly.
};

struct Choice {
    Algorithm algorithm = Algorithm::direct;
    Index most_tiles = 0;  ///< That Winograd's algorithm need make room for.
    Run run{};             ///< For the depthwise one.

    constexpr bool is_winograd() const noexcept { return algorithm >= Algorithm::winograd; }
};

constexpr bool suits_winograd(const sliding::Axis& axis) noexcept {
    return axis.window == winograd::window_side && axis.stride == 1 && axis.dilation == 1;
}

/// The work of each algorithm on the `likely` windows of one group, in multiply-adds of a register.
/// Nothing is rounded, so that the blocks of a sequence get the choice that the whole does.
template <class T>
class Estimates {
public:
    constexpr Estimates(const Weights& weights, const sliding::Windows& likely,
                        sliding::Direction direction) noexcept
        : form_(form_of(weights, direction)),
          likely_(likely),
          pixels_(likely.images * likely.targets_per_image(direction)),
          terms_(likely.images * likely.targets_per_image(sliding::Direction::forward) *
                 weights.taps),
          has_one_group_(weights.groups == 1 && !form_.is_elementwise) {}

    constexpr Index direct() const noexcept {
        return favoured(terms_ * form_.depth * vectors(form_.columns));
    }

    /// `per_sum` is for adding up a register's lanes.
    constexpr Index narrow(Index per_sum) const noexcept {
        const bool applies =
            has_one_group_ && form_.columns < lanes_of<T> && form_.columns <= max_narrow_columns;
        if (!applies) return direct();
        return with_margin(form_.columns * (terms_ * vectors(form_.depth) + pixels_ * per_sum));
    }

    constexpr Index winograd(Index tiles) const noexcept {
        if (!has_one_group_ || !suits_winograd(likely_.down) || !suits_winograd(likely_.across))
            return direct();
        const Index windows = form_.depth * vectors(form_.columns);
        const Index per_tile =
            44 * windows + 300 * vectors(form_.depth) + 200 * vectors(form_.columns);
        return with_margin(tiles * per_tile + 160 * windows);
    }

private:
    static constexpr Index vectors(Index channels) noexcept {
        return registers_for(channels, sizeof(T));
    }

    /// In doubt, the direct algorithm wins.
    static constexpr Index favoured(Index work) noexcept { return 5 * work; }
    static constexpr Index with_margin(Index work) noexcept { return 6 * work; }

    Form form_;
    sliding::Windows likely_;
    Index pixels_;
    Index terms_;
    bool has_one_group_;
};

template <class T>
constexpr Choice cheapest(const Estimates<T>& estimates, Index per_sum, Index tiles) noexcept {
    const Index narrow = estimates.narrow(per_sum);
    if (estimates.winograd(tiles) < std::min(narrow, estimates.direct()))
        return {Algorithm::winograd, std::min(tiles, winograd::max_tiles_at_once)};
    return {narrow < estimates.direct() ? Algorithm::narrow : Algorithm::direct};
}

/// A run that wastes the fewest pixels of a row. It has none if sharing loads would gain nothing.
constexpr Run run_for(const sliding::Windows& likely, sliding::Direction direction) noexcept {
    const sliding::Axis axis = as_forward(likely.across, direction);
    const Index most_stride = direction == sliding::Direction::forward ? 2 : 1;
    if (std::max(axis.stride, likely.down.stride) > most_stride || axis.dilation > 1 ||
        axis.window == 1 || axis.window > 7 || axis.outputs < 4) {
        return {};
    }
    Index pixels = 8;
    for (Index fewer = 7; fewer >= 6; --fewer) {
        if (round_up(axis.outputs, fewer) < round_up(axis.outputs, pixels)) pixels = fewer;
    }
    return {pixels, axis.window, axis.stride};
}

/// For a convolution or its transpose.
template <class T>
constexpr Choice choose(const Weights& weights, const sliding::Windows& likely,
                        sliding::Direction direction) noexcept {
    if (const Run run = run_for(likely, direction);
        run.pixels > 0 && form_of(weights, direction).is_elementwise) {
        return {.algorithm = Algorithm::depthwise, .run = run};
    }
    // The rim of a few images would not fill its tiles, nor repay a second pass over the weights.
    const sliding::Plane all = likely.targets(direction);
    const sliding::Plane tiled =
        likely.images < tile_rows ? all : winograd::worth_tiling(likely, direction);
    Choice choice = cheapest(Estimates<T>(weights, likely, direction), 8,
                             winograd::count_tiles(likely.images, tiled));
    if (choice.is_winograd() && tiled.pixels() < all.pixels())
        choice.algorithm = Algorithm::winograd_and_rim;
    return choice;
}

/// For the weights' gradient.
template <class T>
constexpr Algorithm choose_for_weights(const Weights& weights,
                                       const sliding::Windows& likely) noexcept {
    constexpr auto forward = sliding::Direction::forward;
    return cheapest(Estimates<T>(weights, likely, forward), 0,
                    winograd::count_tiles(likely.images, likely.targets(forward)))
        .algorithm;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
