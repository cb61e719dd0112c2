#pragma once

#include "ops/support.hpp"

namespace ops_test {

TEST_CASE("reductions match TensorFlow") {
    using weft::keep_dims;
    constexpr auto x = placeholder<"x", float, dynamic, 7, 3>();
    // clang-format off
    compare_with_tensorflow("reductions", weft::list(x),
        op("sum", weft::sum(x), x),
        op("sum_middle", weft::sum<1>(x), x),
        op("sum_apart", weft::sum<0, 2>(x, keep_dims), x),
        op("mean_adjacent", weft::mean<1, 2>(x, keep_dims), x),
        op("mean_apart", weft::mean<2, 0>(x), x),
        op("prod_last", weft::prod<-1>(x, keep_dims), x),
        op("prod_apart", weft::prod<0, 2>(x), x),
        op("max_adjacent", weft::max<0, 1>(x), x),
        op("max_apart", weft::max<0, 2>(x, keep_dims), x),
        op("min_adjacent", weft::min<1, 2>(x, keep_dims), x),
        op("min_apart", weft::min<0, 2>(x), x),
        op("any_adjacent", weft::any<1, 2>(x > 1.875_w)),
        op("any_apart", weft::any<0, 2>(x > 1.875_w, keep_dims)),
        op("all_adjacent", weft::all<0, 1>(x > -1.875_w, keep_dims)),
        op("all_apart", weft::all<0, 2>(x > -1.875_w)),
        op("argmax_middle", weft::argmax<1>(x)),
        op("argmax_last", weft::argmax<-1>(x)),
        op("argmin_last", weft::argmin<-1>(x)));
    // clang-format on
}

TEST_CASE("a float sum of 2^25 ones is exact") {
    constexpr auto one = placeholder<"one", float>();
    CHECK(tested::eval(weft::sum(weft::broadcast_to<1 << 25>(one)), one = 1) == 0x1p25F);
}

}  // namespace ops_test
