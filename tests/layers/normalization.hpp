#pragma once

#include <cstddef>
#include <tuple>
#include <vector>

#include <weft/flow/cond.hpp>
#include <weft/nn/normalization.hpp>
#include <weft/plan/plan.hpp>

#include "layers/support.hpp"
#include "support/same_node.hpp"

namespace layers_test::normalization {

inline constexpr auto input = placeholder<"x", double, dynamic, 3, 5>();
inline constexpr auto batch_norm = weft::batch_norm<"batch">();

inline constexpr auto by_rows = weft::layer_norm<"layer">()(input);
inline constexpr auto inferred = batch_norm(input);
inline constexpr auto trained =
    batch_norm(input, weft::training) + batch_norm(input * input, weft::training);

inline constexpr auto averages =
    weft::list(weft::variable_named<"batch/moving_mean">(inferred),
               weft::variable_named<"batch/moving_variance">(inferred));
inline constexpr auto all_variables =
    weft::join(weft::trainable_variables(by_rows, inferred), averages);

constexpr auto targets_of(auto node) {
    return weft::join(weft::list(input), weft::trainable_variables(node));
}

static_assert(weft::trainable_variables(trained, inferred).size() == 2);
static_assert(same_node(batch_norm(input, weft::streaming), inferred));
static_assert(weft::trainable_variables(weft::layer_norm<"plain">(1e-5_w, weft::ones,
                                                                  weft::no_bias)(input))
                  .size() == 1);
static_assert(!weft::plan_of(inferred).writes(weft::get<0>(averages)));

// This gradient does not need the layer's result, and still counts as computing it.
static_assert(weft::plan_of(weft::gradient(trained, input)).writes(weft::get<0>(averages)));

struct Fixture {
    weft::Session<by_rows, inferred> session;

    /// The results of `with_gradients`, and last the second derivative for the input.
    Arrays layer_norm(const Point& point) {
        constexpr auto first = with_gradients(by_rows, targets_of(by_rows));
        constexpr auto second = with_gradients(weft::get<1>(first), weft::list(input));
        return arrays_of(session.run(weft::join(first, second), input = point));
    }

    Arrays infer(const Point& point) {
        return arrays_of(
            session.run(with_gradients(inferred, targets_of(inferred)), input = point));
    }

    Arrays train(const Point& point) {
        return arrays_of(session.run(with_gradients(trained, targets_of(trained)), input = point));
    }

    [[nodiscard]] Arrays read_averages() {
        return arrays_of(std::tuple(session[weft::get<0>(averages)].read(),
                                    session[weft::get<1>(averages)].read()));
    }
};

TEST_CASE_METHOD(Fixture, "normalisation follows Keras, with a layer that is applied twice") {
    auto sections = reference::load("normalization");
    REQUIRE(sections.size() > 1);
    assign_from(sections[0], session, all_variables);
    for (std::size_t i = 1; i < sections.size(); ++i) {
        Section& section = sections[i];
        const Point point = section.take("x").elements;
        check_keras(section, "layer_norm", names_of(targets_of(by_rows)), layer_norm(point));
        check_keras(section, "inference", names_of(targets_of(inferred)), infer(point));
        check_keras(section, "training", names_of(targets_of(trained)), train(point));
        reference::check_close(read_averages()[0], section.take("batch/moving_mean"), 1e-10);
        reference::check_close(read_averages()[1], section.take("batch/moving_variance"), 1e-10);
        section.check_all_taken();
    }
}

TEST_CASE_METHOD(Fixture, "normalisation passes finite differences") {
    auto sections = reference::load("normalization");
    assign_from(sections[0], session, all_variables);
    const Point point = sections.back().take("x").elements;
    check_differences(point, 0, [&](const Point& at) { return layer_norm(at); });
    check_differences(point, 4, [&](const Point& at) { return layer_norm(at); });
    check_differences(point, 0, [&](const Point& at) { return infer(at); });
    check_differences(point, 0, [&](const Point& at) { return train(at); });
}

TEST_CASE_METHOD(Fixture, "normalisation is not spoiled by a large mean") {
    const Point point = reference::load("normalization").back().take("x").elements;
    Point shifted = point;
    for (double& element : shifted) element += 1e8;
    reference::check_close(layer_norm(shifted)[0], layer_norm(point)[0], 1e-6);
}

TEST_CASE_METHOD(Fixture, "an empty batch leaves the averages as they start") {
    CHECK(train({})[0].elements.empty());
    CHECK(read_averages()[0].elements == Point(5, 0));
    CHECK(read_averages()[1].elements == Point(5, 1));
}

TEST_CASE("a branch chooses between training and inference at run time") {
    static constexpr auto column = placeholder<"column", float, 2, 1>();
    static constexpr auto learns = placeholder<"learns", bool>();
    static constexpr auto layer = weft::batch_norm<"layer">(0_w, 0_w);
    static constexpr auto result = weft::cond(learns, layer(column, weft::training), layer(column));

    weft::Session<result> session;
    const auto run = [&](std::vector<float> values, bool is_training) {
        return session.run(result, column = values, learns = is_training);
    };
    reference::check_elements(run({1, 5}, true), {-1, 1});
    reference::check_elements(run({3, 9}, false), {0, 3});
    reference::check_elements(run({3, 9}, false), {0, 3});
}

}  // namespace layers_test::normalization
