// Ops that choose by value, on cases that can be followed on paper.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/errors.hpp"

namespace ops_test {

TEST_CASE("find_leaves follows each tree, and refuses one that would not end") {
    constexpr auto rows = placeholder<"rows", float, dynamic, 2>();
    constexpr auto splits = placeholder<"splits", int, 2, 4>();
    constexpr auto leaves = weft::find_leaves(rows, splits, weft::constant<float>(1_w, 5_w),
                                              weft::constant<int>(0_w, -4_w));
    const auto walk = [&](int above_five) {
        return tested::eval(leaves, rows = std::vector<float>{1, 9, 2, 5, 2, 6, nan, nan},
                            splits = std::vector{0, ~0, 1, 1, 1, ~1, above_five, ~0});
    };
    check_elements(walk(~2), {0, 3, 1, 3, 2, 3, 0, 3});
    check_refused(walk, 0, "tree 0 names a feature or a later split that does not exist");
    check_refused(walk, 2, "tree 0 names");
}

TEST_CASE("non_max_suppression passes over boxes that overlap a better one") {
    constexpr auto boxes = placeholder<"boxes", float, 1, weft::dim<"boxes">, 4>();
    constexpr auto scores = placeholder<"scores", float, 1, 2, weft::dim<"boxes">>();
    constexpr auto most = placeholder<"most", std::int64_t>();
    const auto choose = [&](std::int64_t count) {
        // The first two share 3/5 of their union, and the first and the third 1/3.
        return tested::eval(
            weft::non_max_suppression(boxes, scores, most, 0.5_w, 0_w),
            boxes = std::vector<float>{0, 0, 1, 4, 1, 5, 0, 1, 0, -2, 1, 2, 7, 7, 8, 8},
            scores = std::vector<float>{9, 8, 6, 7, 1, 2, nan, 0}, most = count);
    };
    check_elements(choose(9), {0, 3, 2, -1, 1, -1, -1, -1});
    check_elements(choose(2), {0, 3, -1, -1, 1, -1, -1, -1});
}

TEST_CASE("arg_top_k takes a run-time axis that is long enough") {
    constexpr auto x = placeholder<"x", float, dynamic>();
    const auto best = [&](const std::vector<float>& values) {
        return tested::eval(weft::arg_top_k<2>(x), x = values);
    };
    check_elements(best({1, 7, 3, 7}), {1, 3});
    check_refused(best, std::vector<float>{1}, "arg_top_k");
}

}  // namespace ops_test
