// Values and gradients on given weights, against Keras and against central differences.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <weft/autodiff/gradient.hpp>
#include <weft/exec/eval.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/nn/recurrent.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/upstream.hpp"

namespace recurrent_keras_test {

using namespace weft::literals;
using reference::Array;

using Arrays = std::map<std::string, Array>;

inline constexpr int units = 9;
inline constexpr auto x = weft::placeholder<"x", double, weft::dynamic, weft::dim<"time">, 2>();
inline constexpr auto lengths = weft::placeholder<"lengths", int, weft::dynamic>();
inline constexpr auto h = weft::placeholder<"h", double, weft::dynamic, units>();
inline constexpr auto c = weft::placeholder<"c", double, weft::dynamic, units>();

template <int Gates>
inline constexpr auto kernel = weft::placeholder<"kernel", double, 2, Gates * units>();
template <int Gates>
inline constexpr auto recurrent = weft::placeholder<"recurrent", double, units, Gates * units>();
template <int... Sizes>
inline constexpr auto bias = weft::placeholder<"bias", double, Sizes...>();

template <class Node>
std::string name_of(Node) {
    return std::string(weft::detail::record_of<Node>.label);
}

/// A row for each example, with all that a layer gave.
template <class Sequence, class... State>
constexpr auto rows_of(weft::List<Sequence, State...>) {
    return weft::concat<1>(weft::reshape<weft::dynamic, -1>(Sequence{}), State{}...);
}

/// The value of `Y` as "", and its weighted gradient for each of `Reals` as "/name".
template <class Y, class... Reals>
Arrays evaluate(const Arrays& inputs) {
    const auto objective = Y{} * reference::upstream_weight(Y{});
    const auto [value, gradients] =
        weft::eval(Y{}, weft::gradients(objective, weft::list(Reals{}...)),
                   lengths = inputs.at("lengths").as<int>(),
                   (Reals{} = inputs.at(name_of(Reals{})).elements)...);
    return std::apply(
        [](const auto& y, const auto&... each) {
            return Arrays{{"", reference::array_of(y)},
                          {"/" + name_of(Reals{}), reference::array_of(each)}...};
        },
        std::tuple_cat(std::tie(value), gradients));
}

using Evaluate = Arrays (*)(const Arrays&);

template <class Y, class... Reals>
Evaluate evaluator(Y, Reals...) {
    return evaluate<Y, Reals...>;
}

inline Arrays take(reference::Section& section, const std::vector<std::string>& names) {
    Arrays inputs;
    for (const std::string& name : names) inputs[name] = section.take(name);
    return inputs;
}

inline double objective_at(Evaluate evaluate_at, const Arrays& inputs) {
    const std::vector<double> value = evaluate_at(inputs).at("").elements;
    double total = 0;
    for (std::size_t i = 0; i < value.size(); ++i)
        total += reference::upstream_weight_at(i) * value[i];
    return total;
}

/// Moves every seventh element of an input, which reaches every row and every gate.
inline void check_differences(Evaluate evaluate_at, Arrays inputs, const std::string& name,
                              const Array& gradient) {
    constexpr double step = 1e-5;
    Array estimated = gradient;
    std::vector<double>& elements = inputs.at(name).elements;
    for (std::size_t i = 0; i < elements.size(); i += 7) {
        const double middle = elements[i];
        elements[i] = middle + step;
        const double above = objective_at(evaluate_at, inputs);
        elements[i] = middle - step;
        estimated.elements[i] = (above - objective_at(evaluate_at, inputs)) / (2 * step);
        elements[i] = middle;
    }
    reference::check_close(gradient, estimated, 1e-7);
}

inline void check_case(reference::Section& section, const std::string& title, const Arrays& inputs,
                       Evaluate evaluate_at) {
    for (const auto& [name, result] : evaluate_at(inputs)) {
        INFO(title << name);
        reference::check_close(result, section.take(title + name), 1e-11);
        if (!name.empty()) check_differences(evaluate_at, inputs, name.substr(1), result);
    }
}

TEST_CASE("lstm matches Keras and finite differences") {
    auto section = reference::load("lstm").at(0);
    const Arrays inputs = take(section, {"x", "lengths", "h", "c", "kernel", "recurrent", "bias"});

    constexpr auto full = weft::lstm<"full">(kernel<4>, recurrent<4>, bias<4 * units>,
                                             weft::return_sequences, weft::return_state);
    check_case(section, "padded", inputs,
               evaluator(rows_of(full(x, lengths, h, c, weft::training)), x, h, c, kernel<4>,
                         recurrent<4>, bias<4 * units>));

    // Without the mode, the gradient makes its own tape.
    constexpr auto plain = weft::lstm<"plain">(kernel<4>, recurrent<4>, weft::no_bias);
    check_case(section, "plain", inputs, evaluator(plain(x), x, kernel<4>, recurrent<4>));
    section.check_all_taken();
}

TEST_CASE("gru matches Keras and finite differences, backwards too") {
    auto section = reference::load("gru").at(0);
    const Arrays inputs = take(section, {"x", "lengths", "h", "kernel", "recurrent", "bias"});
    constexpr auto layer =
        weft::gru<"gru">(kernel<3>, recurrent<3>, bias<2, 3 * units>, weft::return_sequences,
                         weft::return_state, weft::backwards);
    check_case(section, "backwards", inputs,
               evaluator(rows_of(layer(x, lengths, h, weft::training)), x, h, kernel<3>,
                         recurrent<3>, bias<2, 3 * units>));
    section.check_all_taken();
}

TEST_CASE("gru with reset_before matches Keras and finite differences") {
    auto section = reference::load("gru").at(1);
    const Arrays inputs = take(section, {"x", "lengths", "h", "kernel", "recurrent", "bias"});
    constexpr auto layer =
        weft::gru<"gru">(kernel<3>, recurrent<3>, bias<3 * units>, weft::reset_before);
    check_case(section, "last", inputs,
               evaluator(layer(x, weft::maximum(lengths, 1_w), h, weft::training), x, h, kernel<3>,
                         recurrent<3>, bias<3 * units>));
    section.check_all_taken();
}

}  // namespace recurrent_keras_test
