// Seeded random windows, and loops that test every tap for padding.
#pragma once

#include <cstddef>
#include <random>
#include <vector>

#include <weft/backend/cpu/conv.hpp>

namespace conv_support {

namespace kernels = weft::detail::kernels;
using kernels::Part;
using kernels::conv::Algorithm;
using kernels::conv::Weights;
using kernels::sliding::Axis;
using kernels::sliding::Direction;
using kernels::sliding::Windows;
using weft::detail::Index;
using Values = std::vector<double>;

class Draws {
public:
    Index between(Index low, Index high) {
        return low + static_cast<Index>(random_() % static_cast<unsigned>(high - low + 1));
    }

    /// Sevenths, whose sums round, so that a change in their order shows.
    Values values(Index count) {
        Values all(static_cast<std::size_t>(count));
        for (double& value : all) value = static_cast<double>(between(-7, 7)) / 7;
        return all;
    }

    /// Nothing ties the outputs to the inputs, so windows may miss them altogether.
    Axis axis(Index window, Index longest) {
        return {between(0, longest), between(0, longest), window,
                between(1, 4),       between(1, 3),       between(0, 5)};
    }

    /// `taps` is cut into rows and columns.
    Windows windows(Index taps, Index longest) {
        Index rows = between(1, taps);
        while (taps % rows != 0) --rows;
        return {between(0, 1) == 0 ? between(0, 3) : 13, axis(rows, longest),
                axis(taps / rows, longest)};
    }

    /// Dense 3x3 windows with a stride of 1.
    Windows dense_windows(Index longest) {
        const auto dense = [&] {
            const Index outputs = between(0, longest);
            const Index inputs = between(0, 1) == 0 ? between(0, longest) : outputs + between(0, 2);
            return Axis{inputs, outputs, 3, 1, 1, between(0, 3)};
        };
        return {between(0, 3), dense(), dense()};
    }

private:
    std::mt19937 random_{5};
};

constexpr Index pixels(const Windows& windows, Direction direction) {
    return windows.images * windows.targets_per_image(direction);
}

/// Calls `visit(input, output, tap)` wherever a tap lies on an input.
void for_each_contact(const Windows& windows, const auto& visit) {
    const auto& [images, down, across] = windows;
    for (Index output = 0; output < pixels(windows, Direction::forward); ++output) {
        const Index line = output / across.outputs;
        for (Index tap = 0; tap < windows.taps(); ++tap) {
            const Index row = line % down.outputs * down.stride +
                              tap / across.window * down.dilation - down.before;
            const Index column = output % across.outputs * across.stride +
                                 tap % across.window * across.dilation - across.before;
            if (row < 0 || row >= down.inputs || column < 0 || column >= across.inputs) continue;
            visit((line / down.outputs * down.inputs + row) * across.inputs + column, output, tap);
        }
    }
}

/// Random operands, a convolution of them, and its gradients.
struct Example {
    Values x;
    Values dy;
    Values w;
    Values y = Values(dy.size());
    Values dx = Values(x.size());
    Values dw = Values(w.size());

    Example(Draws& draws, const Weights& sizes, const Windows& windows)
        : x(draws.values(pixels(windows, Direction::backward) * sizes.groups * sizes.inputs)),
          dy(draws.values(pixels(windows, Direction::forward) * sizes.groups * sizes.outputs)),
          w(draws.values(sizes.taps * sizes.inputs * sizes.groups * sizes.outputs)) {
        const Index ins = sizes.groups * sizes.inputs;
        const Index outs = sizes.groups * sizes.outputs;
        for_each_contact(windows, [&](Index input, Index output, Index tap) {
            for (Index filter = 0; filter < outs; ++filter) {
                const Index first = input * ins + filter / sizes.outputs * sizes.inputs;
                const auto o = static_cast<std::size_t>(output * outs + filter);
                for (Index k = 0; k < sizes.inputs; ++k) {
                    const auto i = static_cast<std::size_t>(first + k);
                    const auto t =
                        static_cast<std::size_t>((tap * sizes.inputs + k) * outs + filter);
                    y[o] += x[i] * w[t];
                    dx[i] += dy[o] * w[t];
                    dw[t] += x[i] * dy[o];
                }
            }
        });
    }
};

}  // namespace conv_support
