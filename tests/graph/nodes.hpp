#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/same_node.hpp"
#include "support/text.hpp"

namespace nodes_test {

using namespace weft::literals;
using weft::Tensor;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 3>();
constexpr auto n = weft::placeholder<"n", std::int64_t>();
constexpr auto w = weft::variable<"w", float, 3, 2>(0_w);

template <class T, class A>
constexpr bool holds(A) {
    return std::is_same_v<typename A::Element, T>;
}

TEST_CASE("a node is an empty object whose type is its definition") {
    STATIC_REQUIRE(std::is_empty_v<decltype(weft::matmul(x, w))>);
    STATIC_REQUIRE(same_node(x + 1_w, weft::placeholder<"x", float, weft::dynamic, 3>() + 1.0_w));
    STATIC_REQUIRE(!same_node(x + 1_w, x + 2_w));
    STATIC_REQUIRE(!same_node(x + 1_w, 1_w + x));
    STATIC_REQUIRE(same_node(w.assign_add(1_w), w.assign_add(1_w)));
    STATIC_REQUIRE(!same_node(w.assign_add(1_w), w.assign_add<"again">(1_w)));
    STATIC_REQUIRE(!same_node(w, weft::variable<"w", float, 3, 2>(0_w, weft::untrainable)));
    STATIC_REQUIRE(!same_node(w, weft::variable<"w", float, 3, 2>(1_w)));
}

TEST_CASE("a node prints its name or op, element type and shape") {
    CHECK(text_of(x) == "x: float[batch, 3]");
    CHECK(text_of(w) == "w: float[3, 2]");
    CHECK(text_of(n > 0_w) == "greater: bool[]");
    CHECK(text_of(weft::matmul(x, w)) == "matmul: float[batch, 2]");
    CHECK(text_of(weft::concat<0>(x, x)) == "concat: float[2 * batch, 3]");
    CHECK(text_of(weft::group(x)) == "group: void");
}

TEST_CASE("literals are read as the compiler reads numbers") {
    STATIC_REQUIRE(decltype(1'000_w)::value == 1000);
    STATIC_REQUIRE(decltype(1e3_w)::value == 1000);
    STATIC_REQUIRE(decltype(9223372036854775807_w)::value == INT64_MAX);
    STATIC_REQUIRE(decltype(0.1_w)::value == 0.1);
    STATIC_REQUIRE(decltype(.5_w)::value == 0.5);
    STATIC_REQUIRE(decltype(1e-7_w)::value == 1e-7);
    STATIC_REQUIRE(decltype(12.5E+3_w)::value == 12.5E+3);
    STATIC_REQUIRE(decltype(1e30_w)::value == 1e30);
    STATIC_REQUIRE(decltype(3.14159265358979323846264338327_w)::value == std::numbers::pi);
    STATIC_REQUIRE(decltype(1_w - 0.999_w)::value == 1 - 0.999);
    STATIC_REQUIRE(decltype(-1_w / 2_w)::value == -0.5);
}

TEST_CASE("a literal or a scalar takes the type beside it") {
    STATIC_REQUIRE(holds<float>(x * 2_w) && holds<std::int64_t>(2_w * n));
    STATIC_REQUIRE(holds<float>(x * weft::scalar<std::numbers::pi>));
    STATIC_REQUIRE(holds<double>(weft::scalar<2> * weft::scalar<0.5>));
    STATIC_REQUIRE(holds<float>(weft::exp(1_w)));

    const auto [whole, large, fraction, precise] =
        weft::eval(7_w, 5'000'000'000_w, 0.5_w, weft::cast<double>(0.1_w));
    STATIC_REQUIRE(std::is_same_v<decltype(whole), const int>);
    STATIC_REQUIRE(std::is_same_v<decltype(fraction), const float>);
    CHECK((whole == 7 && large == 5'000'000'000 && fraction == 0.5f && precise == 0.1));
}

constexpr float c_array[] = {1, 2, 3, 4, 5, 6};
const std::array<int, 3> run_time_array{7, 8, 9};

TEST_CASE("constants and tables") {
    const auto [vector, matrix, flat] = weft::eval(
        weft::constant<int>(0_w, -10_w, weft::scalar<3 * 4>),
        weft::table<"matrix", c_array, 2, 3>() * 2_w, weft::table<"flat", run_time_array>());
    CHECK(vector == Tensor<int, 3>{0, -10, 12});
    CHECK(matrix == Tensor<float, 2, 3>{2, 4, 6, 8, 10, 12});
    CHECK(flat == Tensor<int, 3>{7, 8, 9});
}

TEST_CASE("ops that could mean something else in another file are recognised") {
    using weft::detail::has_program_wide_identity;
    STATIC_REQUIRE(!has_program_wide_identity<decltype([] {})>);
    STATIC_REQUIRE(has_program_wide_identity<weft::detail::PlaceholderOp<"(lambda {anonymous}">>);
#if !defined(__clang__)  // Clang spells a local class without its function.
    struct Local {};
    STATIC_REQUIRE(!has_program_wide_identity<Local>);
#endif
}

}  // namespace nodes_test
