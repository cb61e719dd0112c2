#pragma once

#include <bit>
#include <cstdint>

#include "ops/support.hpp"

namespace ops_test {

TEMPLATE_TEST_CASE("maths matches TensorFlow", "", float, double) {
    constexpr auto x = placeholder<"x", TestType, dynamic, 37>();
    constexpr auto positive = placeholder<"positive", TestType, dynamic, 37>();
    // clang-format off
    compare_with_tensorflow("maths", weft::list(x, positive),
        op("exp", weft::exp(x), x),
        op("expm1", weft::expm1(x), x),
        op("log", weft::log(positive), positive),
        op("log1p", weft::log1p(positive), positive),
        op("sqrt", weft::sqrt(positive), positive),
        op("rsqrt", weft::rsqrt(positive), positive),
        op("tanh", weft::tanh(x), x),
        op("sin", weft::sin(x), x),
        op("cos", weft::cos(x), x),
        op("erf", weft::erf(x), x),
        op("floor", weft::floor(x), x),
        op("ceil", weft::ceil(x), x),
        op("round", weft::round(x), x),
        op("is_nan", weft::is_nan(x)),
        op("is_finite", weft::is_finite(x)));
    // clang-format on
}

TEST_CASE("activations match TensorFlow") {
    constexpr auto x = placeholder<"x", float, dynamic, 37>();
    // clang-format off
    compare_with_tensorflow("activations", weft::list(x),
        op("negate", -x, x),
        op("square", weft::square(x), x),
        op("abs", weft::abs(x), x),
        op("sign", weft::sign(x), x),
        op("clip", weft::clip(x, -1_w, 1.5_w), x),
        op("linear", weft::linear(x), x),
        op("relu", weft::relu(x), x),
        op("relu6", weft::relu6(x), x),
        op("leaky_relu", weft::leaky_relu(x), x),
        op("steep_leaky_relu", weft::leaky_relu(x, 1.5_w), x),
        op("elu", weft::elu(x), x),
        op("sigmoid", weft::sigmoid(x), x),
        op("softplus", weft::softplus(x), x),
        op("silu", weft::silu(x), x),
        op("gelu", weft::gelu(x), x),
        op("stop_gradient", x * weft::stop_gradient(x), x));
    // clang-format on
}

TEST_CASE("broadcasting ops match TensorFlow") {
    constexpr auto a = placeholder<"a", float, dynamic, 7, 3>();
    constexpr auto middle = placeholder<"middle", float, dynamic, 1, 3>();
    constexpr auto column = placeholder<"column", float, 7, 1>();
    constexpr auto scalar = placeholder<"scalar", float>();
    constexpr auto base = placeholder<"base", float, 7, 3>();
    constexpr auto mask = placeholder<"mask", bool, 7, 3>();
    // clang-format off
    compare_with_tensorflow("broadcasting", weft::list(a, middle, column, scalar, base, mask),
        op("add", a + middle, a, middle),
        op("subtract", column - a, column, a),
        op("multiply", middle * column, middle, column),
        op("scale", scalar * a, scalar, a),
        op("divide", middle / column, middle, column),
        op("pow", weft::pow(base, middle), base, middle),
        op("maximum", weft::maximum(a, middle), a, middle),
        op("minimum", weft::minimum(middle, a), middle, a),
        op("equal", a == middle),
        op("not_equal", a != middle),
        op("less", a < middle),
        op("less_equal", a <= middle),
        op("greater", a > middle),
        op("greater_equal", a >= middle),
        op("and", a > 0_w && mask),
        op("or", mask || a > 0_w),
        op("xor", mask != (a > 0_w)),
        op("not", !mask),
        op("where", weft::where(mask, middle, column), middle, column),
        op("guarded_log", weft::where(a > 0_w, weft::log(a), 0_w), a),
        op("guarded_sqrt", weft::where(a > 0_w, weft::sqrt(a), 0_w), a));
    // clang-format on
}

TEST_CASE("kernels flush denormals, and leave the caller's arithmetic alone") {
    constexpr auto x = placeholder<"x", float>();
    const volatile float denormal = 1e-40F;
    const volatile float doubled = denormal * 2;  // Zero, in a program linked with -ffast-math.
    const auto [same, is_positive] = tested::eval(x, x > 0_w, x = float{denormal});
    CHECK(same == 1e-40F);
    CHECK(!is_positive);
    CHECK(std::bit_cast<int>(denormal * 2) == std::bit_cast<int>(float{doubled}));
}

}  // namespace ops_test
