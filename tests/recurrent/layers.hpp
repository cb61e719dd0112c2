// Layers with their own variables, at a size that takes several panels, groups and threads.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <weft/autodiff/gradient.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/nn/recurrent.hpp>
#include <weft/nn/scope.hpp>
#include <weft/runtime/session.hpp>

#include "recurrent/support.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"

namespace recurrent_layers_test {

using namespace weft::literals;

inline constexpr int units = 70;
inline constexpr auto x = weft::placeholder<"x", float, weft::dynamic, weft::dim<"time">, 3>();
inline constexpr auto lengths = weft::placeholder<"lengths", int, weft::dynamic>();
inline constexpr auto both =
    weft::bidirectional(weft::lstm<"both", units>())(x, lengths, weft::training);
inline constexpr auto d_x = weft::gradient(both, x);

template <weft::Name Label, class Node>
using ShapeOfVariable = typename decltype(weft::variable_named<Label>(Node{}))::Shape;

using Scoped = decltype(weft::scope<"a">(weft::gru<"gru", 5>())(x, lengths));
static_assert(ShapeOfVariable<"a/gru/kernel", Scoped>::dims == weft::detail::Dims{3, 15});
static_assert(ShapeOfVariable<"a/gru/recurrent_kernel", Scoped>::dims == weft::detail::Dims{5, 15});
static_assert(ShapeOfVariable<"a/gru/bias", Scoped>::dims == weft::detail::Dims{2, 15});
static_assert(weft::trainable_variables(weft::gru<"gru", 5>(weft::no_bias)(x)).size() == 2);

template <weft::Name Label>
auto read(weft::Session<both>& session) {
    return session[weft::variable_named<Label>(both)].read();
}

/// The formulas, one number at a time.
struct PlainLstm {
    weft::Tensor<float, 3, 4 * units> kernel;
    weft::Tensor<float, units, 4 * units> recurrent;
    weft::Tensor<float, 4 * units> bias;

    std::vector<double> last_output(const std::vector<const float*>& inputs) const {
        const auto sigmoid = [](double a) { return 1 / (1 + std::exp(-a)); };
        std::vector<double> h(units);
        std::vector<double> c(units);
        for (const float* input : inputs) {
            std::vector<double> z(bias.begin(), bias.end());
            for (std::size_t j = 0; j < z.size(); ++j) {
                for (std::size_t k = 0; k < 3; ++k) z[j] += input[k] * kernel(k, j);
                for (std::size_t k = 0; k < units; ++k) z[j] += h[k] * recurrent(k, j);
            }
            for (std::size_t j = 0; j < units; ++j) {
                const double* const gates = &z[j];
                c[j] =
                    sigmoid(gates[units]) * c[j] + sigmoid(gates[0]) * std::tanh(gates[2 * units]);
                h[j] = sigmoid(gates[3 * units]) * std::tanh(c[j]);
            }
        }
        return h;
    }
};

/// Seventeen sequences of up to seven steps, with NaN for padding.
struct Batch {
    static constexpr std::size_t time = 7;
    std::vector<int> sizes{7, 0, 3, 1, 7, 2, 5, 0, 6, 4, 7, 7, 1, 3, 5, 2, 6};
    std::vector<float> values = recurrent_support::noise(sizes.size() * time * 3);

    Batch() {
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (is_padding(i)) values[i] = reference::quiet_nan<float>();
        }
    }

    bool is_padding(std::size_t i) const {
        return static_cast<int>(i / 3 % time) >= sizes[i / 3 / time];
    }

    auto run(weft::Session<both>& session) const {
        return session.run(both, d_x, x = values, lengths = sizes);
    }
};

