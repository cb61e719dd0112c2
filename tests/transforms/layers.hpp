// Transformations of whole layers, against a loop and against central differences.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/upstream.hpp"

namespace transforms_test::layers {

using namespace weft::literals;
using reference::array_of;

inline std::vector<double> wavy(std::size_t count) {
    std::vector<double> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = std::sin(static_cast<double>(i * i + 1));
    return values;
}

inline constexpr auto images = weft::placeholder<"images", double, weft::dynamic, 4, 4, 2>();
inline constexpr auto labels = weft::placeholder<"labels", int, weft::dynamic>();
inline constexpr auto classifier = weft::sequential(
    weft::conv2d<"conv", 3, 3, 3>(weft::tanh, weft::same_padding), weft::max_pool2d<2, 2>(),
    weft::flatten(), weft::layer_norm<"norm">(), weft::dense<"out", 3>());
inline constexpr auto loss_of = [](auto x, auto y) {
    return weft::sum(weft::sparse_softmax_cross_entropy(classifier(x), y));
};

TEST_CASE("a gradient inside vmap is that of each example alone") {
    constexpr auto loss = loss_of(images, labels);
    constexpr auto kernels = weft::list(weft::variable_named<"conv/kernel">(loss),
                                        weft::variable_named<"out/kernel">(loss));
    constexpr auto each = weft::vmap(
        [=](auto image, auto label) {
            return weft::gradients(
                loss_of(weft::expand_dims<0>(image), weft::expand_dims<0>(label)), kernels);
        },
        images, labels);

    weft::Session<loss> session;
    const std::vector<double> pixels = wavy(96);
    std::vector classes{2, 0, 1};
    std::vector<double> of_conv;
    std::vector<double> of_dense;
    for (std::size_t i = 0; i < classes.size(); ++i) {
        const auto [conv, dense] = session.run(weft::gradients(loss, kernels),
                                               images = std::span(pixels).subspan(32 * i, 32),
                                               labels = std::span(classes).subspan(i, 1));
        of_conv.insert(of_conv.end(), conv.begin(), conv.end());
        of_dense.insert(of_dense.end(), dense.begin(), dense.end());
    }
    const auto [conv, dense] = session.run(each, images = pixels, labels = classes);
    reference::check_elements(conv, of_conv);
    reference::check_elements(dense, of_dense);

    classes[1] = 3;
    CHECK_THROWS_AS(session.run(each, images = pixels, labels = classes),
                    weft::InvalidArgumentError);
}

/// Everything that a recurrent layer takes is cut from this.
inline constexpr auto all = weft::placeholder<"all", double, 8, 8>();

template <std::ptrdiff_t First, weft::Dim... Sizes>
constexpr auto piece() {
    constexpr weft::Dim count = (Sizes * ...);
    return weft::reshape<Sizes...>(weft::slice<0, First, count + First>(weft::reshape<-1>(all)));
}

/// Reverse mode twice must give the differences of the fused gradient.
void check_second_derivative(auto y) {
    constexpr auto direction = reference::upstream_weight(all);
    constexpr auto first = weft::gradient(weft::square(y), all);
    constexpr auto second = weft::gradient(first * direction, all);
    const auto at = [&](double distance) {
        std::vector<double> point = wavy(64);
        for (std::size_t i = 0; i < point.size(); ++i)
            point[i] += distance * reference::upstream_weight_at(i);
        return weft::eval(first, second, all = point);
    };
    constexpr double step = 1e-5;
    reference::Array expected = array_of(std::get<0>(at(step)));
    const reference::Array below = array_of(std::get<0>(at(-step)));
    for (std::size_t i = 0; i < below.elements.size(); ++i)
        expected.elements[i] = (expected.elements[i] - below.elements[i]) / (2 * step);
    CHECK(std::isnormal(expected.elements[20]));
    reference::check_close(array_of(std::get<1>(at(0))), expected, 1e-7);
}

TEST_CASE("lstm and gru have second derivatives") {
    constexpr auto x = piece<0, 2, 3, 2>();
    constexpr auto h = piece<12, 2, 2>();
    constexpr auto lengths = weft::constant<int>(3_w, 1_w);
    constexpr auto ones = weft::ones_like(piece<0, 2, 6>());
    check_second_derivative(weft::lstm<"lstm">(piece<40, 2, 8>(), piece<16, 2, 8>(), weft::no_bias,
                                               weft::return_sequences,
                                               weft::backwards)(x, lengths, h, h * h));
    check_second_derivative(weft::gru<"gru">(
        ones, piece<16, 2, 6>(), piece<30, 2, 6>())(weft::stop_gradient(weft::ones_like(x))));
    check_second_derivative(weft::gru<"before">(ones, piece<16, 2, 6>(), weft::no_bias,
                                                weft::reset_before)(weft::ones_like(x), lengths));
}

}  // namespace transforms_test::layers
