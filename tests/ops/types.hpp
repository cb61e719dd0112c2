// Casts, and ops on the integer types.
#pragma once

#include <cstdint>
#include <limits>

#include "ops/support.hpp"

namespace ops_test {

inline constexpr double lowest_int = std::numeric_limits<int>::min();

TEST_CASE("casts between all types match TensorFlow") {
    using std::int64_t, std::uint8_t, weft::cast;
    constexpr auto f = placeholder<"float", float, dynamic>();
    constexpr auto d = placeholder<"double", double, dynamic>();
    constexpr auto i = placeholder<"int", int, dynamic>();
    constexpr auto l = placeholder<"int64", int64_t, dynamic>();
    constexpr auto u = placeholder<"uint8", uint8_t, dynamic>();
    constexpr auto b = placeholder<"bool", bool, dynamic>();
    // clang-format off
    compare_with_tensorflow("casts", weft::list(f, d, i, l, u, b),
        op("float_to_float", cast<float>(f), f),   op("float_to_double", cast<double>(f), f),
        op("double_to_float", cast<float>(d), d),  op("double_to_double", cast<double>(d), d),
        op("int_to_float", cast<float>(i)),        op("int_to_double", cast<double>(i)),
        op("int64_to_float", cast<float>(l)),      op("int64_to_double", cast<double>(l)),
        op("uint8_to_float", cast<float>(u)),      op("uint8_to_double", cast<double>(u)),
        op("bool_to_float", cast<float>(b)),       op("bool_to_double", cast<double>(b)),

        op("float_to_int", cast<int>(f)),          op("float_to_int64", cast<int64_t>(f)),
        op("double_to_int", cast<int>(d)),         op("double_to_int64", cast<int64_t>(d)),
        op("int_to_int", cast<int>(i)),            op("int_to_int64", cast<int64_t>(i)),
        op("int64_to_int", cast<int>(l)),          op("int64_to_int64", cast<int64_t>(l)),
        op("uint8_to_int", cast<int>(u)),          op("uint8_to_int64", cast<int64_t>(u)),
        op("bool_to_int", cast<int>(b)),           op("bool_to_int64", cast<int64_t>(b)),

        op("float_to_uint8", cast<uint8_t>(f)),    op("float_to_bool", cast<bool>(f)),
        op("double_to_uint8", cast<uint8_t>(d)),   op("double_to_bool", cast<bool>(d)),
        op("int_to_uint8", cast<uint8_t>(i)),      op("int_to_bool", cast<bool>(i)),
        op("int64_to_uint8", cast<uint8_t>(l)),    op("int64_to_bool", cast<bool>(l)),
        op("uint8_to_uint8", cast<uint8_t>(u)),    op("uint8_to_bool", cast<bool>(u)),
        op("bool_to_uint8", cast<uint8_t>(b)),     op("bool_to_bool", cast<bool>(b)));
    // clang-format on
}

TEST_CASE("a cast truncates, and gives the lowest int for what does not fit") {
    constexpr auto x = placeholder<"x", float, 7>();
    const auto [whole, truth] = tested::eval(weft::cast<int>(x), weft::cast<bool>(x),
                                             x = {-1.9F, 1.9F, -0.F, nan, inf, -inf, 3e9F});
    check_elements(whole, {-1, 1, 0, lowest_int, lowest_int, lowest_int, lowest_int});
    check_elements(truth, {1, 1, 0, 1, 1, 1, 1});
}

TEMPLATE_TEST_CASE("rounding to 16 bits takes ties to even, and overflows to infinity", "", float,
                   double) {
    constexpr auto x = placeholder<"x", TestType, 9>();
    constexpr auto half = weft::round_to_float16(x);
    constexpr auto brain = weft::round_to_bfloat16(x);

    check_elements(
        tested::eval(half, x = {2049, 2051, -2049.5F, 65519, 65520, 0x1p-25F, 0x3p-25F, -inf, nan}),
        {2048, 2052, -2050, 65504, inf, 0, 0x1p-23, -inf, nan});
    check_elements(tested::eval(brain, x = {257, 259, -257.5F, 0x1.fep127F, 0x1.ffp127F, 0,
                                            0x3p-25F, -inf, nan}),
                   {256, 260, -258, 0x1.fep127, inf, 0, 0x3p-25, -inf, nan});
    check_elements(tested::eval(weft::gradient(weft::sum(half * brain), x),
                                x = {0, 1, 2, 3, 4, 5, 6, 257, 2049}),
                   {0, 2, 4, 6, 8, 10, 12, 513, 4096});
}

TEST_CASE("integer ops match TensorFlow") {
    constexpr auto i = placeholder<"i", int, dynamic, 37>();
    constexpr auto j = placeholder<"j", int, 37>();
    constexpr auto wide = placeholder<"wide", std::int64_t, dynamic, 11>();
    constexpr auto byte = placeholder<"byte", std::uint8_t, dynamic, 37>();
    // clang-format off
    compare_with_tensorflow("integers", weft::list(i, j, wide, byte),
        op("polynomial", i * j + weft::square(i) - j),
        op("divide", i / j),
        op("negate", -i),
        op("abs", weft::abs(i)),
        op("sign", weft::sign(i)),
        op("relu6", weft::relu6(i)),
        op("clip", weft::clip(i, -2_w, 3_w)),
        op("less", i < j),
        op("sum", weft::sum<0>(i)),
        op("prod", weft::prod<0>(i)),
        op("max", weft::max<0>(i)),
        op("min", weft::min<0>(i)),
        op("mean", weft::mean<0>(i)),
        op("argmax", weft::argmax<1>(i)),
        op("matmul", weft::matmul(i, weft::transpose(i))),
        op("wide_polynomial", wide * 1000_w - weft::abs(wide)),
        op("wide_divide", wide / -7_w),
        op("wide_sum", weft::sum(wide)),
        op("wide_max", weft::max<1>(wide)),
        op("byte_polynomial", byte * byte + byte - 200_w),
        op("byte_divide", byte / 7_w),
        op("byte_greater", byte > 100_w),
        op("byte_max", weft::max<1>(byte)),
        op("byte_argmin", weft::argmin<1>(byte)));
    // clang-format on
}

TEST_CASE("integers wrap around, but their mean does not") {
    constexpr auto x = placeholder<"x", int, 2>();
    constexpr int lowest = std::numeric_limits<int>::min();
    const auto [quotient, magnitude, difference, total, mean] = tested::eval(
        x / -1_w, weft::abs(x), x - 1_w, weft::sum(x), weft::mean(x), x = {lowest, -3});
    check_elements(quotient, {lowest_int, 3});
    check_elements(magnitude, {lowest_int, 3});
    check_elements(difference, {-lowest_int - 1, -4});
    CHECK(total == std::numeric_limits<int>::max() - 2);
    CHECK(mean == lowest / 2 - 1);
}

// These two are ambiguous only if the compiler cannot look into the operators' constraint.
template <class A>
    requires weft::detail::OperatorArguments<A, A>
void ordered_by_constraint(A);
template <weft::Operand A>
void ordered_by_constraint(A);

template <class A>
concept CanBeOrdered = requires(A a) { ordered_by_constraint(a); };

TEST_CASE("the constraint of the operators is atomic, or Clang would spend minutes on ==") {
    STATIC_REQUIRE(!CanBeOrdered<decltype(placeholder<"x", float>())>);
}

}  // namespace ops_test
