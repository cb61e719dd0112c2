// What ops refuse at run time. Each call is first shown to work on its nearest valid input.
#pragma once

#include <string>
#include <vector>

#include "ops/support.hpp"

namespace ops_test {

void check_refused(const auto& call, const auto& input, const std::string& message) {
    CHECK_THROWS_MATCHES(call(input), weft::InvalidArgumentError, MessageContains(message));
}

TEST_CASE("gather refuses an index outside its axis") {
    constexpr auto x = placeholder<"x", float, dynamic>();
    constexpr auto at = placeholder<"at", int, 2>();
    const std::vector<float> values{5, 6, 7};
    const auto value = [&](int index) {
        return tested::eval(weft::gather(x, at), x = values, at = {0, index});
    };
    const auto gradient_alone = [&](int index) {
        return tested::eval(weft::gradient(weft::gather(x, at), x), x = values, at = {0, index});
    };
    check_elements(value(2), {5, 7});
    check_refused(value, 3, "weft: gather: index 3 is outside [0, 3)");
    check_refused(value, -1, "weft: gather: index -1 is outside [0, 3)");
    check_elements(gradient_alone(2), {1, 0, 1});
    check_refused(gradient_alone, 3, "weft: gather: index 3 is outside [0, 3)");
}

TEST_CASE("the sparse cross-entropy refuses a label that is no class") {
    constexpr auto z = placeholder<"z", float, 2>();
    constexpr auto label = placeholder<"label", int>();
    constexpr auto loss = weft::sparse_softmax_cross_entropy(z, label);
    const auto value = [&](int truth) {
        return tested::eval(loss, z = {-inf, 0.F}, label = truth);
    };
    const auto gradient_alone = [&](int truth) {
        return tested::eval(weft::gradient(loss, z), z = {0.F, 0.F}, label = truth);
    };
    CHECK(value(1) == 0);
    check_refused(value, 2, "sparse_softmax_cross_entropy: label 2 is outside [0, 2)");
    check_refused(value, -1, "sparse_softmax_cross_entropy: label -1 is outside [0, 2)");
    check_elements(gradient_alone(1), {0.5, -0.5});
    check_refused(gradient_alone, 2, "label 2 is outside [0, 2)");
}

TEST_CASE("integer division truncates, and refuses zero") {
    constexpr auto divisor = placeholder<"divisor", int, 2>();
    const auto divide = [&](int by) { return tested::eval(-7_w / divisor, divisor = {2, by}); };
    check_elements(divide(-2), {-3, 3});
    check_refused(divide, 0, "weft: divide: integer division by zero");
}

TEST_CASE("ops refuse an axis that is too short") {
    constexpr auto x = placeholder<"x", float, weft::dim<"time">>();
    const auto ones = [](int count) { return std::vector<float>(static_cast<unsigned>(count), 1); };

    const auto largest = [&](int n) { return tested::eval(weft::argmax<0>(x), x = ones(n)); };
    CHECK(largest(1) == 0);
    check_refused(largest, 0, "argmax needs an axis of size 1 or more, but it has size 0");

    const auto head = [&](int n) { return tested::eval(weft::slice<0, 1, 3>(x), x = ones(n)); };
    check_elements(head(3), {1, 1});
    check_refused(head, 2, "slice needs an axis of size 3 or more, but it has size 2");

    const auto tail = [&](int n) { return tested::eval(weft::slice<0, -2>(x), x = ones(n)); };
    check_elements(tail(2), {1, 1});
    check_refused(tail, 1, "too short");

    const auto rest = [&](int n) { return tested::eval(weft::slice<0, 2>(x), x = ones(n)); };
    CHECK(rest(2).empty());
    check_refused(rest, 1, "too short");
}

TEST_CASE("random integers refuse an empty range") {
    static constexpr auto high = placeholder<"high", int>();
    static constexpr auto draw = weft::random_uniform<"draw", int>(3_w, high);
    tested::Session<draw> session;
    const auto draw_below = [&](int bound) { return session.run(draw, high = bound); };
    CHECK(draw_below(4) == 3);
    check_refused(draw_below, 3, "random_uniform: the range [3, 3) is empty");
    check_refused(draw_below, -1, "random_uniform: the range [3, -1) is empty");
}

}  // namespace ops_test
