#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include <weft/backend/cpu/random.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

inline constexpr Index sample_size = 20'011;

/// The Kolmogorov-Smirnov statistic, scaled so that a true sample exceeds 2 under 0.1% of the time.
template <class T>
double distance_from(const Array<T>& sample, auto distribution) {
    std::sort(sample.data(), sample.data() + sample_size);
    double worst = 0;
    for (Index i = 0; i < sample_size; ++i) {
        const double share = (static_cast<double>(i) + 0.5) / sample_size;
        worst = std::max(worst, std::abs(distribution(static_cast<double>(sample[i])) - share));
    }
    return worst * std::sqrt(double{sample_size});
}

TEST_CASE("Philox gives the known answers published with Random123", "[kernels]") {
    using Words = std::array<std::uint32_t, 4>;
    const auto philox = [](Words c, std::uint64_t key) {
        const auto words = kernels::philox<1>({{{c[0]}, {c[1]}, {c[2]}, {c[3]}}}, key);
        return Words{words[0][0], words[1][0], words[2][0], words[3][0]};
    };
    CHECK(philox({0, 0, 0, 0}, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
    CHECK(philox({~0U, ~0U, ~0U, ~0U}, ~std::uint64_t{0}) ==
          Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
    CHECK(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0'a4093822) ==
          Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEMPLATE_TEST_CASE("random reals follow their distributions", "[kernels]", float, double) {
    const Array<TestType> sample(sample_size);
    const auto normal = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };

    kernels::fill_uniform(sample.data(), sample_size, {1, 2});
    CHECK(distance_from(sample, [](double x) { return x; }) < 2);
    CHECK((sample[0] >= 0 && sample[sample_size - 1] < 1));

    kernels::fill_normal(sample.data(), sample_size, {3, 4});
    CHECK(distance_from(sample, normal) < 2);

    kernels::fill_truncated_normal(sample.data(), sample_size, {5, 6});
    CHECK(distance_from(sample, [&](double x) {
              return (normal(x) - normal(-2)) / (normal(2) - normal(-2));
          }) < 2);
    CHECK((sample[0] > -2 && sample[sample_size - 1] < 2));
}

TEST_CASE("random integers cover their range evenly", "[kernels]") {
    const Array<int> dice(sample_size);
    kernels::fill_integers(dice.data(), sample_size, -2, 4, {7, 8});
    Index total = 0;
    for (int face = -2; face < 4; ++face) {
        const Index count = std::count(dice.data(), dice.data() + sample_size, face);
        CHECK(std::abs(count - sample_size / 6) < 250);
        total += count;
    }
    CHECK(total == sample_size);

    // A plain remainder would favour the first third of this range two to one.
    const Array<std::int64_t> huge(sample_size);
    kernels::fill_integers(huge.data(), sample_size, std::numeric_limits<std::int64_t>::min(),
                           std::int64_t{1} << 62, {9, 10});
    CHECK(distance_from(huge, [](double x) { return (x + 0x1p63) / 0x3p62; }) < 2);

    kernels::fill_integers(dice.data(), 1, 5, 5, {7, 8});
    CHECK(dice[0] == 5);
}

TEST_CASE("a random element depends only on the draw and its position", "[kernels]") {
    const auto draw = [](Index size, kernels::Draw which) {
        Array<float> values(size);
        kernels::fill_truncated_normal(values.data(), size, which);
        return values;
    };
    const auto reference = draw(300, {1, 2});
    for (const Index size : {0, 1, 63, 131}) {
        CHECK(std::equal(reference.data(), reference.data() + size, draw(size, {1, 2}).data()));
    }
    constexpr std::uint64_t high_bit = std::uint64_t{1} << 63U;
    for (const kernels::Draw other :
         {kernels::Draw{2, 2}, {1, 3}, {1 + high_bit, 2}, {1, 2 + high_bit}}) {
        CHECK(draw(1, other)[0] != reference[0]);
    }
}

}  // namespace kernels_test
