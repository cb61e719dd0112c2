// Softmax, the losses and clipping.
#pragma once

#include <cmath>
#include <cstdint>

#include "ops/support.hpp"

namespace ops_test {

TEST_CASE("softmax and the losses match TensorFlow") {
    constexpr auto z = placeholder<"z", float, dynamic, 37>();
    constexpr auto p = placeholder<"p", float, dynamic, 37>();
    constexpr auto label = placeholder<"label", std::int64_t, dynamic>();
    // clang-format off
    compare_with_tensorflow("losses", weft::list(z, p, label),
        op("softmax", weft::softmax(z), z),
        op("log_softmax", weft::log_softmax(z), z),
        op("sparse", weft::sparse_softmax_cross_entropy(z, label), z),
        op("dense", weft::softmax_cross_entropy(z, p), z, p),
        op("sigmoid", weft::sigmoid_cross_entropy(z, p), z, p),
        op("squared", weft::mean_squared_error(z, p), z, p));
    // clang-format on
}

TEST_CASE("cross-entropies of infinite logits") {
    constexpr auto z = placeholder<"z", float, 2>();
    constexpr auto label = placeholder<"label", std::uint8_t>();
    constexpr auto sparse = weft::sparse_softmax_cross_entropy(z, label);
    constexpr auto dense = weft::softmax_cross_entropy(z, weft::one_hot<2>(label));
    const auto check = [&](const weft::Tensor<float, 2>& logits, int truth, double loss,
                           double slope) {
        const auto results = tested::eval(sparse, dense, weft::gradient(sparse, z),
                                          weft::gradient(dense, z), z = logits, label = truth);
        CAPTURE(logits, truth);
        check_elements(std::get<0>(results), {loss});
        check_elements(std::get<1>(results), {loss});
        check_elements(std::get<2>(results), {slope, -slope});
        check_elements(std::get<3>(results), {slope, -slope});
    };
    check({0, -inf}, 0, 0, 0);  // TensorFlow's dense loss is NaN here.
    check({0, -inf}, 1, inf, 1);
    check({0, inf}, 0, nan, nan);
    check({-inf, -inf}, 0, nan, nan);
}

TEST_CASE("the sigmoid cross-entropy of a certain and right logit is zero") {
    constexpr auto z = placeholder<"z", float, 4>();
    constexpr auto loss = weft::sigmoid_cross_entropy(z, weft::constant<float>(0_w, 1_w, 0_w, 1_w));
    const auto [value, slope] =
        tested::eval(loss, weft::gradient(loss, z), z = {-inf, inf, 0.F, 0.F});
    check_elements(value, {0, 0, std::log(2.0), std::log(2.0)});
    check_elements(slope, {0, 0, 0.5, -0.5});
}

TEST_CASE("clipping matches TensorFlow") {
    constexpr auto a = placeholder<"a", double, 37>();
    constexpr auto b = placeholder<"b", double, 5, 3>();
    constexpr auto both = weft::list(a, b);
    // clang-format off
    compare_with_tensorflow("clipping", both,
        op("global_norm", weft::global_norm(both), a, b),
        op("by_value", weft::clip_by_value(a, -0.5_w, 0.25_w), a),
        op("by_norm", weft::clip_by_norm(a, 2_w), a),
        op("by_global_norm", weft::get<1>(weft::clip_by_global_norm(both, 2_w)), a, b));
    // clang-format on
}

TEST_CASE("clipping keeps zeros, and spreads an infinity only by the global norm") {
    constexpr auto a = placeholder<"a", float, 2>();
    constexpr auto b = placeholder<"b", float, 2>();
    const auto clipped_b = [&](float first, float second) {
        return tested::eval(weft::get<1>(weft::clip_by_norm(weft::list(a, b), 1_w)),
                            weft::get<1>(weft::clip_by_global_norm(weft::list(a, b), 1_w)),
                            a = {first, 0.F}, b = {second, 0.F});
    };
    check_elements(std::get<0>(clipped_b(0, 0)), {0, 0});
    check_elements(std::get<1>(clipped_b(0, 0)), {0, 0});
    check_elements(std::get<0>(clipped_b(inf, 3)), {1, 0});
    check_elements(std::get<1>(clipped_b(inf, 3)), {nan, nan});
}

}  // namespace ops_test
