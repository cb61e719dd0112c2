#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <random>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace conv_layers_test {

using namespace weft::literals;
using weft::causal_padding, weft::dilation, weft::groups, weft::same_padding, weft::stride;
using weft::dynamic, weft::placeholder;

inline constexpr weft::Dim steps = weft::dim<"steps">;

template <weft::Dim... Sizes, class A>
constexpr bool has_shape(A) {
    return A::Shape::dims == weft::detail::Dims{Sizes...};
}

TEST_CASE("layers have Keras's variables and shapes") {
    using weft::variable_named;
    constexpr auto x = placeholder<"x", float, dynamic, 9, 8, 6>();

    constexpr auto plain = weft::conv2d<"c", 4, 3, 2>(weft::relu)(x);
    STATIC_REQUIRE(has_shape<dynamic, 7, 7, 4>(plain));
    STATIC_REQUIRE(has_shape<3, 2, 6, 4>(variable_named<"c/kernel">(plain)));
    STATIC_REQUIRE(has_shape<4>(variable_named<"c/bias">(plain)));

    constexpr auto grouped = weft::conv2d<"g", 4, 3, 3>(groups<2>, weft::no_bias, stride<2>)(x);
    constexpr auto kernel = variable_named<"g/kernel">(grouped);
    STATIC_REQUIRE(has_shape<3, 3, 3, 4>(kernel));
    STATIC_REQUIRE(grouped.id == weft::conv2d(x, kernel, stride<2, 2>, groups<2>).id);

    constexpr auto depthwise = weft::depthwise_conv2d<"d", 3, 3, 2>(same_padding)(x);
    STATIC_REQUIRE(has_shape<dynamic, 9, 8, 12>(depthwise));
    STATIC_REQUIRE(has_shape<3, 3, 6, 2>(variable_named<"d/kernel">(depthwise)));

    constexpr auto up = weft::conv2d_transpose<"u", 5, 3, 3>(stride<2>, same_padding)(x);
    STATIC_REQUIRE(has_shape<dynamic, 18, 16, 5>(up));
    STATIC_REQUIRE(has_shape<3, 3, 5, 6>(variable_named<"u/kernel">(up)));
}

TEST_CASE("run-time sizes give formulas") {
    constexpr auto s = placeholder<"s", float, dynamic, steps, 2>();
    STATIC_REQUIRE(has_shape<dynamic, steps - 4, 1>(weft::conv1d<"c", 1, 3>(dilation<2>)(s)));

    constexpr auto longer = weft::conv1d_transpose<"u", 1, 5>(stride<2>)(s);
    STATIC_REQUIRE(has_shape<dynamic, 2 * steps + 3, 1>(longer));
    STATIC_REQUIRE(has_shape<dynamic, steps + 1, 1>(weft::max_pool1d<2>(longer)));
    STATIC_REQUIRE(has_shape<dynamic, steps + 2, 1>(weft::max_pool1d<2>(longer, same_padding)));
}

TEST_CASE("bias, activation and update share the passes of a convolution") {
    constexpr auto x = placeholder<"x", float, dynamic, 8, 8, 2>();
    constexpr auto y = weft::conv2d<"c", 16, 3, 3>(weft::relu)(x);
    constexpr auto kernel = weft::variable_named<"c/kernel">(y);
    constexpr auto loss = weft::sum(weft::max_pool2d<2, 2>(y));
    constexpr auto plan = weft::plan_of(weft::sgd().minimize(loss));
    STATIC_REQUIRE(plan.fuses(weft::conv2d(x, kernel), y));
    STATIC_REQUIRE(plan.computes(weft::gradient(loss, kernel)));
    STATIC_REQUIRE(!plan.stores(weft::gradient(loss, kernel)));
    STATIC_REQUIRE(!plan.stores(weft::gradient(loss, y)));
}

TEST_CASE("max pooling passes NaN on, and short inputs are refused") {
    constexpr auto s = placeholder<"s", float, 1, steps, 1>();
    constexpr auto largest = weft::max_pool1d<3>(s, stride<1>);
    const auto run = [&](const std::vector<float>& input) {
        return tested::eval(largest, weft::gradient(largest, s),
                            weft::pad<1, 2, 0>(s, weft::reflect_padding), s = input);
    };
    constexpr float inf = reference::positive_infinity<float>();
    constexpr float nan = reference::quiet_nan<float>();
    const auto [values, gradient, _] = run({-inf, -inf, -inf, nan, 1, 2, 2});
    reference::check_elements(values, {-inf, nan, nan, nan, 2});
    reference::check_elements(gradient, {1, 0, 0, 3, 0, 1, 0});

    CHECK_THROWS_WITH(run({1}), ContainsSubstring("too short"));
    CHECK_THROWS_AS(run({1, 2}), weft::InvalidArgumentError);
}

TEST_CASE("a causal network streams what it gives for the whole sequence") {
    constexpr auto pairs = placeholder<"pairs", float, 2, steps, 2>();
    constexpr auto s = weft::reshape<2, 2 * steps, 1>(pairs);
    constexpr auto model = weft::sequential(
        weft::conv1d<"a", 3, 3>(weft::tanh, causal_padding, dilation<4>, weft::he_normal,
                                weft::ones),
        weft::depthwise_conv1d<"b", 4>(causal_padding, stride<2>), weft::conv1d<"c", 1, 1>());
    constexpr auto whole = model(s);
    constexpr auto streamed = model(s, weft::streaming);
    STATIC_REQUIRE(has_shape<2, 8, 1>(weft::variable_named<"a/state">(streamed)));
    STATIC_REQUIRE(std::same_as<decltype(weft::trainable_variables(streamed)),
                                decltype(weft::trainable_variables(whole))>);

    constexpr std::size_t length = 30;
    std::mt19937 random(3);
    weft::Tensor<float, 2, steps, 2> signal(length);
    for (float& sample : signal) sample = std::normal_distribution<float>()(random);
    tested::Session<streamed> session{{.threads = 1}};
    const auto expected = session.run(whole, pairs = signal);
    REQUIRE(expected(0, 20, 0) != expected(1, 20, 0));

    // Blocks that are empty, shorter than the history, as long, and longer.
    std::size_t done = 0;
    for (const std::size_t size : {1U, 1U, 0U, 4U, 2U, 13U, 1U, 8U}) {
        weft::Tensor<float, 2, steps, 2> block(size);
        for (std::size_t row = 0; row < 2; ++row) {
            std::copy_n(signal.data() + 2 * (row * length + done), 2 * size,
                        block.data() + 2 * row * size);
        }
        const auto out = session.run(streamed, pairs = block);
        REQUIRE(out.size() == 2 * size);
        for (std::size_t i = 0; i < out.size(); ++i) {
            CHECK(out.data()[i] == expected(i / size, done + i % size, 0));
        }
        done += size;
    }
    CHECK(done == length);
}

}  // namespace conv_layers_test