TEST_CASE("a bidirectional lstm reads each example to its own length, from both ends") {
    const Batch batch;
    weft::Session<both> session{{.threads = 1}};
    const PlainLstm forward{read<"both/forward/kernel">(session),
                            read<"both/forward/recurrent_kernel">(session),
                            read<"both/forward/bias">(session)};
    const PlainLstm backward{read<"both/backward/kernel">(session),
                             read<"both/backward/recurrent_kernel">(session),
                             read<"both/backward/bias">(session)};

    reference::Array expected{{batch.sizes.size(), 2 * units}, {}};
    for (std::size_t example = 0; example < batch.sizes.size(); ++example) {
        std::vector<const float*> inputs(static_cast<std::size_t>(batch.sizes[example]));
        for (std::size_t step = 0; step < inputs.size(); ++step)
            inputs[step] = &batch.values[(example * Batch::time + step) * 3];
        for (const PlainLstm* layer : {&forward, &backward}) {
            for (const double value : layer->last_output(inputs))
                expected.elements.push_back(value);
            std::reverse(inputs.begin(), inputs.end());
        }
    }
    const auto [outputs, gradient] = batch.run(session);
    reference::check_close(reference::array_of(outputs), expected, 2e-6);

    std::size_t misplaced = 0;
    for (std::size_t i = 0; i < batch.values.size(); ++i) {
        const bool is_expected =
            batch.is_padding(i) ? gradient[i] == 0 : std::isnormal(gradient[i]);
        if (!reference::is_finite(gradient[i]) || !is_expected) ++misplaced;
    }
    CHECK(misplaced == 0);
}

TEST_CASE("what the padding holds reaches no weight") {
    constexpr auto d_kernel =
        weft::gradient(both, weft::variable_named<"both/forward/kernel">(both));
    weft::Session<both> session{{.threads = 1}};
    const auto gradient_for = [&](const Batch& batch) {
        return reference::array_of(session.run(d_kernel, x = batch.values, lengths = batch.sizes));
    };
    Batch clean;
    for (std::size_t i = 0; i < clean.values.size(); ++i) {
        if (clean.is_padding(i)) clean.values[i] = 0;
    }
    reference::check_close(gradient_for(Batch()), gradient_for(clean), 0);
}

TEST_CASE("a recurrent layer gives the same bits on any number of threads") {
    weft::Session<both> one{{.threads = 1}};
    weft::Session<both> several{{.threads = 3}};
    const Batch batch;
    CHECK((batch.run(one) == batch.run(several)));
}

TEST_CASE("a length outside the sequence is refused by the layer's name") {
    weft::Session<both> session{{.threads = 1}};
    Batch batch;
    batch.sizes[4] = GENERATE(-1, 8);
    CHECK_THROWS_MATCHES(batch.run(session), weft::InvalidArgumentError,
                         MessageContains("lstm \"both/") &&
                             MessageContains("length " + std::to_string(batch.sizes[4])));
}

TEST_CASE("a recurrent layer takes an empty batch and empty sequences") {
    weft::Session<both> session{{.threads = 1}};
    using Sequences = weft::Tensor<float, weft::dynamic, weft::dim<"time">, 3>;
    for (const std::size_t rows : {0U, 2U}) {
        const auto [outputs, gradient] =
            session.run(both, d_x, x = Sequences(rows, 2 - rows), lengths = std::vector<int>(rows));
        reference::check_elements(outputs, std::vector<double>(rows * 2 * units));
        CHECK(gradient.empty());
    }
}

/// The largest error in `rows * transpose(rows) = gain^2 * identity`.
inline float distance_from_orthogonal(const Eigen::MatrixXf& rows, float gain) {
    Eigen::MatrixXf products = rows.lazyProduct(rows.transpose());
    products.diagonal().array() -= gain * gain;
    return products.cwiseAbs().maxCoeff();
}

TEST_CASE("an lstm starts with an orthogonal recurrent kernel and a forget bias of 1") {
    weft::Session<both> session{{.threads = 1}};
    const auto recurrent = read<"both/forward/recurrent_kernel">(session);
    CHECK(distance_from_orthogonal(recurrent.matrix(), 1) < 1e-5f);
    CHECK((recurrent != read<"both/backward/recurrent_kernel">(session)));

    std::vector<double> expected(4 * units);
    std::fill_n(expected.begin() + units, units, 1);
    reference::check_elements(read<"both/forward/bias">(session), expected);
}

inline constexpr auto tall =
    weft::variable<"tall", float, 3, 7, 5>(weft::orthogonal_initializer(2_w));

TEST_CASE("orthogonal serves any shape and gain") {
    weft::Session<tall> session{{.threads = 1}};
    const auto elements = session[tall].read();
    CHECK(distance_from_orthogonal(Eigen::Map<const Eigen::MatrixXf>(elements.data(), 5, 21), 2) <
          1e-5f);
}

}  // namespace recurrent_layers_test
