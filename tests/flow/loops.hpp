#pragma once

#include <cmath>
#include <concepts>
#include <set>
#include <tuple>

#include "flow/support.hpp"
#include "support/allocations.hpp"

namespace flow_test {

constexpr auto below_n = [](auto i, auto...) { return i < n; };

TEST_CASE("a while_loop runs as its C++ twin does, with a cond inside") {
    constexpr auto steps = weft::get<1>(weft::while_loop(
        [](auto value, auto) { return value != 1_w; },
        [](auto value, auto count) {
            return list(cond(value / 2_w * 2_w == value, value / 2_w, 3_w * value + 1_w),
                        count + 1_w);
        },
        list(n, 0_w)));
    for (const int start : {1, 6, 27}) {
        int expected = 0;
        for (int value = start; value != 1; ++expected)
            value = value % 2 == 1 ? 3 * value + 1 : value / 2;
        CHECK(tested::eval(steps, n = start) == expected);
    }
}

TEST_CASE("loops nest, swap their carries, and take run-time sizes") {
    constexpr auto outer = weft::while_loop(
        below_n,
        [](auto i, auto first, auto second) {
            const auto add = [=](auto total, auto item) { return total + item * i; };
            return list(i + 1_w, second, first + weft::get<0>(weft::scan(add, 0_w, numbers)));
        },
        list(0_w, numbers, -numbers));
    const auto run = [&](int count) {
        return tested::eval(outer, n = count, numbers = Ints{1, 2});
    };
    CHECK(run(0) == std::tuple(0, Ints{1, 2}, Ints{-1, -2}));
    CHECK(run(3) == std::tuple(3, Ints{2, 1}, Ints{7, 8}));
}

TEST_CASE("each iteration sees the writes of the last, and a failure undoes them all") {
    constexpr auto body = [](auto i) {
        return weft::after(weft::group(b.assign_add(a * 12_w / (4_w - i)), increment, descend),
                           i + 1_w);
    };
    Session session;
    const auto run = [&](int count) {
        return session.run(weft::while_loop(below_n, body, 0_w), a * 1_w, a, b, w, n = count);
    };
    CHECK(run(0) == std::tuple(0, 0, 0, 0, 0.0));
    CHECK(run(3) == std::tuple(3, 0, 3, 0 + 12 / 3 + 24 / 2, 7.0));
    CHECK_THROWS_MATCHES(run(9), weft::InvalidArgumentError, MessageContains("division by zero"));
    CHECK(run(0) == std::tuple(0, 3, 3, 16, 7.0));
    tested::check_no_allocation(allocations_in([&] { run(2); }));
}

TEST_CASE("a scan carries lists along any axis, in either direction") {
    constexpr auto grid = weft::placeholder<"grid", int, 2, dynamic>();
    constexpr auto step = [](auto carry, auto items, auto offset) {
        const auto [total, count] = carry;
        const auto [column, weight] = items;
        return list(list(total + column * weft::sum(weight), count + 1_w),
                    list(total + offset, count));
    };
    constexpr auto start = list(weft::constant<int>(0_w, 0_w), 0_w);
    constexpr auto items = list(grid, weft::expand_dims<0>(numbers));
    const auto run = [&](const Tensor<int, 2, dynamic>& values, const Ints& weights) {
        return tested::eval(weft::scan<1>(step, start, items, n * 100_w),
                            weft::get<1>(weft::reverse_scan<1>(step, start, items, n * 100_w)),
                            grid = values, numbers = weights, n = 1);
    };
    using Grid = Tensor<int, 2, dynamic>;
    const auto [forward, backward] = run(Grid{{1, 2, 3}, {4, 5, 6}}, Ints{1, 10, 1});
    CHECK(std::get<0>(forward) == std::tuple(Tensor<int, 2>{24, 60}, 3));
    CHECK(std::get<1>(forward) ==
          std::tuple(Grid{{100, 101, 121}, {100, 104, 154}}, Ints{0, 1, 2}));
    CHECK(backward == std::tuple(Grid{{123, 103, 100}, {156, 106, 100}}, Ints{2, 1, 0}));
    CHECK(std::get<0>(std::get<0>(run(Grid(0), Ints(0)))) == std::tuple(Tensor<int, 2>{0, 0}, 0));
}

TEST_CASE("a scan's step may write") {
    constexpr auto step = [](auto carry, auto item) { return list(carry, a.assign_add(item) + a); };
    Session session;
    const auto [sums, last] =
        session.run(weft::get<1>(weft::scan(step, 0_w, numbers)), a, numbers = Ints{1, 2, 3});
    CHECK(sums == Ints{1, 4, 9});
    CHECK(last == 6);
}

TEST_CASE("a draw is fresh in each iteration, and the same in the gradient, unless used outside") {
    constexpr auto scales = weft::cast<double>(numbers);
    constexpr auto step = [](auto carry, auto scale) { return list(carry, scale * noise); };
    constexpr auto draws = weft::get<1>(weft::scan(step, 0_w, scales));
    Session session;
    std::set<double> seen;
    for (int call = 0; call < 2; ++call) {
        const auto [values, slopes] =
            session.run(draws, weft::gradient(draws, scales), numbers = Ints{1, 1, 1});
        CHECK(values == slopes);
        seen.insert(values.begin(), values.end());
    }
    CHECK(seen.size() == 6);
    const auto [values, outside] = session.run(draws, noise, numbers = Ints{1, 1});
    CHECK(values == Tensor<double, dynamic>{outside, outside});
}

TEST_CASE("a loop is one node, whichever callable built it, and a scope renames its variables") {
    constexpr auto total = weft::scan([](auto sum, auto item) { return sum + item; }, 0_w, numbers);
    constexpr auto again = weft::scan([](auto x, auto y) { return x + y; }, 0_w, numbers);
    STATIC_REQUIRE(std::same_as<decltype(total), decltype(again)>);

    constexpr auto layer = [](auto sequence) {
        const auto step = [](auto state, auto item) {
            return weft::dense<"cell", 2>()(state + item);
        };
        return weft::get<1>(weft::scan(step, weft::constant<float>(0_w, 0_w), sequence));
    };
    constexpr auto stack = weft::repeat<2>(layer)(weft::placeholder<"in", float, dynamic, 2>());
    STATIC_REQUIRE(weft::trainable_variables<"1/cell/">(stack).size() == 2);
    STATIC_REQUIRE(weft::trainable_variables(stack).size() == 4);
}

}  // namespace flow_test
