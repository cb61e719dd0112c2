// What Winograd's algorithm and the slices of a kernel's gradient give in a whole graph.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include <weft/weft.hpp>

#include "conv/support.hpp"
#include "support/catch.hpp"

namespace conv_winograd_test {

using namespace conv_support;

inline constexpr Index side = 11;
inline constexpr Index channels = 64;
inline constexpr Index filters = 32;
inline constexpr Axis axis{side + 2, side, 3};

inline constexpr auto x =
    weft::placeholder<"x", float, weft::dynamic, side + 2, side + 2, channels>();
inline constexpr auto dy = weft::placeholder<"dy", float, weft::dynamic, side, side, filters>();
inline constexpr auto w = weft::variable<"w", float, 3, 3, channels, filters>(weft::zeros);
inline constexpr auto y = weft::conv2d(x, w);
inline constexpr auto dx = weft::gradient(y * dy, x);
inline constexpr auto dw = weft::gradient(y * dy, w);

inline std::vector<float> rounded(const Values& values) { return {values.begin(), values.end()}; }

/// The bounds of docs/convolution.md, against the root mean square of the exact result.
void check_error(const auto& actual, const Values& exact) {
    REQUIRE(actual.size() == exact.size());
    double signal = 0;
    double noise = 0;
    double worst = 0;
    for (std::size_t i = 0; i < exact.size(); ++i) {
        const double error = static_cast<double>(actual.data()[i]) - exact[i];
        signal += exact[i] * exact[i];
        noise += error * error;
        worst = std::max(worst, std::abs(error));
    }
    CHECK(std::sqrt(noise / signal) < 1.5e-6);
    CHECK(worst / std::sqrt(signal / static_cast<double>(exact.size())) < 1.5e-5);
}

bool same_bits(const auto& a, const auto& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

TEST_CASE("3x3 convolutions keep their error bound, and their bits for any number of threads") {
    constexpr Weights sizes{9, 1, channels, filters};
    constexpr Windows windows{18, axis, axis};
    using kernels::conv::choose;
    STATIC_REQUIRE(choose<float>(sizes, windows, Direction::forward).is_winograd());
    STATIC_REQUIRE(choose<float>(sizes, windows, Direction::backward).is_winograd());
    STATIC_REQUIRE(
        kernels::conv::count_slices(windows.images, pixels(windows, Direction::forward), 8) == 2);

    Draws draws;
    const Example example(draws, sizes, windows);
    const std::vector<float> images = rounded(example.x);
    const std::vector<float> upstream = rounded(example.dy);
    const auto run = [&](int threads) {
        weft::Session<w> session{{.threads = threads}};
        session[w].assign(rounded(example.w));
        // `dw * w` sums to the same as `y * dy`, so it has the same gradients.
        return session.run(y, dx, dw, weft::gradient(dw * w, x), weft::gradient(dw * w, dy),
                           x = images, dy = upstream);
    };
    const auto [y1, dx1, dw1, dx_again, y_again] = run(1);
    check_error(y1, example.y);
    check_error(dx1, example.dx);
    check_error(dw1, example.dw);
    check_error(dx_again, example.dx);
    check_error(y_again, example.y);

    const auto shared = run(3);
    CHECK(same_bits(std::get<0>(shared), y1));
    CHECK(same_bits(std::get<1>(shared), dx1));
    CHECK(same_bits(std::get<2>(shared), dw1));
}

TEST_CASE("a frozen 3x3 convolution keeps a NaN within the tiles that meet it") {
    Draws draws;
    const Example example(draws, {9, 1, channels, filters}, {1, axis, axis});
    weft::Session<w> session{{.threads = 1}};
    session[w].assign(rounded(example.w));
    auto frozen = weft::freeze<1>(session, y);
    std::vector<float> image = rounded(example.x);
    check_error(frozen(x = image), example.y);

    // The windows of rows and columns 4 to 6 cover this pixel, and their tile reaches to 7.
    image[(6 * (side + 2) + 6) * channels] = weft::detail::quiet_nan<float>();
    const auto& result = frozen(x = image);
    for (Index pixel = 0; pixel < side * side; ++pixel) {
        const Index least = std::min(pixel / side, pixel % side);
        const Index most = std::max(pixel / side, pixel % side);
        if (least >= 4 && most == 7) continue;
        CHECK(weft::detail::is_nan(result.data()[pixel * filters]) == (least >= 4 && most <= 6));
    }
}

}  // namespace conv_winograd_test
