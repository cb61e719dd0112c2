// Accumulating gradients, holding layers fixed, and lists of variables.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/same_node.hpp"
#include "support/tested.hpp"

namespace training_test::fine_tuning {

using namespace weft::literals;

inline constexpr auto x = weft::placeholder<"x", double, weft::dynamic, 1>();
inline constexpr auto w = weft::variable<"w", double>(1_w);
inline constexpr auto step = weft::variable<"step", std::int64_t>(0_w);

TEST_CASE("an optimizer that accumulates steps as on the joined batches") {
    static constexpr auto loss = weft::mean(weft::square(w * x - 1_w));
    static constexpr auto adam = weft::adam(0.1_w, 0.5_w, 0.5_w, 1_w).clip_value(9_w);
    static constexpr auto in_parts = adam.accumulate(2_w).minimize(loss, step);
    static constexpr auto at_once = adam.minimize(loss, step);
    tested::Session<in_parts> parts;
    tested::Session<at_once> whole;
    for (const double first : {2.0, 3.0, -1.0}) {
        parts.run(in_parts, x = std::array{first});
        CHECK(parts[w].read() == Approx(whole[w].read()).epsilon(1e-14));
        parts.run(in_parts, x = std::array{0.5});
        whole.run(at_once, x = std::array{first, 0.5});
        CHECK(parts[w].read() == Approx(whole[w].read()).epsilon(1e-14));
    }
    CHECK(parts[w].read() != 1);
    CHECK(parts[step].read() == 3);
}

TEST_CASE("a batch norm's statistics move in every run that an optimizer accumulates") {
    static constexpr auto normed = weft::batch_norm<"norm">(0.5_w)(x, weft::training);
    static constexpr auto train = weft::sgd(1_w).accumulate(2_w).minimize(weft::mean(normed));
    tested::Session<train> session;
    const auto state = [&] {
        const auto [mean, beta] = session.run(weft::variable_named<"norm/moving_mean">(normed),
                                              weft::variable_named<"norm/beta">(normed));
        return std::tuple(mean[0], beta[0]);
    };
    session.run(train, x = std::array{3.0, 5.0});
    CHECK(state() == std::tuple(2.0, 0.0));
    session.run(train, x = std::array{7.0, 9.0});
    CHECK(state() == std::tuple(5.0, -1.0));
}

inline constexpr auto block = weft::sequential(
    weft::dense<"dense", 1>(), weft::batch_norm<"norm">(), weft::dropout<"dropout">(0.5_w));

TEST_CASE("a non_trainable layer infers, keeps its variables, and passes gradients on") {
    static constexpr auto held = weft::non_trainable(block)(w * x, weft::training);
    static constexpr auto inferred = block(w * x);
    static_assert(same_node(weft::get<0>(weft::trainable_variables(held)), w));
    static_assert(weft::trainable_variables(held).size() == 1);
    static_assert(weft::trainable_variables(held, inferred).size() == 5);

    static constexpr auto own = weft::list(weft::variable_named<"dense/kernel">(held),
                                           weft::variable_named<"norm/moving_mean">(held));
    static constexpr auto train =
        weft::sgd(1_w).minimize(weft::sum(held), weft::trainable_variables(inferred));
    tested::Session<train, inferred> session;
    const std::array batch{1.0, 2.0, 4.0};
    const auto [before, expected, slope] =
        session.run(own, inferred, weft::gradient(inferred, w), x = batch);
    CHECK(std::get<0>(session.run(held, train, x = batch)) == expected);
    CHECK(session.run(own) == before);
    reference::check_elements(session[w].read(), {1 - slope});
}

TEST_CASE("map_each and variable_like keep an average of each variable") {
    static constexpr auto all = weft::list(w, weft::variable<"v", double, 2>(4_w));
    static constexpr auto averages = weft::map_each(
        [](auto v) { return weft::variable_like<"average">(v, 0_w, weft::untrainable); }, all);
    static_assert(weft::get<1>(averages).name.view() == "average/v");
    static constexpr auto update = weft::map_each(
        [](auto average, auto v) { return average.assign((average + v) / 2_w); }, averages, all);
    tested::Session<update> session;
    CHECK(session.run(update) == std::tuple(0.5, weft::Tensor<double, 2>{2, 2}));
}

}  // namespace training_test::fine_tuning
