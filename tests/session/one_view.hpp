#pragma once

// What one call guarantees about its reads and writes.

#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"

namespace one_view_test {

using namespace weft::literals;
using std::tuple;
using weft::after;

constexpr auto a = weft::variable<"a", int>(1_w);
constexpr auto b = weft::variable<"b", int>(2_w);
constexpr auto n = weft::placeholder<"n", int>();
constexpr auto increment = a.assign_add(1_w);
using Session = tested::Session<a, b>;

TEST_CASE("operands see the variables from before the call") {
    Session session;
    CHECK(session.run(a.assign(b), b.assign(a)) == tuple{2, 1});
    CHECK(session.run(a, b) == tuple{2, 1});
    CHECK(session.run(increment, a * 10_w) == tuple{3, 20});
}

TEST_CASE("a variable fetched by itself shows what the call left") {
    Session session;
    CHECK(session.run(increment, a) == tuple{2, 2});
    CHECK(session.run(a, increment) == tuple{3, 3});
}

TEST_CASE("additions apply in the order of the fetches") {
    Session session;
    CHECK(session.run(a.assign_add(10_w), a.assign_sub(a), increment, a) == tuple{11, 10, 11, 11});
    CHECK(session.run(increment, a.assign_add<"again">(1_w)) == tuple{12, 13});
}

TEST_CASE("an effect runs once however many nodes use it") {
    Session session;
    session.run(increment + increment, weft::group(increment), increment);
    CHECK(session.run(a, b) == tuple{2, 2});
}

TEST_CASE("after places reads and effects") {
    Session session;
    CHECK(session.run(a * 10_w, after(increment, a * 10_w)) == tuple{10, 20});

    // The assign sees the increment, and the last read sees both.
    constexpr auto doubled = after(increment, a.assign(a * 2_w));
    CHECK(session.run(after(doubled, a + 0_w)) == 6);

    // A write that is not upstream of `first` stays unseen.
    CHECK(session.run(increment, after(b.assign_add(1_w), a + b)) == tuple{7, 9});
}

TEST_CASE("a write inside an after and outside it runs once, in its place") {
    Session session;
    CHECK(session.run(after(increment, increment)) == 2);
    constexpr auto add_a = b.assign_add(a);
    CHECK(session.run(add_a, after(increment, add_a), b) == tuple{5, 5, 5});
}

TEST_CASE("a feed reaches inside an after") {
    Session session;
    constexpr auto inner = a * 10_w;
    CHECK(session.run(after(increment, inner + a), inner = 100) == 102);
}

constexpr auto w = weft::variable<"w", float>(3_w);

TEST_CASE("a loss is from before the update, or after it where placed") {
    constexpr auto loss = weft::square(w);
    constexpr auto train = weft::sgd(0.25_w).minimize(loss);
    constexpr auto later = after(train, loss);
    tested::Session<train> session;
    CHECK(session.run(train, loss, later, weft::gradient(later, w), weft::gradient(later, loss),
                      w) == tuple{weft::Done{}, 9.0f, 2.25f, 3.0f, 1.0f, 1.5f});
}

TEST_CASE("a failed step changes no variable") {
    Session session;
    const auto before = session.run(a, b);
    CHECK_THROWS_MATCHES(session.run(increment, b.assign(b / n), n = 0), weft::InvalidArgumentError,
                         MessageContains("division by zero"));
    CHECK(session.run(a, b) == before);

    // Even where the failure depends on a write.
    constexpr auto late = after(weft::group(increment, b.assign(7_w)), 10_w / (a - n));
    CHECK_THROWS_AS(session.run(late, n = 2), weft::InvalidArgumentError);
    CHECK(session.run(a, b) == before);
    CHECK(session.run(late, n = 0) == 5);
    CHECK(session.run(a, b) == tuple{2, 7});
}

TEST_CASE("a bad batch leaves the weights and the optimizer as they were") {
    constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 2>();
    constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
    constexpr auto step = weft::variable<"step", int>(0_w);
    constexpr auto loss =
        weft::mean(weft::sparse_softmax_cross_entropy(weft::dense<"d", 3>()(x), y));
    constexpr auto train = weft::adam(0.1_w).minimize(loss, step);
    const auto learn = [&](auto& session, const std::vector<float>& xs,
                           const std::vector<int>& ys) { session.run(train, x = xs, y = ys); };

    tested::Session<train> disturbed;
    tested::Session<train> calm;
    for (int round = 0; round < 2; ++round) {
        CHECK_THROWS_AS(learn(disturbed, {1, 2, 3, 4}, {0, 3}), weft::InvalidArgumentError);
        CHECK_THROWS_AS(learn(disturbed, {1, 2, 3, 4}, {0}), weft::InvalidArgumentError);
        CHECK_THROWS_AS(learn(disturbed, {1, 2, 3}, {0}), weft::InvalidArgumentError);
        learn(disturbed, {1, 2, 3, 4}, {0, 2});
        learn(calm, {1, 2, 3, 4}, {0, 2});
    }
    constexpr auto state = weft::join(weft::trainable_variables(loss), weft::list(step));
    CHECK(disturbed.run(state) == calm.run(state));
    CHECK(std::get<2>(disturbed.run(state)) == 2);
}

}  // namespace one_view_test
