#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <sstream>
#include <vector>

#include "ops/support.hpp"

namespace ops_test {

using weft::bfloat16;
using weft::float16;

template <class H>
std::vector<H> halves(const std::vector<float>& values) {
    return {values.begin(), values.end()};
}

/// Eigen's scalar conversions are the reference.
template <class H>
void check_conversions() {
    constexpr auto stored = placeholder<"stored", H, weft::dim<"all">>();
    constexpr auto real = placeholder<"real", float, weft::dim<"near">>();
    std::vector<H> every;
    std::vector<float> near;
    for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) {
        every.push_back(std::bit_cast<H>(static_cast<std::uint16_t>(bits)));
        // A kernel flushes the denormals of float.
        if (std::same_as<H, bfloat16> && (bits & 0x7f80) == 0) every.back() = H(0.F);
        const auto wide = std::bit_cast<std::uint32_t>(float{every.back()});
        const std::uint32_t tie = std::same_as<H, bfloat16> ? 0x8000 : 0x1000;
        for (const std::uint32_t offset : {0U, tie - 1, tie, tie + 1, 5 * tie + 3})
            near.push_back(std::bit_cast<float>(wide == 0 ? wide : wide + offset));
    }
    near.insert(near.end(), {0x1p-25F, 0x1.8p-25F, 0x1.8p-24F, 0x1.4p-23F, 1e6F});

    const auto [widened, copied, narrowed] =
        tested::eval(weft::cast<float>(stored), weft::concat<0>(stored, stored),
                     weft::cast<H>(real), stored = every, real = near);
    const auto differ = [](float a, float b) {
        return reference::is_nan(b)
                   ? !reference::is_nan(a)
                   : std::bit_cast<std::uint32_t>(a) != std::bit_cast<std::uint32_t>(b);
    };
    int wrong = 0;
    for (std::size_t i = 0; i < every.size(); ++i)
        wrong += differ(widened[i], every[i]) || differ(copied[i], every[i]) ? 1 : 0;
    for (std::size_t i = 0; i < near.size(); ++i) {
        const bool is_denormal = (std::bit_cast<std::uint32_t>(near[i]) & 0x7f80'0000) == 0;
        // Under -ffast-math, Eigen rounds the bits of a NaN as if it were a number.
        const float expected = reference::is_nan(near[i]) ? near[i] : float{H(near[i])};
        wrong += !is_denormal && differ(narrowed[i], expected) ? 1 : 0;
    }
    CHECK(wrong == 0);
}

TEST_CASE("every 16-bit real converts as Eigen's does, and so does each tie") {
    check_conversions<float16>();
    check_conversions<bfloat16>();
}

TEST_CASE("ops on 16-bit reals accumulate in float, and round their results") {
    constexpr auto a = placeholder<"a", bfloat16, 4096>();
    constexpr auto b = placeholder<"b", float16, dynamic>();
    constexpr auto rate = placeholder<"rate", bfloat16>();
    const auto [total, dot, mean, step, slope, is_above] =
        tested::eval(weft::sum(a), weft::matmul(a, a * rate), weft::mean(b),
                     weft::cast<float>(weft::slice<0, 0, 1>(a) + 0.001_w),
                     weft::gradient(weft::sum(a * rate), rate), weft::max(b) > 999_w,
                     a = halves<bfloat16>(std::vector(4096, 1.F)),
                     b = halves<float16>(std::vector(70000, 1000.F)), rate = 0.5);
    STATIC_REQUIRE(std::same_as<decltype(total), const bfloat16>);
    // In bfloat16, 256 + 1 is 256. In float16, neither the sum of `b` nor its count is finite.
    CHECK(float{total} == 4096);
    CHECK(float{dot} == 2048);
    CHECK(float{mean} == 1000);
    CHECK(step[0] == 1);
    CHECK(float{slope} == 4096);
    CHECK(is_above);
}

TEST_CASE("layers on 16-bit reals give what they do on floats, rounded") {
    constexpr auto wide = placeholder<"wide", float, 1, 3, 4>();
    const auto network = [](auto in) {
        const auto mixed = weft::softmax(weft::standardize<-1>(weft::atan(in), 1e-3_w));
        const auto heads = weft::reshape<1, 3, 1, 4>(weft::cumsum<1>(mixed));
        return weft::cast<float>(weft::attention(
            heads, heads, weft::where(heads > 0.3_w, heads, 0_w), weft::causal_mask));
    };
    const std::vector<float> values{1, -2, 0.5, 0, 0.25, 3, -1, 0.75, -0.5, 0.125, 2, -3};
    const auto [expected, found] =
        tested::eval(network(wide), network(weft::cast<float16>(wide)), wide = values);
    reference::check_close(reference::array_of(found), reference::array_of(expected), 2e-3);
}

TEST_CASE("a 16-bit variable is initialised, written and printed") {
    constexpr auto v =
        weft::variable<"v", float16, 3>(weft::constant<float16>(1_w, 2048_w, -0.1_w));
    tested::Session<v> session;
    session.run(v.assign_add(1_w));
    std::ostringstream text;
    text << session.run(v);
    CHECK(text.str() == "[2, 2048, 0.899902]");
}

}  // namespace ops_test
