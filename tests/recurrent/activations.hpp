#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <weft/backend/cpu/rnn/activations.hpp>

#include "support/catch.hpp"

namespace recurrent_activations_test {

inline float gate(float a) {
    namespace kernels = weft::detail::kernels;
    return kernels::rnn::gate(kernels::Register<float>(a))[0];
}

TEST_CASE("a gate is within 3e-7 of the sigmoid, reaches its limits, and passes NaN on") {
    double error = 0;
    for (int i = -100'000; i <= 100'000; ++i) {
        const float a = static_cast<float>(i) / 1'000;
        error = std::max(error, std::abs(gate(a) - 1 / (1 + std::exp(-double{a}))));
    }
    CHECK(error < 3e-7);

    constexpr float inf = weft::detail::positive_infinity<float>();
    CHECK(gate(20) == 1);
    for (const float large : {89.0f, std::numeric_limits<float>::max(), inf}) {
        CHECK(gate(large) == 1);
        CHECK(gate(-large) == 0);
    }
    CHECK(weft::detail::is_nan(gate(weft::detail::quiet_nan<float>())));
}

}  // namespace recurrent_activations_test
