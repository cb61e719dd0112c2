// The derivatives of the ops that imported models need. Their values are checked against ONNX's.
#pragma once

#include "gradients/support.hpp"

namespace gradients_test::imported {

TEST_CASE("trigonometry, remainders and ops along an axis pass finite differences") {
    constexpr auto small = x * 0.5_w;
    // Sums keep the graph small. A wrong rule for any term still shows.
    // clang-format off
    check_derivatives(generic_point(),
        op("circular", weft::tan(small) + weft::asin(small) * weft::acos(small) + weft::atan(x)),
        op("hyperbolic", weft::sinh(x) + weft::asinh(x) + weft::acosh(positive + 1_w) + weft::atanh(small)),
        op("remainder", weft::floor_mod(x * 5_w, mirrored + 2_w)),
        op("scatter", weft::scatter(x, 1_w, weft::sum<0>(mirrored))),
        op("scatter twice", weft::scatter(x, weft::constant<int>(1_w, 1_w), mirrored)),
        op("dynamic slices", weft::dynamic_update_slice<1>(x, weft::dynamic_slice<1, 2>(mirrored, 0_w), 1_w)),
        op("cumsum", weft::cumsum<1>(x)),
        op("gather_along", weft::gather_along<1>(x, weft::arg_top_k<3>(x))));
    // clang-format on
}

}  // namespace gradients_test::imported
