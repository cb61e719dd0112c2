// Derivatives whose exact values are known.
#pragma once

#include <cmath>
#include <tuple>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace gradients_test {

using namespace weft::literals;
using reference::check_elements;
using weft::gradient;

inline constexpr auto a = weft::placeholder<"a", double>();
inline constexpr auto b = weft::placeholder<"b", double>();

TEST_CASE("derivatives of the third order, and mixed ones") {
    constexpr auto y = weft::exp(a * b) * weft::sin(a);
    constexpr auto second = gradient(gradient(y, a), a);
    const auto [third, mixed] =
        tested::eval(gradient(second, a), gradient(second, b), a = 0.5, b = 2);
    const double sine = std::exp(1.0) * std::sin(0.5);
    const double cosine = std::exp(1.0) * std::cos(0.5);
    check_elements(third, {2 * sine + 11 * cosine});
    check_elements(mixed, {5.5 * sine + 4 * cosine});
}

TEST_CASE("pow has finite derivatives at a base of zero") {
    constexpr auto first = gradient(weft::pow(a, b), a);
    const auto derivatives = [&](double exponent) {
        return tested::eval(first, gradient(first, a), a = 0, b = exponent);
    };
    CHECK(derivatives(0) == std::tuple(0.0, 0.0));  // TensorFlow gives NaN here.
    CHECK(derivatives(1) == std::tuple(1.0, 0.0));
    CHECK(derivatives(2) == std::tuple(0.0, 2.0));
}

TEST_CASE("the derivatives of prod need no finite, nonzero product") {
    constexpr auto v = weft::placeholder<"v", double, 3>();
    constexpr auto first = gradient(weft::prod(v), v);
    constexpr auto second = gradient(weft::square(first), v);
    const auto derivatives = [&](double p, double q, double r) {
        return tested::eval(first, gradient(gradient(first, v), v), gradient(second, v),
                            v = {p, q, r});
    };
    using Vector = weft::Tensor<double, 3>;
    CHECK(std::get<0>(derivatives(0x1p600, 0x1p400, 0x1p100)) ==
          Vector{0x1p500, 0x1p700, 0x1p1000});
    CHECK(std::get<0>(derivatives(0x1p-600, 0x1p-400, 0x1p-100)) ==
          Vector{0x1p-500, 0x1p-700, 0x1p-1000});
    CHECK(std::get<1>(derivatives(0, 0, 0)) == Vector{2, 2, 2});
    // For p, this is 2 * (q * q + r * r) + 4 * p * (q + r).
    CHECK(std::get<2>(derivatives(2, 0, 3)) == Vector{42, 26, 32});
}

TEST_CASE("a gradient is with respect to any node") {
    constexpr auto inner = a * b;
    constexpr auto y = weft::square(inner) + inner + a;
    const auto [of_inner, of_itself, of_inputs] = tested::eval(
        gradient(y, inner), gradient(y, y), weft::gradients(y, weft::list(a, b, a)), a = 2, b = 3);
    CHECK(of_inner == 13);
    CHECK(of_itself == 1);
    CHECK(of_inputs == std::tuple(40.0, 26.0, 40.0));
}

TEST_CASE("a gradient that nothing reaches is zeros of the input's shape") {
    constexpr auto rows = weft::placeholder<"rows", float, weft::dynamic, 2>();
    const auto [unconnected, stopped, through_integers] = tested::eval(
        gradient(a, rows), gradient(weft::stop_gradient(rows), rows),
        gradient(weft::cast<float>(weft::cast<int>(rows)), rows), rows = {1.F, 2.F, 3.F, 4.F});
    const weft::Tensor<float, 2, 2> zeros;
    CHECK(unconnected == zeros);
    CHECK(stopped == zeros);
    CHECK(through_integers == zeros);
}

TEST_CASE("a gradient reaches a variable through each of its reads") {
    static constexpr auto v = weft::variable<"v", double>(3_w);
    static constexpr auto other = weft::variable<"other", int>(0_w);
    static constexpr auto y = v * weft::after(other.assign_add(1_w), weft::square(v));
    tested::Session<y> session;
    CHECK(session.run(gradient(y, v)) == 27);
}

}  // namespace gradients_test
