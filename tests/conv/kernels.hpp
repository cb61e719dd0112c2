// The kernels on seeded random windows, against loops that test every tap for padding.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include <weft/backend/cpu/conv.hpp>
#include <weft/backend/cpu/pool.hpp>

#include "conv/support.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"

namespace conv_kernels_test {

using namespace conv_support;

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

/// Scratch memory holds anything to begin with.
inline Values garbage(Index size) {
    return Values(static_cast<std::size_t>(size), weft::detail::quiet_nan<double>());
}

template <Weights W, Direction D, Algorithm A, kernels::conv::Run R = kernels::conv::Run{}>
void check_images(const Windows& windows, const Example& example, int parts) {
    using Code = kernels::Convolution<double, W, D, kernels::conv::Choice{A, 11, R}>;
    constexpr bool is_forward = D == Direction::forward;
    Values packed = garbage(Code::packed_size);
    if (!packed.empty()) Code::pack(example.w.data(), packed.data());
    // The whole has plain weights, and the parts have packed ones in turn.
    check_parts(is_forward ? example.y : example.dx, W.groups * (is_forward ? W.outputs : W.inputs),
                parts, [&](AddTo out, Part part) {
                    const bool is_packed = !packed.empty() && part.index % 2 == 1;
                    Values scratch = garbage(Code::scratch_size(is_packed));
                    Code::run(windows, (is_forward ? example.x : example.dy).data(),
                              (is_packed ? packed : example.w).data(), is_packed, scratch.data(),
                              out, part);
                });
}

template <Weights W, Algorithm A>
void check_weights(const Windows& windows, const Example& example, int parts, Index count) {
    using Code = kernels::Correlation<double, W, A>;
    constexpr weft::detail::Fixed<W.groups * W.outputs> columns;
    Values scratch = garbage(Code::scratch_size);
    check_parts(example.dw, columns, parts, [&](AddTo out, Part part) {
        Code::run(windows, example.x.data(), example.dy.data(), scratch.data(), out, part);
    });
    check_parts(example.dw, columns, parts, [&](AddTo out, Part part) {
        Values slices = garbage(count * W.taps * W.inputs * columns);
        for (int i = 0; i < part.count; ++i) {
            Code::run_slices(windows, count, example.x.data(), example.dy.data(), scratch.data(),
                             slices.data(), {i, part.count});
        }
        kernels::conv::add_slices(slices.data(), count, W.taps * W.inputs, columns, out, part);
    });
}

template <Weights W, Algorithm Forward = Algorithm::direct, Algorithm Backward = Forward,
          Algorithm ForWeights = Forward>
void check_convolution(Draws& draws, const Windows& windows) {
    const Example example(draws, W, windows);
    const auto parts = static_cast<int>(draws.between(2, 5));
    CAPTURE(W.groups, W.inputs, W.outputs, parts);
    check_images<W, Direction::forward, Forward>(windows, example, parts);
    check_images<W, Direction::backward, Backward>(windows, example, parts);
    check_weights<W, ForWeights>(windows, example, parts, draws.between(1, 4));
}

template <Weights W, Algorithm... Algorithms>
void check_convolutions(int count, Index longest) {
    Draws draws;
    for (int trial = 0; trial < count; ++trial) {
        CAPTURE(trial);
        check_convolution<W, Algorithms...>(draws, draws.windows(W.taps, longest));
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
    static_assert(kernels::Convolution<double, large, Direction::forward,
                                       kernels::conv::Choice{}>::scratch_size(false) <
                  4 * 259 * 131);
    check_convolution<large>(draws, {1, {6, 6, 2}, {7, 7, 2, 1, 1, 1}});
}

TEST_CASE("convolutions to or from a few channels match plain loops") {
    using enum Algorithm;
    check_convolutions<Weights{20, 1, 35, 2}, narrow, direct, narrow>(40, 7);
    check_convolutions<Weights{4, 1, 3, 11}, direct, narrow, direct>(40, 7);
}

TEST_CASE("depthwise runs match plain loops") {
    constexpr Weights sizes{6, 139, 1, 1};
    constexpr kernels::conv::Run run{7, 3};
    Draws draws;
    for (int trial = 0; trial < 40; ++trial) {
        CAPTURE(trial);
        Windows windows{draws.between(0, 2), draws.axis(2, 6), draws.axis(3, 17)};
        windows.down.stride = windows.across.stride = windows.across.dilation = 1;
        const Example example(draws, sizes, windows);
        check_images<sizes, Direction::forward, Algorithm::depthwise, run>(windows, example, 3);
        check_images<sizes, Direction::backward, Algorithm::depthwise, run>(windows, example, 4);

        windows.down.stride = draws.between(1, 2);
        windows.across.stride = 2;
        check_images<sizes, Direction::forward, Algorithm::depthwise, kernels::conv::Run{7, 3, 2}>(
            windows, Example(draws, sizes, windows), 3);
    }
}

TEST_CASE("Winograd's algorithm matches plain loops, with small weights and with large ones") {
    using enum Algorithm;
    Draws draws;
    for (int trial = 0; trial < 60; ++trial) {
        CAPTURE(trial);
        constexpr Weights small{9, 1, 11, 35};
        const Windows windows = draws.dense_windows(trial < 10 ? 22 : 9);
        check_convolution<small, winograd, winograd_and_rim, winograd>(draws, windows);
        if (trial % 2 == 0) continue;
        check_images<small, Direction::forward, winograd_and_rim>(
            windows, Example(draws, small, windows), 3);
    }
    constexpr Weights large{9, 1, 35, 131};
    static_assert(!kernels::winograd::ImageBlocking<double>{35, 131, {}, 0}.keeps_weights());
    for (int trial = 0; trial < 8; ++trial) {
        CAPTURE(trial);
        check_convolution<large, winograd>(draws, draws.dense_windows(12));
    }
}

TEST_CASE("a max pool without overlap gives each gradient to the first largest cell") {
    constexpr Index channels = 11;
    Draws draws;
    for (int trial = 0; trial < 60; ++trial) {
        CAPTURE(trial);
        const auto apart = [&](Index window) {
            return Axis{
                draws.between(0, 9), draws.between(0, 4), window, draws.between(window, 4), 1,
                draws.between(0, 2)};
        };
        const Windows windows{draws.between(0, 9), apart(2), apart(3)};
        Values x = draws.values(pixels(windows, Direction::backward) * channels);
        for (double& value : x) value = value == 0 ? weft::detail::quiet_nan<double>() : value;
        const Values dy = draws.values(pixels(windows, Direction::forward) * channels);

        std::vector<std::size_t> winners(dy.size(), x.size());
        for_each_contact(windows, [&](Index input, Index output, Index) {
            for (Index c = 0; c < channels; ++c) {
                const auto i = static_cast<std::size_t>(input * channels + c);
                std::size_t& best = winners[static_cast<std::size_t>(output * channels + c)];
                using weft::detail::is_nan;
                if (best == x.size() || (!is_nan(x[best]) && (is_nan(x[i]) || x[i] > x[best])))
                    best = i;
            }
        });
        Values dx(x.size());
        for (std::size_t o = 0; o < dy.size(); ++o) {
            if (winners[o] < dx.size()) dx[winners[o]] = dy[o];
        }
        // The 1 shows a zero that is given twice, or never.
        for (double& value : dx) value += 1;
        check_parts(dx, channels, 3, [&](AddTo out, Part part) {
            kernels::unpool_largest<kernels::pooling::Form{Direction::forward, 2, 3}>(
                windows, weft::detail::Fixed<channels>{}, x.data(), dy.data(),
                [&](Index row, Index column, auto values, auto count) {
                    out(row, column, values + decltype(values)(1), count);
                },
                part);
        });
    }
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
            kernels::pool<kernels::pooling::Form{Direction::backward, 2, 2}>(
                windows, weft::detail::Index{channels}, kernels::pooling::Total<double>{dy.data()},
                out, part);
        });
    }
}

}  // namespace conv_kernels_test
