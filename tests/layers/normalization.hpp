#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <weft/flow/cond.hpp>
#include <weft/nn/normalization.hpp>

#include "layers/support.hpp"
#include "support/same_node.hpp"

namespace layers_test::normalization {

inline constexpr auto input = placeholder<"x", double, 2, 3, 5>();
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

// The gradient of this sum does not use the layer's result, and still counts as computing it.
inline constexpr auto slope = weft::gradient(batch_norm(input, weft::training), input);
static_assert(weft::variable_named<"batch/moving_mean">(slope).id == weft::get<0>(averages).id);

/// Each has a value and gradients for the input, gamma and beta.
inline constexpr auto everything =
    weft::join(weft::join(with_gradients(by_rows, targets_of(by_rows)),
                          with_gradients(inferred, targets_of(inferred))),
               weft::join(with_gradients(trained, targets_of(trained)), averages));
enum Result : std::uint8_t {
    of_layer_norm = 0,
    of_inference = 4,
    of_training = 8,
    of_averages = 12
};

struct Fixture {
    tested::Session<by_rows, inferred> session;
    std::vector<Section> sections = reference::load("normalization");

    Arrays run(const Point& point) { return arrays_of(session.run(everything, input = point)); }
    void restart() { assign_from(sections[0], session, all_variables); }
};

TEST_CASE_METHOD(Fixture, "normalisation follows Keras, with a layer that is applied twice") {
    REQUIRE(sections.size() > 1);
    restart();
    for (std::size_t i = 1; i < sections.size(); ++i) {
        Section& section = sections[i];
        const Arrays results = run(section.take("x").elements);
        const std::span all(results);
        check_keras(section, "layer_norm", names_of(targets_of(by_rows)),
                    all.subspan(of_layer_norm));
        check_keras(section, "inference", names_of(targets_of(inferred)),
                    all.subspan(of_inference));
        check_keras(section, "training", names_of(targets_of(trained)), all.subspan(of_training));
        reference::check_close(all[of_averages], section.take("batch/moving_mean"), 1e-10);
        reference::check_close(all[of_averages + 1], section.take("batch/moving_variance"), 1e-10);
        section.check_all_taken();
    }
}

TEST_CASE_METHOD(Fixture, "normalisation passes finite differences") {
    const Point point = sections.back().take("x").elements;
    for (const Result result : {of_layer_norm, of_inference, of_training}) {
        check_differences(point, result, [&](const Point& at) {
            restart();
            return run(at);
        });
    }
}

TEST_CASE_METHOD(Fixture, "normalisation is not spoiled by a large mean") {
    const Point point = sections.back().take("x").elements;
    Point shifted = point;
    for (double& element : shifted) element += 1e8;
    reference::check_close(run(shifted)[of_layer_norm], run(point)[of_layer_norm], 1e-6);
}

TEST_CASE("neither an untaken branch nor an empty batch changes the averages") {
    static constexpr auto column = placeholder<"column", float, dynamic, 1>();
    static constexpr auto learns = placeholder<"learns", bool>();
    static constexpr auto layer = weft::batch_norm<"layer">(0_w, 0_w);
    static constexpr auto result = weft::cond(learns, layer(column, weft::training), layer(column));

    tested::Session<result> session;
    const auto run = [&](const std::vector<float>& values, bool is_training) {
        return session.run(result, column = values, learns = is_training);
    };
    reference::check_elements(run({1, 5}, true), {-1, 1});
    reference::check_elements(run({3, 9}, false), {0, 3});
    reference::check_elements(run({}, true), {});
    reference::check_elements(run({3, 9}, false), {0, 3});
}

inline constexpr auto rows = placeholder<"rows", float, dynamic, 2>();
inline constexpr auto normalized = weft::batch_norm<"norm">(0.5_w)(rows, weft::training);

TEST_CASE("an empty batch gives batch_norm gradients of zero") {
    constexpr auto loss = weft::mean(weft::square(normalized - 1_w));
    tested::Session<loss> session;
    const auto [d_gamma, d_beta] = session.run(
        weft::gradients(loss, weft::trainable_variables(loss)), rows = std::vector<float>{});
    reference::check_elements(d_gamma, {0, 0});
    reference::check_elements(d_beta, {0, 0});
}

TEST_CASE("batch_norm takes a channel whose squares overflow, and one that is constant") {
    tested::Session<normalized> session;
    for (int step = 0; step < 2; ++step) {
        reference::check_elements(
            session.run(normalized, rows = {3e30F, 98765.4F, -1e30F, 98765.4F, 3e30F, 98765.4F,
                                            -1e30F, 98765.4F}),
            {1, 0, -1, 0, 1, 0, -1, 0});
    }
    reference::check_elements(session[weft::variable_named<"norm/moving_mean">(normalized)].read(),
                              {0.75e30, 0.75 * 98765.4});
    reference::check_elements(
        session[weft::variable_named<"norm/moving_variance">(normalized)].read(),
        {0.75 * std::numeric_limits<float>::max(), 0.25});
}

}  // namespace layers_test::normalization
