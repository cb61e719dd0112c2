#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include <weft/backend/cpu/softmax.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

/// The largest error of the three kernels, relative to the size of each result.
template <class T>
double worst_softmax_error(Index rows, auto columns) {
    const auto logits = uniform_reals<T>(rows * columns, 10, 5);
    const Array<int> labels(rows);
    for (Index row = 0; row < rows; ++row) labels[row] = static_cast<int>(row * 7 % columns);
    const Array<T> probabilities(rows * columns);
    const Array<T> logs(rows * columns);
    const Array<T> losses(rows);
    kernels::softmax(logits.data(), probabilities.data(), rows, columns);
    kernels::log_softmax(logits.data(), logs.data(), rows, columns);
    kernels::sparse_cross_entropy(logits.data(), labels.data(), losses.data(), rows, columns);

    double worst = 0;
    const auto note = [&](long double error) {
        worst =
            std::isnan(error) ? inf<double> : std::max(worst, static_cast<double>(std::abs(error)));
    };
    for (Index row = 0; row < rows; ++row) {
        long double sum = 0;
        for (Index j = 0; j < columns; ++j) sum += expl(logits[row * columns + j]);
        for (Index j = 0; j < columns; ++j) {
            const long double expected = logits[row * columns + j] - std::log(sum);
            note(probabilities[row * columns + j] / std::exp(expected) - 1);
            note((logs[row * columns + j] - expected) / (1 - expected));
            if (j == labels[row]) note((losses[row] + expected) / (1 - expected));
        }
    }
    return worst;
}

TEMPLATE_TEST_CASE("softmax and its relatives match their definitions", "[kernels]", float,
                   double) {
    const double bound = 32 * std::numeric_limits<TestType>::epsilon();
    for (const Index columns : {1, 3, 16, 37, 1000})
        CHECK(worst_softmax_error<TestType>(5, columns) < bound);
    CHECK(worst_softmax_error<TestType>(33, Fixed<10>{}) < bound);
}

TEST_CASE("a row's softmax does not depend on the rows around it", "[kernels]") {
    const Index rows = 19;
    const Index columns = GENERATE(3, 37, 300);
    const auto logits = uniform_reals<float>(rows * columns, 10, 5);
    logits[columns] = nan<float>;
    const Array<float> together(rows * columns);
    const Array<float> alone(columns);
    kernels::softmax(logits.data(), together.data(), rows, columns);
    for (Index row = 0; row < rows; ++row) {
        kernels::softmax(&logits[row * columns], alone.data(), Index{1}, columns);
        CHECK(std::equal(alone.data(), alone.data() + columns, &together[row * columns]) ==
              (row != 1));
    }
}

TEST_CASE("softmax survives extreme logits", "[kernels]") {
    using Pair = std::array<float, 2>;
    const auto softmax = [](Pair logits) {
        kernels::softmax(logits.data(), logits.data(), Fixed<1>{}, Fixed<2>{});
        return logits;
    };
    const auto loss = [](Pair logits, std::uint8_t label) {
        float result = 0;
        kernels::sparse_cross_entropy(logits.data(), &label, &result, Fixed<1>{}, Fixed<2>{});
        return result;
    };
    CHECK(softmax({0, -inf<float>}) == Pair{1, 0});
    CHECK(softmax({-1e4f, -1e4f}) == Pair{0.5f, 0.5f});
    CHECK(loss({1e4f, -1e4f}, 0) == 0);
    CHECK(loss({1e4f, -1e4f}, 1) == 20000);
    CHECK(loss({0, -inf<float>}, 0) == 0);
    CHECK(loss({0, -inf<float>}, 1) == inf<float>);
    CHECK(std::isnan(loss({0, inf<float>}, 0)));
    CHECK(std::isnan(loss({-inf<float>, -inf<float>}, 0)));
    CHECK(std::isnan(softmax({0, nan<float>})[0]));
}

}  // namespace kernels_test
