// Sizes that follow from those of the feeds, and checks of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "ops/errors.hpp"

namespace ops_test::sizes {

inline constexpr weft::Dim length = weft::dim<"length">;
inline constexpr auto x = placeholder<"x", float, length>();

inline std::vector<float> from_one(int count) {
    std::vector<float> values(static_cast<std::size_t>(count));
    std::iota(values.begin(), values.end(), 1.F);
    return values;
}

// Equal sizes must have one spelling, since that makes their nodes one type.
static_assert(2 * length / 2 == length);
static_assert(length / 2 / 3 == length / 6);
static_assert((length + 5) / 2 == (length + 1) / 2 + 2);
static_assert((2 * length + 1) / 4 == length / 2);
static_assert(weft::smaller(length, 7) == weft::smaller(7, length));
static_assert(weft::smaller(length, length + 1) == length);

TEST_CASE("a size rounds down where it is divided") {
    constexpr auto quotient = weft::extent<(length - 3) / 2 * 3 + 6>();
    constexpr auto least = weft::extent<weft::smaller(length, length / 3 + 2)>();
    for (int n = 0; n < 8; ++n) {
        CAPTURE(n);
        const auto [a, b, count] =
            tested::eval(quotient, least, weft::extent<0>(x), x = from_one(n));
        CHECK(a == (n + 1) / 2 * 3);
        CHECK(b == std::min(n, n / 3 + 2));
        CHECK(count == n);
    }
}

TEST_CASE("a window strides over a run-time size") {
    constexpr auto pooled = weft::max_pool1d<3>(weft::reshape<1, length, 1>(x), weft::stride<2>);
    const auto pool = [&](int n) {
        return tested::eval(pooled, weft::gradient(pooled, x), x = from_one(n));
    };
    check_elements(std::get<0>(pool(7)), {3, 5, 7});
    check_elements(std::get<0>(pool(6)), {3, 5});
    check_elements(std::get<1>(pool(6)), {0, 0, 1, 0, 1, 0});
    check_refused(pool, 0, "length");
}

TEST_CASE("the ensure ops pass their operand on, or refuse the call") {
    constexpr auto even = weft::ensure_shape<length / 2 * 2>(x);
    const auto paired = [&](int n) {
        return tested::eval(weft::sum<1>(weft::reshape<length / 2, 2>(even)), x = from_one(n));
    };
    check_elements(paired(4), {3, 7});
    check_refused(paired, 5, "ensure_shape");

    const auto gradient_alone = [&](int n) {
        return tested::eval(weft::gradient(even, x), x = from_one(n));
    };
    check_elements(gradient_alone(2), {1, 1});
    check_refused(gradient_alone, 3, "ensure_shape");

    const auto long_enough = [&](int n) {
        return tested::eval(weft::ensure_at_least<0, 2>(x), x = from_one(n));
    };
    check_elements(long_enough(2), {1, 2});
    check_refused(long_enough, 1, "ensure_at_least");

    const auto small = [&](int n) {
        return tested::eval(weft::ensure<"a value is large">(weft::all(x < 3_w), x),
                            x = from_one(n));
    };
    check_elements(small(2), {1, 2});
    check_refused(small, 3, "a value is large");
}

}  // namespace ops_test::sizes
