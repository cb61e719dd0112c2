// Remainders, running sums and rankings. The expected values are NumPy's.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "ops/support.hpp"

namespace ops_test::along_axis {

TEST_CASE("a remainder has the sign of the divisor, or of the dividend") {
    constexpr auto a = placeholder<"a", int, dynamic>();
    constexpr auto b = placeholder<"b", int, dynamic>();
    const auto both = [&](const std::vector<int>& divisors) {
        const std::vector<int> dividends{7, -7, 7, -7, -6, std::numeric_limits<int>::min()};
        return tested::eval(weft::floor_mod(a, b), weft::truncate_mod(a, b),
                            weft::floor_mod(weft::cast<double>(a), 2.5_w), a = dividends,
                            b = divisors);
    };
    const auto [floored, truncated, real] = both({3, 3, -3, -3, 3, -1});
    check_elements(floored, {1, 2, -2, -1, 0, 0});
    check_elements(truncated, {1, -1, 1, -1, 0, 0});
    check_elements(real, {2, 0.5, 2, 0.5, 1.5, 2});
    CHECK_THROWS_MATCHES(both({3, 3, 0, -3, 3, -1}), weft::InvalidArgumentError,
                         MessageContains("division by zero"));
}

TEST_CASE("lines are summed, ranked and picked from") {
    constexpr auto x = placeholder<"x", float, dynamic, 4>();
    constexpr auto at = placeholder<"at", std::int64_t, 1, 4>();
    const auto all = [&](const std::vector<float>& values, std::int64_t last) {
        return tested::eval(weft::cumsum<-1>(x), weft::reverse_cumsum<0>(x), weft::arg_top_k<3>(x),
                            weft::arg_bottom_k<2>(x), weft::gather_along<0>(x, at), x = values,
                            at = std::vector<std::int64_t>{1, 0, 0, last});
    };
    const auto [sums, tails, top, bottom, picked] = all({2, 5, 2, 1, 4, 3, 7, 7}, 1);
    check_elements(sums, {2, 7, 9, 10, 4, 7, 14, 21});
    check_elements(tails, {6, 8, 9, 8, 4, 3, 7, 7});
    check_elements(top, {1, 0, 2, 2, 3, 0});
    check_elements(bottom, {3, 0, 1, 0});
    check_elements(picked, {4, 5, 2, 7});

    const auto with_nan = all({inf, nan, 2, nan, nan, 3, -inf, 7}, 1);
    check_elements(std::get<2>(with_nan), {1, 3, 0, 0, 3, 1});
    check_elements(std::get<3>(with_nan), {2, 0, 2, 1});
    CHECK_THROWS_MATCHES(all({2, 5, 2, 1, 4, 3, 7, 7}, 2), weft::InvalidArgumentError,
                         MessageContains("gather_along: index 2 is outside [0, 2)"));
}

TEST_CASE("scatter replaces rows") {
    constexpr auto x = placeholder<"x", int, dynamic, 2>();
    constexpr auto at = placeholder<"at", int, 2>();
    const std::vector<int> values{1, 2, 3, 4, 5, 6};
    const auto replaced = [&](int last) {
        return tested::eval(weft::scatter(x, at, weft::reshape<2, 2>(-weft::iota<4>())), x = values,
                            at = {2, last});
    };
    check_elements(replaced(0), {-2, -3, 3, 4, 0, -1});
    check_elements(replaced(2), {1, 2, 3, 4, -2, -3});
    CHECK_THROWS_MATCHES(replaced(3), weft::InvalidArgumentError,
                         MessageContains("scatter: index 3 is outside [0, 3)"));
}

}  // namespace ops_test::along_axis
