#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "custom/support.hpp"

namespace custom_test {

/// `a * tanh(b)`.
struct Gated : weft::ops::Elementwise<"gated"> {
    static auto apply(auto a, auto b) noexcept { return a * weft::ops::tanh(b); }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto a, auto b) {
        if constexpr (I == 0) {
            return dy * weft::tanh(b);
        } else {
            return dy * a * (1_w - weft::square(weft::tanh(b)));
        }
    }
};

struct Arctangent : weft::ops::Elementwise<"arctangent"> {
    static auto scalar(auto a) { return std::atan(a); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) {
        return dy / (1_w + a * a);
    }
};

/// It traps on the zeros that pad a register.
inline bool divides(int divisor, int value) noexcept { return value % divisor == 0; }

struct Divides : weft::ops::Elementwise<"divides"> {
    static constexpr auto scalar = divides;
};

struct Scaled : weft::ops::Elementwise<"scaled"> {
    static constexpr double scalar(bool doubles, double value) {
        return doubles ? 2 * value : value;
    }
};

constexpr auto gated = weft::make_op<Gated>();
constexpr auto arctangent = weft::make_op<Arctangent>();

TEST_CASE("A custom elementwise op fuses with built-in ones, and into a product") {
    constexpr auto rows = weft::placeholder<"rows", float, dynamic, 2>();
    constexpr auto weights = weft::placeholder<"weights", float, 2, 3>();
    constexpr auto sums = weft::matmul(rows, weights);
    constexpr auto result = weft::relu(gated(arctangent(sums), 2_w));
    constexpr auto plan = weft::plan_of(result);
    STATIC_REQUIRE(plan.step_count() == 1);
    STATIC_REQUIRE(plan.fuses(sums, arctangent(sums), result));

    const auto values = tested::eval(result, rows = {1.F, 2.F}, weights = {1, 0, -1, 0, 2, 0});
    CHECK_THAT(values[0], WithinAbs(std::atan(1.0) * std::tanh(2.0), 1e-6));
    CHECK_THAT(values[1], WithinAbs(std::atan(4.0) * std::tanh(2.0), 1e-6));
    CHECK(values[2] == 0);
}

TEST_CASE("A custom op serves as a layer, in every mode") {
    constexpr auto input = weft::placeholder<"input", float, 3>();
    constexpr auto model = weft::sequential(arctangent, weft::softmax);
    STATIC_REQUIRE(model(input, weft::training).id == weft::softmax(arctangent(input)).id);
}

TEST_CASE("A scalar function sees only real elements, of its own types") {
    constexpr auto flags = weft::make_op<Divides>()(numbers, 12_w);
    constexpr auto scaled = weft::make_op<Scaled>()(flags, weft::cast<double>(numbers));
    STATIC_REQUIRE(weft::plan_of(scaled).step_count() == 1);

    for (std::vector<int> fed; fed.size() < 70; fed.push_back(static_cast<int>(fed.size()) + 1)) {
        std::vector<double> expected;
        expected.reserve(fed.size());
        for (const int each : fed) expected.push_back(12 % each == 0 ? 2 * each : each);
        const auto values = tested::eval(scaled, numbers = fed);
        REQUIRE(std::vector<double>(values.begin(), values.end()) == expected);
    }
}

TEST_CASE("Custom gradients match finite differences, to the second order and when broadcast") {
    constexpr auto point = weft::placeholder<"point", double, 3>();
    constexpr auto value = weft::sum(gated(arctangent(point), weft::sum(point * point)));
    constexpr auto first = weft::gradient(value, point);
    constexpr auto second = weft::gradient(weft::sum(first), point);
    const auto at = [&](const Tensor<double, 3>& where) {
        return tested::eval(value, weft::sum(first), first, second, point = where);
    };

    constexpr double step = 1e-5;
    const Tensor<double, 3> centre{0.3, -0.7, 0.2};
    const auto exact = at(centre);
    for (std::size_t i = 0; i < centre.size(); ++i) {
        auto above = centre;
        auto below = centre;
        above[i] += step;
        below[i] -= step;
        CHECK_THAT((std::get<0>(at(above)) - std::get<0>(at(below))) / (2 * step),
                   WithinAbs(std::get<2>(exact)[i], 1e-8));
        CHECK_THAT((std::get<1>(at(above)) - std::get<1>(at(below))) / (2 * step),
                   WithinAbs(std::get<3>(exact)[i], 1e-8));
    }
}

}  // namespace custom_test
