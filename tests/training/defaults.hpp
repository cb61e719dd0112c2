// Each optimizer's defaults, against figures observed in Keras with a float64 weight.
#pragma once

#include <limits>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace training_test::defaults {

using namespace weft::literals;

inline constexpr auto gradient = weft::placeholder<"gradient", double>();

/// Takes a step from `Start`, and yields the new weight.
template <weft::Name Label, int Start = 1>
constexpr auto stepped(auto optimizer) {
    const auto weight = weft::variable<Label, double>(weft::scalar<Start>);
    return weft::after(optimizer.apply_gradients(gradient, weight), weight);
}

TEST_CASE("optimizers have Keras's defaults") {
    static constexpr auto weights = weft::stack<0>(
        stepped<"a">(weft::sgd()), stepped<"b">(weft::sgd(0.1_w, 0.9_w)),
        stepped<"c">(weft::sgd(0.1_w, 0.9_w, weft::nesterov)), stepped<"d">(weft::rmsprop()),
        stepped<"e">(weft::adagrad()), stepped<"f">(weft::adam()), stepped<"g">(weft::adamw()));
    tested::Session<weights> session;
    const auto check_step = [&](double slope, std::vector<double> expected) {
        // Keras holds its rate as a float, and the figures have nine digits.
        reference::check_close(reference::array_of(session.run(weights, gradient = slope)),
                               {{7}, std::move(expected)}, 1e-8);
    };
    check_step(0.5, {0.995, 0.95, 0.905, 0.996837729, 0.999154846, 0.999000013, 0.998996013});
    check_step(-0.25, {0.9975, 0.93, 0.912, 0.998312146, 0.999544095, 0.998733679, 0.998725683});
    check_step(1e-4,
               {0.997499, 0.91199, 0.895781, 0.998311524, 0.99954394, 0.998527688, 0.998515697});

    // As in Keras, nothing stops a NaN.
    constexpr double nan = reference::quiet_nan<double>();
    check_step(nan, std::vector<double>(7, nan));
    check_step(0.5, std::vector<double>(7, nan));
}

TEST_CASE("epsilon sits where Keras has it") {
    static constexpr auto rmsprop = stepped<"a", 0>(weft::rmsprop());
    static constexpr auto adagrad = stepped<"b", 0>(weft::adagrad(1e-3_w, 0_w));
    static constexpr auto adam = stepped<"c", 0>(weft::adam());
    tested::Session<rmsprop, adagrad, adam> session;
    const auto [a, b, c] = session.run(rmsprop, adagrad, adam, gradient = 1e-6);
    // Keras holds the rate as a float, and raises Adam's betas to their powers as floats too.
    CHECK_THAT(a, WithinRel(-3.16227623e-6, 1e-7));
    CHECK_THAT(b, WithinRel(-3.162262e-6, 1e-7));
    CHECK_THAT(c, WithinRel(-2.40251481e-4, 1e-5));
}

}  // namespace training_test::defaults
