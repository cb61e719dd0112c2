#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "frozen/support.hpp"

namespace frozen_tests::state {

TEST_CASE("What the fetches write is a frozen model's state") {
    Table session;
    session[entries].assign({1.F, 2.F, 3.F, 4.F});
    Counter model = weft::freeze(session, running);
    CHECK(model(index = 1) == 102);
    CHECK(model(index = 3) == 106);

    SECTION("reset restores it") {
        model.reset();
        CHECK(model(index = 0) == 101);
    }
    SECTION("a failed call leaves it alone") {
        CHECK(allocations_in([&] { model(index = 4); }) == 0);
        CHECK(model.status().message() == "weft: gather: index 4 is outside [0, 4)");
        CHECK(is_nan(model(index = std::int64_t{1} << 32)));
        CHECK(model.status().code == Code::number_does_not_fit);
        CHECK(model(index = 0) == 107);
        CHECK(model.status().ok());
    }
    SECTION("a copy goes its own way") {
        Counter copy;
        copy = model;
        CHECK(copy(index = 3) == 110);
        CHECK(model(index = 0) == 107);
    }
    SECTION("a move takes it along, and leaves a model without weights") {
        Counter moved = std::move(model);
        CHECK(moved(index = 0) == 107);
        // NOLINTNEXTLINE(bugprone-use-after-move): its state is specified.
        CHECK(is_nan(model(index = 0)));
        CHECK(model.status().code == Code::no_weights);
    }
}

constexpr auto ticks = weft::variable<"ticks", int>(0_w);
constexpr auto gain = weft::variable<"gain", float>(1_w, weft::unsaved);
constexpr auto scaled =
    weft::after(ticks.assign_add(1_w), gain* weft::cast<float>(ticks) + total.assign_add(1_w));

TEST_CASE("Freezing takes the Session's values, but for a stream's state") {
    weft::Session<scaled> session;
    session[ticks].assign(4);
    session[gain].assign(10.F);
    session[total].assign(-1.F);
    session.close();
    auto model = weft::freeze(session, scaled);
    CHECK(model() == 151);
    CHECK(model() == 162);
    model.reset();
    CHECK(model() == 151);
}

constexpr auto unset = weft::variable<"unset", float>();

TEST_CASE("A variable without a value cannot be frozen") {
    const weft::Session<unset> session;
    CHECK_THROWS_MATCHES(weft::freeze(session, unset), weft::FailedPreconditionError,
                         MessageContains("'unset'"));
}

constexpr auto samples = weft::placeholder<"samples", float, weft::dim<"time">>();
constexpr auto partial_sums = weft::get<1>(weft::scan(
    [](auto sum, auto sample) { return weft::list(sum + sample, sum + sample); }, total, samples));
constexpr auto integrated =
    weft::after(weft::cond(weft::extent<0>(samples) > 0_w, total.assign_add(weft::sum(samples))),
                weft::scalar<0.F>) +
    partial_sums;

TEST_CASE("Branches and loops run in a frozen model") {
    weft::Frozen<4, integrated> blocks;
    CHECK(is_close(blocks(samples = {1.F, 2.F}), std::array{101.F, 103.F}, 0));
    CHECK(is_close(blocks(samples = {3.F, 4.F}), std::array{106.F, 110.F}, 0));
}

}  // namespace frozen_tests::state
