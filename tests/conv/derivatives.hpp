#pragma once

#include "gradients/support.hpp"

namespace conv_derivatives_test {

using gradients_test::op;

TEST_CASE("convolutions and pools pass finite differences, to the second order") {
    using gradients_test::mirrored, gradients_test::x;
    using weft::same_padding, weft::stride;
    // The second derivative takes in the rules of the transposed convolution too.
    // The kernel is a transpose, which a matmul would read in place but a convolution must not.
    // clang-format off
    gradients_test::check_derivatives(gradients_test::generic_point(),
        op("conv", weft::conv1d(x, mirrored, same_padding, stride<2>)),
        op("max_pool", weft::max_pool1d<2>(x, stride<1>)),
        op("max_pool_apart", weft::max_pool1d<2>(x)),
        op("average_pool", weft::average_pool1d<2>(x, same_padding)));
    // clang-format on
}

}  // namespace conv_derivatives_test
