// The kernels on seeded random windows, against loops that test every tap for padding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

#include <weft/kernels/convolution.hpp>
#include <weft/kernels/pool.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"

namespace conv_kernels_test {

namespace kernels = weft::detail::kernels;
using kernels::Part;
using kernels::convolution::Weights;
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

private:
    std::mt19937 random_{5};
};

inline Index pixels(const Windows& windows, Direction direction) {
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

/// An epilogue that adds, so that a sum which is given twice shows.
struct AddTo {
    double* out;
    Index columns;

    void operator()(Index row, Index column, auto sums, auto count) const noexcept {
        for (int lane = 0; lane < count; ++lane) out[row * columns + column + lane] += sums[lane];
    }
};

/// `run(epilogue, part)` must give `expected`, and the same bits in any number of parts.
void check_parts(const Values& expected, Index columns, int parts, const auto& run) {
    Values whole(expected.size());
    run(AddTo{whole.data(), columns}, Part{});
    reference::check_close({{}, whole}, {{}, expected}, 1e-12);

    Values pieced(expected.size());
    for (int i = parts - 1; i >= 0; --i) run(AddTo{pieced.data(), columns}, Part{i, parts});
    CHECK(std::equal(pieced.begin(), pieced.end(), whole.begin()));
}

template <Weights W>
void check_convolution(Draws& draws, const Windows& windows) {
    constexpr Index ins = W.groups * W.inputs;
    constexpr Index outs = W.groups * W.outputs;
    const Values x = draws.values(pixels(windows, Direction::backward) * ins);
    const Values dy = draws.values(pixels(windows, Direction::forward) * outs);
    const Values w = draws.values(W.taps * W.inputs * outs);

    Values y(dy.size());
    Values dx(x.size());
    Values dw(w.size());
    for_each_contact(windows, [&](Index input, Index output, Index tap) {
        for (Index k = 0; k < W.inputs * outs; ++k) {
            const Index filter = k % outs;
            const auto i =
                static_cast<std::size_t>(input * ins + filter / W.outputs * W.inputs + k / outs);
            const auto o = static_cast<std::size_t>(output * outs + filter);
            const auto t = static_cast<std::size_t>(tap * W.inputs * outs + k);
            y[o] += x[i] * w[t];
            dx[i] += dy[o] * w[t];
            dw[t] += x[i] * dy[o];
        }
    });

    const auto parts = static_cast<int>(draws.between(2, 5));
    check_parts(y, outs, parts, [&](AddTo out, Part part) {
        Values scratch(kernels::convolution_scratch<double, W, Direction::forward>);
        kernels::convolve<W, Direction::forward>(windows, x.data(), w.data(), scratch.data(), out,
                                                 part);
    });
    check_parts(dx, ins, parts, [&](AddTo out, Part part) {
        Values scratch(kernels::convolution_scratch<double, W, Direction::backward>);
        kernels::convolve<W, Direction::backward>(windows, dy.data(), w.data(), scratch.data(), out,
                                                  part);
    });
    check_parts(dw, outs, parts, [&](AddTo out, Part part) {
        Values scratch(kernels::correlation_scratch<double, W>);
        kernels::correlate<W>(windows, x.data(), dy.data(), scratch.data(), out, part);
    });
}

template <Weights W>
void check_convolutions(int count, Index longest) {
    Draws draws;
    for (int trial = 0; trial < count; ++trial) {
        CAPTURE(W.groups, W.inputs, W.outputs, trial);
        check_convolution<W>(draws, draws.windows(W.taps, longest));
    }
}

TEST_CASE("convolutions and their gradients match plain loops, in any number of parts") {
    check_convolutions<Weights{12, 3, 3, 1}>(150, 9);
    check_convolutions<Weights{6, 35, 1, 1}>(40, 7);
    check_convolutions<Weights{4, 2, 11, 35}>(20, 6);
}

TEST_CASE("convolutions cut long rows into patches, and large weights into blocks") {
    Draws draws;
    check_convolution<Weights{12, 3, 3, 1}>(draws, {2, {3, 3, 2}, {600, 598, 6, 1, 2, 4}});

    constexpr Weights large{4, 1, 259, 131};
    static_assert(kernels::convolution_scratch<double, large, Direction::forward> < 4 * 259 * 131);
    check_convolution<large>(draws, {1, {6, 6, 2}, {7, 7, 2, 1, 1, 1}});
}

TEST_CASE("pooling gives each target once, in any number of parts") {
    constexpr Index channels = 11;
    Draws draws;
    for (int trial = 0; trial < 60; ++trial) {
        CAPTURE(trial);
        const Windows windows = draws.windows(4, 9);
        const Values dy = draws.values(pixels(windows, Direction::forward) * channels);
        Values dx(static_cast<std::size_t>(pixels(windows, Direction::backward) * channels));
        for_each_contact(windows, [&](Index input, Index output, Index) {
            for (Index c = 0; c < channels; ++c) {
                dx[static_cast<std::size_t>(input * channels + c)] +=
                    dy[static_cast<std::size_t>(output * channels + c)];
            }
        });
        check_parts(dx, channels, 3, [&](AddTo out, Part part) {
            kernels::pool<kernels::pooling::Form{channels, Direction::backward, 2, 2}>(
                windows, kernels::pooling::Total<double>{dy.data()}, out, part);
        });
    }
}

}  // namespace conv_kernels_test
