#pragma once

#include "ops/support.hpp"

namespace conv_tensorflow_test {

using namespace weft::literals;
using ops_test::compare_with_tensorflow, ops_test::op;
using weft::dilation, weft::groups, weft::padding, weft::same_padding, weft::stride;
using weft::dim, weft::dynamic, weft::placeholder;

TEST_CASE("convolutions match TensorFlow") {
    using weft::conv2d, weft::conv2d_transpose;
    constexpr auto x = placeholder<"x", float, dynamic, 5, 4, 4>();
    constexpr auto k = placeholder<"k", float, 3, 2, 4, 3>();
    constexpr auto halves = placeholder<"halves", float, 2, 2, 2, 6>();
    constexpr auto up = placeholder<"up", float, 3, 2, 1, 4>();
    constexpr auto s = placeholder<"s", float, dynamic, dim<"time">, 3>();
    constexpr auto taps = placeholder<"taps", float, 4, 3, 2>();
    // clang-format off
    compare_with_tensorflow("convolutions", weft::list(x, k, halves, up, s, taps),
        op("valid", conv2d(x, k)),
        op("same_strided", conv2d(x, k, stride<2, 3>, same_padding), x, k),
        op("padded_dilated_groups",
           conv2d(x, halves, padding<2, 1, 0, 3>, dilation<3, 2>, groups<2>), x, halves),
        op("depthwise", weft::depthwise_conv2d(x, k, stride<2>, same_padding), x, k),
        op("transposed", conv2d_transpose(x, up, stride<2, 3>)),
        op("transposed_same", conv2d_transpose(x, up, same_padding, stride<2, 1>), x, up),
        op("causal", weft::conv1d(s, taps, weft::causal_padding, dilation<2>), s, taps));
    // clang-format on
}

TEST_CASE("pooling and padding match TensorFlow") {
    constexpr auto x = placeholder<"x", float, dynamic, 5, 4, 3>();
    constexpr auto s = placeholder<"s", float, dynamic, dim<"time">, 2>();
    // clang-format off
    compare_with_tensorflow("pools", weft::list(x, s),
        op("max", weft::max_pool2d<2, 2>()(x), x),
        op("max_same", weft::max_pool2d<3, 2>(x, stride<2, 1>, same_padding), x),
        op("average_same", weft::average_pool2d<2, 3>(stride<1, 2>, same_padding)(x), x),
        op("average_1d", weft::average_pool1d<3>(s, stride<1>)),
        op("global_max", weft::global_max_pool2d()(x)),
        op("global_average", weft::global_average_pool1d(s, weft::keep_dims)),
        op("constant", weft::pad2d<2, 1, 0, 3>(0.5_w)(x), x),
        op("reflect", weft::pad1d<2, 1>(weft::reflect_padding)(s), s),
        op("symmetric", weft::pad<-2, 1, 3>(s, weft::symmetric_padding)));
    // clang-format on
}

}  // namespace conv_tensorflow_test
