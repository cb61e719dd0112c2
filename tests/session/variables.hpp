#pragma once

#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"

namespace variables_test {

using namespace weft::literals;
using weft::Tensor;

constexpr auto counter = weft::variable<"counter", std::int64_t>(5_w);
constexpr auto vector = weft::variable<"vector", float, 3>(weft::constant<float>(1_w, 2_w, 3_w));
constexpr auto blank = weft::variable<"blank", int>();
using Session = tested::Session<counter, vector, blank>;

TEST_CASE("session[v] reads and writes plain values") {
    Session session;
    CHECK(session[counter].assign_add(2) == 7);
    CHECK(session[counter].assign_sub(1) == 6);
    CHECK(session[counter].read() == 6);

    session[vector].assign_add(std::vector<float>{10, 20, 30});
    CHECK(session[vector].read() == Tensor<float, 3>{11, 22, 33});
    CHECK_THROWS_MATCHES(session[vector].assign_add(std::vector<float>{1}),
                         weft::InvalidArgumentError,
                         MessageContains("'vector' has shape [3], but its feed has 1 elements"));
    CHECK(session[vector].read() == Tensor<float, 3>{11, 22, 33});
}

TEST_CASE("each Session has its own variables, which move with it") {
    Session first;
    Session second;
    first[counter].assign_add(1);
    CHECK(second[counter].read() == 5);
    second = std::move(first);
    CHECK(second[counter].read() == 6);
}

TEST_CASE("a variable without an initial value must be assigned first") {
    Session session;
    CHECK_THROWS_MATCHES(session[blank].read(), weft::FailedPreconditionError,
                         MessageContains("'blank'"));
    CHECK_THROWS_AS(session.run(counter.assign_add(1_w), blank.assign_add(1_w)),
                    weft::FailedPreconditionError);
    CHECK(session[counter].read() == 5);
    CHECK(session.run(blank.assign(4_w), blank) == std::tuple{4, 4});
    CHECK(session[blank].read() == 4);

    session[counter].assign_add(1);
    session.initialize();
    CHECK(session[counter].read() == 5);
    CHECK_THROWS_AS(session[blank].read(), weft::FailedPreconditionError);
}

TEST_CASE("an initial value may be computed from other variables") {
    constexpr auto source = weft::variable<"source", float, 2, 2>(weft::glorot_uniform);
    constexpr auto twice = weft::variable<"twice", float, 2, 2>(source * 2_w);
    constexpr auto total = weft::variable<"total", float, 2>(weft::sum(twice - source * 2_w) + 1_w);
    tested::Session<total> session{{.seed = 3}};
    const auto state = session.run(source, twice, total);
    CHECK(std::get<0>(state)(0, 0) != 0);
    CHECK(std::get<1>(state)(1, 0) == 2 * std::get<0>(state)(1, 0));
    CHECK(std::get<2>(state) == Tensor<float, 2>{1, 1});

    session.run(source.assign(0_w));
    session.initialize();
    CHECK(session.run(source, twice, total) == state);
}

TEST_CASE("feeding a variable replaces its reads and stores nothing") {
    Session session;
    CHECK(session.run(counter + 1_w, counter.assign_add(counter), counter = 100) ==
          std::tuple{101, 105});
    CHECK(session.run(blank * 2_w, blank = 4) == 8);
    CHECK_THROWS_AS(session[blank].read(), weft::FailedPreconditionError);
}

TEST_CASE("a draw depends on the seed, the name and the number of the call") {
    constexpr auto noise = weft::random_normal<"noise", float, 5>();
    constexpr auto other = weft::random_normal<"other", float, 5>();
    const int seed = 7;
    tested::Session<> session{{.threads = 1, .seed = seed}};
    const auto [first, again, beside] = session.run(noise, noise * 1_w, other);
    const auto second = session.run(noise);
    CHECK((first == again && first != beside && first != second));

    tested::Session<> replay{{.seed = seed}};
    CHECK(replay.run(noise) == first);
    CHECK(replay.run(noise) == second);
    CHECK(tested::Session<>{{.seed = seed + 1}}.run(noise) != first);
}

TEST_CASE("a negative thread count is refused") {
    CHECK_THROWS_AS(tested::Session<>({.threads = -1}), weft::InvalidArgumentError);
}

TEST_CASE("kernels flush denormals, and leave the caller's arithmetic alone") {
    constexpr auto x = weft::placeholder<"x", float>();
    volatile float tiny = std::numeric_limits<float>::denorm_min();
    const float fed = tiny;
    CHECK(tested::eval(x, x > 0_w, x * 2_w, x = fed) == std::tuple{fed, false, 0.0f});
    CHECK(tiny * 2 > 0);
}

}  // namespace variables_test
