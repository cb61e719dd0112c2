#pragma once

#include <vector>

#include "sizes/support.hpp"

namespace sizes_test {

template <class T, weft::Dim Rows, weft::Dim Columns>
inline constexpr auto drawn =
    weft::list(weft::variable<"uniform", T, 2, Rows, Columns>(weft::glorot_uniform),
               weft::variable<"normal", T, Rows>(weft::he_normal),
               weft::variable<"wide", T, Rows, Columns>(weft::orthogonal),
               weft::variable<"tall", T, Columns, Rows>(weft::orthogonal),
               weft::variable<"copy", T, Rows + 1>(2_w));

TEMPLATE_TEST_CASE("a seed gives named sizes the very weights of static ones", "", float, double,
                   weft::bfloat16) {
    const tested::Session<drawn<TestType, width, classes>> named{
        {.seed = 7, .sizes = {{"width", 5}, {"classes", 21}}}};
    const tested::Session<drawn<TestType, 5, 21>> fixed{{.seed = 7}};
    CHECK(weft::save_to_memory(named) == weft::save_to_memory(fixed));
}

TEST_CASE("a classifier trains as its static form, and takes turns with it on checkpoints") {
    tested::Session<Named::train> named{{.seed = 7, .sizes = as_static}};
    tested::Session<Static::train> fixed{{.seed = 7}};
    const std::vector<float> xs = numbers(20);
    const std::vector ys{0, 2, 1, 2};
    const auto compare = [&] {
        check_alike(named.run(Named::logits, Named::x = xs),
                    fixed.run(Static::logits, Static::x = xs));
    };
    const auto train_named = [&] { named.run(Named::train, Named::x = xs, labels = ys); };
    const auto train_fixed = [&] { fixed.run(Static::train, Static::x = xs, labels = ys); };

    for (int step = 0; step < 3; ++step) {
        train_named();
        train_fixed();
    }
    compare();
    train_named();
    weft::restore_from_memory(fixed, weft::save_to_memory(named));
    compare();
    train_fixed();
    weft::restore_from_memory(named, weft::save_to_memory(fixed));
    compare();

    tested::Session<Named::train> wider{
        {.sizes = {{"features", 5}, {"width", 20}, {"classes", 3}}}};
    CHECK_THROWS_MATCHES(weft::restore_from_memory(wider, weft::save_to_memory(fixed)),
                         weft::InvalidArgumentError,
                         MessageContains("\"hidden/kernel\" is F32 [5, 20]"));
}

/// Takes a step with two forms of a model, whose sizes are 19 and 7, and compares their outputs.
template <auto NamedOutput, auto StaticOutput>
void check_step(const auto&... feeds) {
    static constexpr auto step = [](auto output) {
        return weft::sgd(0.1_w).minimize(weft::mean(weft::square(output - 1_w)));
    };
    tested::Session<step(NamedOutput)> named{{.seed = 3, .sizes = {{"width", 19}, {"classes", 7}}}};
    tested::Session<step(StaticOutput)> fixed{{.seed = 3}};
    named.run(step(NamedOutput), feeds...);
    fixed.run(step(StaticOutput), feeds...);
    check_alike(named.run(NamedOutput, feeds...), fixed.run(StaticOutput, feeds...));
}

inline constexpr auto tokens = weft::placeholder<"tokens", int, weft::dynamic, 3>();
inline const std::vector some_tokens{0, 6, 2, 2, 5, 1, 3, 3, 0, 4, 1, 6, 5, 5, 2};

template <weft::Dim Width, weft::Dim Vocabulary>
inline constexpr auto transformer =
    weft::sequential(weft::embedding<"tokens", Vocabulary, Width>(), weft::layer_norm<"first">(),
                     weft::multi_head_attention<"attention", 2, 4>(), weft::rms_norm<"second">(),
                     weft::gated_feed_forward<"mix", 2 * Width>())(tokens);

TEST_CASE("a vocabulary and a transformer's width may be named") {
    check_step<transformer<width, classes>, transformer<19, 7>>(tokens = some_tokens);
}

template <weft::Dim Width, weft::Dim Vocabulary>
inline constexpr auto recurrent = weft::sequential(
    weft::embedding<"tokens", Vocabulary, 4>(weft::normal_initializer(0_w, 1_w)),
    weft::lstm<"lstm", Width>(weft::return_sequences), weft::gru<"gru", 2 * Width>())(tokens);

TEST_CASE("a recurrent layer's units may be named") {
    check_step<recurrent<width, classes>, recurrent<19, 7>>(tokens = some_tokens);
}

inline constexpr auto images = weft::placeholder<"images", float, weft::dynamic, 7, 6, 2>();

template <weft::Dim Width, weft::Dim Classes>
inline constexpr auto convolutional = weft::sequential(
    weft::conv2d<"plain", Width, 3, 2>(weft::tanh, weft::same_padding, weft::dilation<2>),
    weft::max_pool2d<2, 2>(), weft::depthwise_conv2d<"depthwise", 2, 2, 2>(),
    weft::conv2d_transpose<"up", Classes, 3, 3>(weft::stride<2>, weft::same_padding))(images);

TEST_CASE("a convolution's channels may be named") {
    check_step<convolutional<width, classes>, convolutional<19, 7>>(images = numbers(168));
}

}  // namespace sizes_test
