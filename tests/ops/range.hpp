// Finite numbers whose squares or sums are out of range, long sums, and sizes beyond a type.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ops/support.hpp"

namespace ops_test {

/// Powers of two, from one whose square vanishes to one that cannot be added to itself.
template <class T>
std::array<T, 4> extreme_scales() {
    using Limits = std::numeric_limits<T>;
    return {std::ldexp(T{1}, Limits::min_exponent * 3 / 4), 1,
            std::ldexp(T{1}, Limits::max_exponent * 5 / 8),
            std::ldexp(T{1}, Limits::max_exponent - 3)};
}

TEMPLATE_TEST_CASE("norms and clipping hold at any scale", "", float, double) {
    using T = TestType;
    constexpr auto a = placeholder<"a", T, 2>();
    constexpr auto b = placeholder<"b", T, 2>();
    constexpr auto norm = weft::global_norm(weft::list(a, b));
    for (const T scale : extreme_scales<T>()) {
        CAPTURE(scale);
        // 2^2 + 3^2 + 6^2 = 7^2.
        const auto [value, slope, together, alone] = tested::eval(
            norm, weft::gradient(norm, a),
            weft::get<0>(weft::clip_by_global_norm(weft::list(a, b), 3.5_w)),
            weft::clip_by_norm(b, 3_w), a = {2 * scale, -3 * scale}, b = {6 * scale, T{0}});
        CHECK(value == 7 * scale);
        check_elements(slope, {2. / 7, -3. / 7});
        if (scale < 1) {
            CHECK(together[1] == -3 * scale);
        } else {
            check_elements(together, {1, -1.5});
            check_elements(alone, {3, 0});
        }
    }

    // Here even the norm is too large.
    constexpr T largest = std::numeric_limits<T>::max();
    check_elements(tested::eval(weft::clip_by_norm(a, 2_w), a = {largest, -largest}),
                   {std::sqrt(2.), -std::sqrt(2.)});
}

TEMPLATE_TEST_CASE("standardize holds at any scale, along rows and columns", "", float, double) {
    using T = TestType;
    constexpr auto x = placeholder<"x", T, 4, 1>();
    constexpr auto pair = weft::concat<1>(x, -x);
    constexpr auto along_row = weft::standardize(x, 1e-20_w);
    constexpr auto slope = weft::gradient(weft::slice<0, 0, 1>(along_row), x);
    for (const T scale : extreme_scales<T>()) {
        if (scale < 1) continue;
        CAPTURE(scale);
        // The mean is 1, and the deviation 5.
        const auto [row, columns, slopes] =
            tested::eval(along_row, weft::standardize<0>(pair, 1e-20_w), slope,
                         x = {6 * scale, -4 * scale, 6 * scale, -4 * scale});
        check_elements(row, {1, -1, 1, -1});
        check_elements(columns, {1, -1, -1, 1, 1, -1, -1, 1});
        if (scale < std::numeric_limits<T>::max() / 1000) check_elements(slopes[0] * scale, {0.1});
    }
}

TEST_CASE("standardize makes zeros of equal numbers, and resolves close ones") {
    constexpr auto x = placeholder<"x", float, dynamic>();
    const auto standardized = [&](const std::vector<float>& values) {
        return tested::eval(weft::standardize(x, 0_w), x = values);
    };
    for (const float level : {0.F, 100.1F, -1234.567F, 98765.4F, 3e38F}) {
        for (const std::size_t size : {1U, 250U, 768U, 5001U})
            check_elements(standardized(std::vector(size, level)), std::vector(size, 0.));
    }
    // Their mean is not a float.
    check_elements(standardized({0x1p23F, 0x1p23F + 1}), {-1, 1});
}

TEST_CASE("the slopes of asinh and acosh hold where a square overflows") {
    constexpr auto x = placeholder<"x", float>();
    const auto [of_asinh, of_acosh] = tested::eval(weft::gradient(weft::asinh(x), x),
                                                   weft::gradient(weft::acosh(x), x), x = 1e30F);
    CHECK_THAT(of_asinh, WithinRel(1e-30F, 1e-5F));
    CHECK_THAT(of_acosh, WithinRel(1e-30F, 1e-5F));
}

TEMPLATE_TEST_CASE("a long running sum does not drift", "", float, double) {
    using T = TestType;
    constexpr int length = 1 << 20;
    constexpr auto step = placeholder<"step", T>();
    const auto tenth = static_cast<T>(0.1);
    const auto [line, columns] =
        tested::eval(weft::cumsum<0>(weft::broadcast_to<length>(step)),
                     weft::reverse_cumsum<0>(weft::broadcast_to<length, 3>(step)), step = tenth);
    CHECK(line[length - 1] == tenth * length);
    CHECK(columns[2] == tenth * length);
}

TEST_CASE("a running sum passes infinities on") {
    constexpr auto x = placeholder<"x", float, 4>();
    check_elements(tested::eval(weft::cumsum<0>(x), x = {1.F, inf, 2.F, -inf}), {1, inf, inf, nan});
}

TEST_CASE("a position or an extent that does not fit its type is an error") {
    constexpr auto rows = weft::dim<"rows">;
    constexpr auto x = placeholder<"x", bool, rows, 0>();
    const auto with_rows = [&](auto node, weft::detail::Index count) {
        return tested::eval(node, x, x = weft::Tensor<bool, rows, 0>(count));
    };
    constexpr weft::detail::Index most = std::numeric_limits<int>::max();
    CHECK(std::get<0>(with_rows(weft::extent<0>(x), most)) == most);
    CHECK_THROWS_MATCHES(with_rows(weft::extent<0>(x), most + 1), weft::InvalidArgumentError,
                         MessageContains("extent: the size 2147483648 is outside"));
    CHECK_THROWS_MATCHES(with_rows(weft::argmax<0>(weft::cast<float>(x)), most + 2),
                         weft::InvalidArgumentError, MessageContains("argmax: position"));

    constexpr auto bytes = weft::iota<rows, std::uint8_t>();
    CHECK(std::get<0>(with_rows(bytes, 256))[255] == 255);
    CHECK_THROWS_MATCHES(with_rows(bytes, 257), weft::InvalidArgumentError,
                         MessageContains("iota: position 256 is outside [0, 256)"));
}

}  // namespace ops_test
