#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

#include "frozen/preparation.hpp"
#include "frozen/support.hpp"

namespace frozen_tests::rings {

using preparation::count;
using preparation::ModelOf;
using weft::causal_padding;
using weft::dilation;

constexpr std::size_t length = 150;
constexpr std::size_t channels = 3;
constexpr auto stereo = weft::placeholder<"stereo", float, 2, weft::dim<"time">, channels>();

/// Some frames of both halves of `all`.
inline std::vector<float> frames_of(const auto& all, std::size_t first, std::size_t frames) {
    const std::size_t width = all.size() / (2 * length);
    std::vector<float> part;
    for (const std::size_t side : {0U, 1U}) {
        const float* const from = all.data() + (side * length + first) * width;
        part.insert(part.end(), from, from + frames * width);
    }
    return part;
}

// Histories that are shorter and longer than a block, and each kind of kernel.
constexpr auto network = weft::sequential(
    weft::conv1d<"a", 16, 3>(weft::tanh, causal_padding),
    weft::conv1d<"b", 19, 4>(weft::tanh, causal_padding, dilation<13>),
    weft::depthwise_conv1d<"c", 2>(causal_padding, dilation<5>), weft::conv1d<"d", 32, 1>(),
    weft::conv1d<"e", 1, 2>(causal_padding, dilation<3>));
constexpr auto streamed = network(stereo, weft::streaming);

TEST_CASE("Ring buffers give the bits of the whole sequence") {
    weft::Session<streamed> session;
    const auto input = noise(2 * length * channels, 4);
    const auto expected = weft::freeze<length>(session, network(stereo))(stereo = input);
    CHECK(is_close(expected, session.run(network(stereo), stereo = input)));

    const auto check_blocks = [&](auto model, auto next_size) {
        for (std::size_t done = 0, size = 0; done < length; done += size) {
            size = std::min<std::size_t>(next_size(), length - done);
            const auto& output = model(stereo = frames_of(input, done, size));
            REQUIRE(is_close(output, frames_of(expected, done, size), 0));
        }
    };
    CHECK(count<ModelOf<21, streamed>::Plan>("append_to_ring") == 4);
    std::mt19937 random(5);
    check_blocks(weft::freeze<21>(session, streamed), [&] { return random() % 22; });
    check_blocks(weft::freeze<21>(session, streamed), [&] { return random() % 3; });
    check_blocks(weft::freeze<1>(session, streamed), [] { return 1U; });
}

// Each output is the sum of an input and of those two and four samples before.
constexpr auto mono = weft::placeholder<"mono", float, 1, weft::dim<"time">, 1>();
constexpr auto echo = weft::conv1d<"echo", 1, 3>(causal_padding, dilation<2>, weft::ones,
                                                 weft::no_bias)(mono, weft::streaming);
constexpr auto quiet = weft::ensure<"too loud">(weft::sum(echo) < 1000_w, echo);

TEST_CASE("A call that fails after a convolution leaves its history alone") {
    auto model = weft::freeze<8>(weft::Session<echo>(), quiet);
    CHECK(is_close(model(mono = {1.F, 2.F, 4.F}), std::vector{1.F, 2.F, 5.F}, 0));
    for (const std::size_t size : {1U, 3U, 7U}) {
        model(mono = std::vector(size, 1000.F));
        CHECK(model.status().code == Code::refused);
    }
    CHECK(is_close(model(mono = {8.F, 16.F, 32.F}), std::vector{10.F, 21.F, 42.F}, 0));
}

TEST_CASE("A history that the graph looks at stays in order") {
    auto model = weft::freeze<8>(weft::Session<echo>(), echo,
                                 weft::variable_named<"echo/state">(echo) + 0_w);
    model(mono = {1.F, 2.F, 3.F});
    model(mono = {4.F, 5.F});
    CHECK(is_close(std::get<1>(model(mono = {6.F})), std::vector{2.F, 3.F, 4.F, 5.F}, 0));
}

TEST_CASE("A stream returns to its reset point") {
    auto model = weft::freeze<8>(weft::Session<echo>(), quiet);
    model(mono = {1.F, 2.F, 4.F});
    model.set_reset_point();
    model(mono = {9.F, 9.F});
    auto copy = model;
    for (auto* each : {&model, &copy, &model}) {
        CHECK(allocations_in([&] { each->reset(); }) == 0);
        CHECK(is_close((*each)(mono = {0.F, 0.F}), std::vector{2.F, 5.F}, 0));
    }
    CHECK(allocations_in([&] { model.set_reset_point(); }) == 0);
    model.reset();
    CHECK(model(mono = {0.F})[0] == 2);
}

}  // namespace frozen_tests::rings
