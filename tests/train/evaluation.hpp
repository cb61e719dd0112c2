// Validation and `evaluate` infer, and change no variable.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"

namespace evaluation_test {

using namespace weft::literals;
using Batches = std::vector<std::vector<double>>;

constexpr auto x = weft::placeholder<"x", double, weft::dynamic, 1>();
constexpr auto model = weft::scope<"net">(
    weft::sequential(weft::batch_norm<"norm">(0.5_w, 1_w), weft::dropout(0.5_w)));
constexpr auto loss = weft::mean(weft::square(model(x, weft::training)));
constexpr auto train = weft::sgd(0.1_w).minimize(loss);
constexpr auto moving_mean = weft::variable_named<"net/norm/moving_mean">(loss);
constexpr auto moving_variance = weft::variable_named<"net/norm/moving_variance">(loss);

TEST_CASE("validation leaves training as it is without, random streams included") {
    constexpr auto metrics = weft::metrics<"loss">(loss);
    const Batches data(3, {-1, 0, 1, 4});
    weft::Session<train> plain{{.seed = 1}};
    weft::Session<train> validated{{.seed = 1}};
    weft::fit(plain, train, x, metrics, data, {.epochs = 2, .quiet = true});
    weft::fit(validated, train, x, metrics, data, Batches(2, {99, 101}),
              {.epochs = 2, .quiet = true});
    CHECK(weft::save_to_memory(validated) == weft::save_to_memory(plain));
}

TEST_CASE("evaluate infers from a training graph, in gradients, branches and loops too") {
    constexpr auto slope = weft::sum(weft::gradient(loss, x));
    constexpr auto branch = weft::cond(weft::sum(x) > 0_w, loss, 0_w);
    constexpr auto step = [](auto total, auto row) {
        return total + weft::sum(model(weft::reshape<1, 1>(row), weft::training));
    };
    constexpr auto looped = weft::get<0>(weft::scan(step, weft::cast<double>(0_w), x));

    weft::Session<train> session;
    session[moving_mean].assign({1.0});
    session[moving_variance].assign({3.0});
    const std::vector<std::byte> before = weft::save_to_memory(session);

    // The model is (x - 1) / 2, which gives 1, 2 and 6.
    const Batches data(2, {3, 5, 13});
    const weft::Scores scores =
        weft::evaluate(session, x, weft::metrics<"loss", "slope">(loss, slope), data);
    CHECK(scores["loss"] == Approx(41.0 / 3));
    CHECK(scores["slope"] == Approx(3));
    CHECK(weft::evaluate(session, x, weft::metrics<"m">(branch), data)["m"] == Approx(41.0 / 3));
    CHECK(weft::evaluate(session, x, weft::metrics<"m">(looped), data)["m"] == Approx(9));
    CHECK(weft::save_to_memory(session) == before);
}

constexpr auto calls = weft::variable<"calls", int>(10_w);
constexpr auto section = weft::critical_section<"section">();

TEST_CASE("what a metric writes goes from batch to batch, and never reaches the Session") {
    weft::Session<calls, section> session;
    const Batches data(3, {0});
    constexpr auto counted = calls.assign_add(1_w);
    CHECK(weft::evaluate(session, x, weft::metrics<"m">(counted), data)["m"] == 12);
    CHECK(session[calls].read() == 10);
    CHECK(weft::evaluate(session, x, weft::metrics<"m">(section.execute(counted)), data)["m"] ==
          12);
    CHECK(session[calls].read() == 10);
}

constexpr auto block = weft::placeholder<"block", double, 1, 2, 1>();
constexpr auto delayed = weft::conv1d<"sum", 1, 2>(weft::causal_padding, weft::ones, weft::no_bias)(
    block, weft::streaming);

TEST_CASE("evaluate streams on a copy of the state") {
    constexpr auto state = weft::variable_named<"sum/state">(delayed);
    weft::Session<delayed> session;
    session[state].assign({100.0});
    // Each output is the sum of an input and the one before: 101, 3, 6 and 12.
    CHECK(weft::evaluate(session, block, weft::metrics<"m">(weft::sum(delayed)),
                         Batches{{1, 2}, {4, 8}})["m"] == 61);
    CHECK(session[state].read()[0] == 100);
}

}  // namespace evaluation_test
