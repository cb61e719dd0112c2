// Optimizers and schedules, step by step against Keras.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace training_test::keras {

using namespace weft::literals;
using weft::placeholder;

// Each variable starts from a placeholder's value, and is named as in the reference.
inline constexpr auto start_w = placeholder<"start/w", float, 37>();
inline constexpr auto start_b = placeholder<"start/b", float, 3>();
inline constexpr auto gradient_w = placeholder<"gradient/w", float, 37>();
inline constexpr auto gradient_b = placeholder<"gradient/b", float, 3>();
inline constexpr auto fed_rate = placeholder<"rate", double>();
inline constexpr auto step = weft::variable<"step", std::int64_t>(0_w);

template <weft::Name Label>
inline constexpr auto w = weft::variable<Label + "/w", float, 37>(0_w);
template <weft::Name Label>
inline constexpr auto b = weft::variable<Label + "/b", float, 3>(0_w);

template <weft::Name Label>
constexpr auto move_one(auto optimizer, auto... counter) {
    return optimizer.apply_gradients(gradient_w, w<Label>, counter...);
}

template <weft::Name Label>
constexpr auto move_two(auto optimizer) {
    return optimizer.apply_gradients(weft::list(gradient_w, gradient_b),
                                     weft::list(w<Label>, b<Label>));
}

inline constexpr auto move_all = weft::group(
    move_one<"sgd">(weft::sgd(0.1_w)), move_one<"momentum">(weft::sgd(0.1_w, 0.8_w)),
    move_one<"nesterov">(weft::sgd(0.1_w, 0.8_w, weft::nesterov)),
    move_one<"rmsprop">(weft::rmsprop(0.1_w, 0.8_w, 0_w, 0.01_w)),
    move_one<"rmsprop_centered">(weft::rmsprop(0.1_w, 0.8_w, 0_w, 0.01_w, weft::centered)),
    move_one<"rmsprop_momentum">(weft::rmsprop(0.1_w, 0.8_w, 0.7_w, 0.01_w)),
    move_one<"adagrad">(weft::adagrad(0.1_w, 0.3_w, 0.01_w)),
    move_one<"adam">(weft::adam(0.1_w, 0.8_w, 0.95_w, 0.01_w)),
    move_one<"adamw">(weft::adamw(0.1_w, 0.2_w, 0.8_w, 0.95_w, 0.01_w)),
    move_one<"fed">(weft::sgd(fed_rate, weft::scalar<0.5>)),
    move_one<"scheduled">(weft::sgd(weft::exponential_decay(0.1_w, step, 2_w, 0.5_w)), step),
    move_two<"clip_value">(weft::sgd(0.1_w).clip_value(0.5_w)),
    move_two<"clip_norm">(weft::sgd(0.1_w).clip_norm(2_w)),
    move_two<"clip_global_norm">(weft::sgd(0.1_w).clip_global_norm(2_w)));

template <class V>
constexpr auto restart(V variable) {
    if constexpr (V::name.view().ends_with("/w")) {
        return variable.assign(start_w);
    } else {
        return variable.assign(start_b);
    }
}

template <class... V>
void check_variables(reference::Section& section, weft::List<V...>, const auto& values) {
    std::apply(
        [&](const auto&... value) { (section.check(std::string(V::name.view()), value), ...); },
        values);
    section.check_all_taken();
}

TEST_CASE("optimizers take Keras's steps") {
    constexpr auto weights = weft::trainable_variables(move_all);
    constexpr auto start = []<class... V>(weft::List<V...>) {
        return weft::group(restart(V{})...);
    }(weights);

    auto sections = reference::load("optimizers");
    REQUIRE(sections.size() > 1);
    tested::Session<move_all> session;
    session.run(start, start_w = sections[0].take("w").as<float>(),
                start_b = sections[0].take("b").as<float>());
    for (std::size_t i = 1; i < sections.size(); ++i) {
        reference::Section& section = sections[i];
        const auto [done, values] =
            session.run(move_all, weights, gradient_w = section.take("gradient/w").as<float>(),
                        gradient_b = section.take("gradient/b").as<float>(),
                        fed_rate = section.take("rate").elements.at(0));
        check_variables(section, weights, values);
    }
}

TEST_CASE("schedules give Keras's rates") {
    constexpr auto now = placeholder<"now", std::int64_t>();
    for (reference::Section& section : reference::load("schedules")) {
        const auto rates = tested::eval(
            weft::exponential_decay(0.9_w, now, 4_w, 0.7_w),
            weft::exponential_decay(0.9_w, now, 4_w, 0.7_w, weft::staircase),
            weft::inverse_time_decay(0.9_w, now, 4_w, 0.7_w),
            weft::inverse_time_decay(0.9_w, now, 4_w, 0.7_w, weft::staircase),
            weft::cosine_decay(0.9_w, now, 10_w), weft::cosine_decay(0.9_w, now, 10_w, 0.2_w),
            weft::polynomial_decay(0.9_w, now, 10_w),
            weft::polynomial_decay(0.9_w, now, 10_w, 0.1_w, 2.5_w),
            weft::linear_warmup(0.9_w, now, 5_w),
            weft::piecewise_constant(now, 0.9_w, 3_w, 0.5_w, 8_w, 0.1_w),
            now = section.take("step").as<std::int64_t>());
        section.check("exponential", std::get<0>(rates));
        section.check("exponential_staircase", std::get<1>(rates));
        section.check("inverse_time", std::get<2>(rates));
        section.check("inverse_time_staircase", std::get<3>(rates));
        section.check("cosine", std::get<4>(rates));
        section.check("cosine_with_floor", std::get<5>(rates));
        section.check("linear", std::get<6>(rates));
        section.check("polynomial", std::get<7>(rates));
        section.check("warmup", std::get<8>(rates));
        section.check("piecewise", std::get<9>(rates));
        section.check_all_taken();
    }
}

TEST_CASE("a dense network follows Keras through Adam's steps") {
    static constexpr auto x = placeholder<"x", float, weft::dynamic, 7>();
    static constexpr auto y = placeholder<"y", int, weft::dynamic>();
    static constexpr auto model =
        weft::sequential(weft::dense<"hidden", 11>(weft::relu), weft::dense<"out", 3>());
    static constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(model(x), y));
    static constexpr auto train = weft::adam(0.01_w).minimize(loss);
    static constexpr auto weights = weft::trainable_variables(loss);

    auto sections = reference::load("network");
    REQUIRE(sections.size() > 1);
    tested::Session<train> session;
    [&]<class... V>(weft::List<V...>) {
        (session[V{}].assign(sections[0].take(std::string(V::name.view())).template as<float>()),
         ...);
    }(weights);
    for (std::size_t i = 1; i < sections.size(); ++i) {
        reference::Section& section = sections[i];
        const auto [done, before, values] =
            session.run(train, loss, weights, x = section.take("x").as<float>(),
                        y = section.take("y").as<int>());
        section.check("loss", before);
        check_variables(section, weights, values);
    }
}

}  // namespace training_test::keras
