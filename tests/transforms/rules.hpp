// What jvp, jacobian and vmap do at their edges, and with custom ops.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"

namespace transforms_test::rules {

using namespace weft::literals;
using reference::check_elements;
using weft::ops::Dims;

inline constexpr auto xs = weft::placeholder<"xs", double, weft::dynamic>();
inline constexpr auto k = weft::placeholder<"k", double>();

TEST_CASE("a jvp takes lists, and is zeros where nothing depends on the input") {
    constexpr auto square = k * k;
    const auto [moved, unmoved] =
        weft::eval(weft::jvp(square * xs, weft::list(k, square, xs), weft::list(1_w, 10_w, xs)),
                   weft::jvp(weft::stop_gradient(square) + xs, k, 1_w), xs = {1.0, 2.0}, k = 3);
    check_elements(moved, {25, 50});
    check_elements(unmoved, {0, 0});
}

TEST_CASE("a Jacobian has run-time sizes in either mode") {
    const auto [forward, reverse] = weft::eval(weft::jacobian(weft::cumsum<0>(xs * xs), xs),
                                               weft::jacobian(weft::prod(xs), xs), xs = {2.0, 3.0});
    check_elements(forward, {4, 0, 4, 6});
    check_elements(reverse, {3, 2});
}

TEST_CASE("vmap repeats what does not depend on a slice, and takes no slices too") {
    constexpr auto mapped = weft::vmap([](auto x) { return weft::list(k, x * k); }, xs);
    const auto [shared, own] = weft::eval(mapped, xs = {1.0, 2.0}, k = 3);
    check_elements(shared, {3, 3});
    check_elements(own, {3, 6});
    check_elements(std::get<1>(weft::eval(mapped, xs = std::vector<double>{}, k = 3)), {});
}

TEST_CASE("the gradient of a while_loop holds for any number of iterations") {
    constexpr auto n = weft::placeholder<"n", int>();
    constexpr auto power = weft::get<1>(weft::while_loop(
        [=](auto i, auto) { return i < n; },
        [](auto i, auto product) { return weft::list(i + 1_w, product * k); }, weft::list(0_w, k)));
    for (const int count : {0, 1, 2, 31, 32, 33, 34, 100, 1000, 20'000}) {
        CAPTURE(count);
        const double slope = weft::eval(weft::gradient(power, k), k = 1.0001, n = count);
        CHECK(slope == Approx((count + 1) * std::pow(1.0001, count)).epsilon(1e-10));
    }
}

/// Reverses a vector. It has only a gradient rule.
struct Reverse : weft::ops::Kernel<"reverse"> {
    static constexpr Dims shape(const Dims& in) { return in; }
    static void run(auto out, auto in) { std::reverse_copy(in.begin(), in.end(), out.begin()); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto) {
        return weft::make_op<Reverse>()(dy);
    }
};

/// Doubles its operand. Its rules give other factors, which show that they were used.
struct WithRules : weft::ops::Kernel<"with_rules"> {
    static constexpr Dims shape(const Dims& in) { return in; }
    static constexpr Dims scratch(const Dims& in) { return in; }
    static void run(auto out, auto in, auto) {
        std::transform(in.begin(), in.end(), out.begin(), [](double x) { return 2 * x; });
    }

    template <int>
    static constexpr auto jvp(auto dx, auto, auto) {
        return dx * 3_w;
    }
    static constexpr auto vmap(auto all) { return all * 5_w; }
};

TEST_CASE("a custom op's jvp and batched form are derived, unless it gives them") {
    constexpr auto rows = weft::placeholder<"rows", double, weft::dynamic, 2>();
    constexpr auto reverse = weft::make_op<Reverse>();
    constexpr auto with_rules = weft::make_op<WithRules>();
    const auto [derived, looped, given, batched] =
        weft::eval(weft::jacobian(reverse(xs * xs), xs), weft::vmap(reverse, rows),
                   weft::jvp(with_rules(xs), xs, xs), weft::vmap(with_rules, rows), xs = {1.0, 2.0},
                   rows = {{1.0, 2.0}, {3.0, 4.0}});
    check_elements(derived, {0, 4, 2, 0});
    check_elements(looped, {2, 1, 4, 3});
    check_elements(given, {3, 6});
    check_elements(batched, {5, 10, 15, 20});
}

}  // namespace transforms_test::rules
