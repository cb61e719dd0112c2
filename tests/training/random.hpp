// The distributions of initializers and random nodes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace training_test::random {

using namespace weft::literals;
using Sample = std::vector<double>;

Sample sample_of(const auto& tensor) { return {tensor.begin(), tensor.end()}; }

/// Allows four standard errors of a normal sample. The seed is fixed, so no run is unlucky.
inline void check_moments(const Sample& sample, double mean, double deviation) {
    REQUIRE(sample.size() >= 10'000);
    const auto count = static_cast<double>(sample.size());
    double squares = 0;
    for (const double value : sample) squares += (value - mean) * (value - mean);
    const double error = 4 / std::sqrt(count);
    CHECK_THAT(std::reduce(sample.begin(), sample.end()) / count,
               WithinAbs(mean, error * deviation));
    CHECK_THAT(std::sqrt(squares / count), WithinRel(deviation, error / std::sqrt(2.0)));
}

/// The sample stays within the bounds, and comes near both.
inline void check_range(const Sample& sample, double low, double high) {
    const auto [least, most] = std::minmax_element(sample.begin(), sample.end());
    const double rounding = std::numeric_limits<float>::epsilon() * (high - low);
    CHECK(*least >= low - rounding);
    CHECK(*least < low + (high - low) / 100);
    CHECK(*most > high - (high - low) / 100);
    CHECK(*most <= high + rounding);
}

inline void check_uniform(const Sample& sample, double low, double high) {
    check_moments(sample, (low + high) / 2, (high - low) / std::sqrt(12.0));
    check_range(sample, low, high);
}

inline void check_uniform_within(const Sample& sample, double limit) {
    check_uniform(sample, -limit, limit);
}

/// The deviation of a standard normal that is cut at 2.
inline double truncated_deviation() {
    const double density = std::exp(-2.0) / std::sqrt(2 * std::acos(-1.0));
    return std::sqrt(1 - 4 * density / std::erf(std::sqrt(2.0)));
}

inline void check_truncated(const Sample& sample, double deviation) {
    check_moments(sample, 0, deviation);
    const double limit = 2 * deviation / truncated_deviation();
    check_range(sample, -limit, limit);
}

template <weft::Name Label>
constexpr auto matrix(auto initializer) {
    return weft::variable<Label, float, 60, 340>(initializer);
}

TEST_CASE("initializers have Keras's bounds and deviations") {
    static constexpr auto all =
        weft::list(matrix<"a">(weft::glorot_uniform), matrix<"b">(weft::he_uniform),
                   matrix<"c">(weft::lecun_uniform), matrix<"d">(weft::glorot_normal),
                   matrix<"e">(weft::he_normal), matrix<"f">(weft::lecun_normal),
                   weft::variable<"convolution", double, 3, 5, 20, 70>(weft::glorot_uniform),
                   weft::variable<"vector", float, 20'000>(weft::glorot_uniform),
                   matrix<"g">(weft::uniform_initializer(-1_w, 3_w)),
                   matrix<"h">(weft::normal_initializer(2_w, 0.5_w)), matrix<"i">(weft::zeros),
                   matrix<"j">(weft::ones));
    tested::Session<all> session;
    const auto values = session.run(all);
    check_uniform_within(sample_of(std::get<0>(values)), std::sqrt(6.0 / 400));
    check_uniform_within(sample_of(std::get<1>(values)), std::sqrt(6.0 / 60));
    check_uniform_within(sample_of(std::get<2>(values)), std::sqrt(3.0 / 60));
    check_truncated(sample_of(std::get<3>(values)), std::sqrt(2.0 / 400));
    check_truncated(sample_of(std::get<4>(values)), std::sqrt(2.0 / 60));
    check_truncated(sample_of(std::get<5>(values)), std::sqrt(1.0 / 60));
    check_uniform_within(sample_of(std::get<6>(values)), std::sqrt(6.0 / (15 * 90)));
    check_uniform_within(sample_of(std::get<7>(values)), std::sqrt(6.0 / 40'000));
    check_uniform(sample_of(std::get<8>(values)), -1, 3);
    check_moments(sample_of(std::get<9>(values)), 2, 0.5);
    CHECK(std::ranges::count(std::get<10>(values), 0) == 60 * 340);
    CHECK(std::ranges::count(std::get<11>(values), 1) == 60 * 340);

    session.initialize();
    const bool repeats = session.run(all) == values;
    CHECK(repeats);
}

TEST_CASE("random nodes have their moments and ranges, and are fresh in each call") {
    static constexpr auto rows = weft::placeholder<"rows", bool, weft::dynamic>();
    static constexpr auto all =
        weft::list(weft::random_uniform<"a", float, weft::dynamic>(),
                   weft::random_uniform<"b", double, weft::dynamic>(-2_w, 5_w),
                   weft::random_uniform<"c", int, weft::dynamic>(-3_w, 4_w),
                   weft::random_normal<"d", float, weft::dynamic>(),
                   weft::random_normal<"e", double, weft::dynamic>(1_w, 3_w),
                   weft::truncated_normal<"f", float, weft::dynamic>());
    tested::Session<all> session;
    const auto draw = [&](int count) {
        return session.run(all, rows = weft::Tensor<bool, weft::dynamic>(count));
    };
    const auto [unit, wide, whole, normal, shifted, truncated] = draw(20'011);
    check_uniform(sample_of(unit), 0, 1);
    check_uniform(sample_of(wide), -2, 5);
    check_moments(sample_of(whole), 0, 2);
    check_range(sample_of(whole), -3, 3);
    check_moments(sample_of(normal), 0, 1);
    check_moments(sample_of(shifted), 1, 3);
    check_truncated(sample_of(truncated), truncated_deviation());

    const bool repeats = std::get<0>(draw(20'011)) == unit;
    CHECK(!repeats);
    CHECK(std::get<0>(draw(0)).empty());
}

}  // namespace training_test::random
