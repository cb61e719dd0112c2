#pragma once

#include "ops/support.hpp"

namespace ops_test {

TEST_CASE("ops that move elements match TensorFlow") {
    constexpr weft::Dim time = weft::dim<"time">;
    constexpr auto fixed = placeholder<"fixed", float, 5, 7, 3>();
    constexpr auto x = placeholder<"x", float, dynamic, time, 3>();
    constexpr auto extra = placeholder<"extra", float, dynamic, 2, 3>();
    constexpr auto index = placeholder<"index", int, dynamic, 2>();
    // clang-format off
    compare_with_tensorflow("shapes", weft::list(fixed, x, extra, index),
        op("reverse_axes", weft::transpose(fixed), fixed),
        op("rotate_axes", weft::transpose<1, -1, 0>(x), x),
        op("matrix_transpose", weft::matrix_transpose(x), x),
        op("reshape", weft::reshape<-1, 3>(x), x),
        op("expand_dims", weft::expand_dims<-2>(x), x),
        op("squeeze", weft::squeeze<1>(weft::slice<1, 2, 3>(fixed)), fixed),
        op("broadcast_to", weft::broadcast_to<2, dynamic, 4, 3>(weft::slice<1, 0, 1>(x)), x),
        op("zeros_like", weft::zeros_like(x), x),
        op("ones_like", weft::ones_like(x), x),
        op("extent", weft::extent<1>(x)),
        op("concat_batch", weft::concat<0>(x, x * x), x),
        op("concat_time", weft::concat<1>(extra, x, extra), x, extra),
        op("concat_last", weft::concat<-1>(fixed, weft::slice<-1, 1>(fixed)), fixed),
        op("stack", weft::stack<2>(extra, -extra), extra),
        op("slice_inside", weft::slice<1, 1, 3>(x), x),
        op("slice_ends", weft::slice<1, 1, -1>(x), x),
        op("slice_last", weft::slice<1, -2>(x), x),
        op("gather_rows", weft::gather(fixed, index), fixed),
        op("gather_time", weft::gather<1>(x, index), x),
        op("gather_one", weft::gather<-1>(fixed, 2_w), fixed),
        op("one_hot", weft::one_hot<5>(index * 2_w - 1_w)),
        op("iota", weft::iota<time>()));
    // clang-format on
}

}  // namespace ops_test
