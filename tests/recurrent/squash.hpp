#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <weft/kernels/recurrent/squash.hpp>

#include "support/catch.hpp"

namespace recurrent_squash_test {

namespace kernels = weft::detail::kernels;

inline float cell_tanh(float a) {
    return kernels::recurrent::cell_tanh(kernels::Register<float>(a))[0];
}

inline float cell_sigmoid(float a) {
    return kernels::recurrent::cell_sigmoid(kernels::Register<float>(a))[0];
}

TEST_CASE("a cell's activations are within 4e-7") {
    double tanh_error = 0;
    double sigmoid_error = 0;
    for (int i = -30'000; i <= 30'000; ++i) {
        const float a = std::pow(static_cast<float>(i) / 9'000, 3.0f);
        const double exact = a;
        if (i != 0)
            tanh_error = std::max(tanh_error, std::abs(cell_tanh(a) / std::tanh(exact) - 1));
        sigmoid_error =
            std::max(sigmoid_error, std::abs(cell_sigmoid(a) - 1 / (1 + std::exp(-exact))));
    }
    CHECK(tanh_error < 4e-7);
    CHECK(sigmoid_error < 4e-7);
}

TEST_CASE("a cell's activations reach their limits, and pass NaN on") {
    using Limits = std::numeric_limits<float>;
    const float large = GENERATE(18.0f, Limits::max(), Limits::infinity());
    CHECK(cell_tanh(large) == 1);
    CHECK(cell_tanh(-large) == -1);
    CHECK(cell_sigmoid(large) == 1);
    CHECK(cell_sigmoid(-large) == 0);
    CHECK(std::isnan(cell_tanh(Limits::quiet_NaN())));
    CHECK(std::isnan(cell_sigmoid(Limits::quiet_NaN())));
}

}  // namespace recurrent_squash_test
