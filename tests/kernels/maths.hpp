#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include <weft/backend/cpu/maths.hpp>
#include <weft/backend/cpu/simd/float_mode.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

/// The edge cases, then arguments near 0, across the range of exp, and of every magnitude.
template <class T>
std::vector<T> maths_arguments() {
    using Limits = std::numeric_limits<T>;
    const T overflow = std::log(Limits::max());
    std::vector<T> values{nan<T>};
    for (const T edge : {T{0}, T{0.25}, T{0.5}, T{1}, T{2.5}, overflow - T(0.01),
                         overflow + T(0.01), Limits::min(), Limits::max(), inf<T>}) {
        values.insert(values.end(), {edge, -edge});
    }
    std::minstd_rand engine(1);
    std::uniform_real_distribution<T> unit(-1, 1);
    std::uniform_int_distribution<int> exponent(Limits::min_exponent + 30, Limits::max_exponent);
    for (int i = 0; i < 3000; ++i) {
        const T u = unit(engine);
        values.insert(values.end(),
                      {10 * u, T(1.2) * overflow * u, std::ldexp(u, exponent(engine))});
    }
    return values;
}

/// In units of the last place. Zeros, infinities and NaN must match exactly.
template <class T>
double error_of(T value, long double exact) {
    using Limits = std::numeric_limits<T>;
    const auto rounded = static_cast<T>(exact);
    if (same(value, rounded)) return 0;
    if (exact == 0 || !std::isfinite(rounded) || !std::isfinite(value)) return inf<double>;
    const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
    return static_cast<double>(std::abs(value - exact) /
                               std::ldexp(1.0L, exponent - Limits::digits + 1));
}

template <class T, int N>
double worst_error(kernels::Lanes<T, N> (*function)(kernels::Lanes<T, N>),
                   long double (*exact)(long double)) {
    const auto arguments = maths_arguments<T>();
    double worst = 0;
    for (std::size_t first = 0; first + N <= arguments.size(); first += N) {
        const auto results = function(kernels::Lanes<T, N>::load(&arguments[first], Fixed<N>{}));
        for (int i = 0; i < N; ++i) {
            worst = std::max(
                worst, error_of(results[i], exact(arguments[first + static_cast<std::size_t>(i)])));
        }
    }
    return worst;
}

TEMPLATE_TEST_CASE("vector maths keeps within its error bounds", "[kernels]",
                   kernels::Register<float>, kernels::Register<double>,
                   (kernels::Lanes<float, 1>)) {
    using T = typename TestType::Element;
    constexpr int n = TestType::size;
    using L = TestType;
    CHECK(worst_error<T, n>([](L x) { return kernels::exp(x); }, expl) <= 1.5);
    CHECK(worst_error<T, n>([](L x) { return kernels::expm1(x); }, expm1l) <= 2.5);
    CHECK(worst_error<T, n>(kernels::log, logl) <= 2);
    CHECK(worst_error<T, n>(kernels::log1p, log1pl) <= 3);
    CHECK(worst_error<T, n>(kernels::tanh, tanhl) <= 8);
    CHECK(worst_error<T, n>(kernels::sin, sinl) <= 4);
    CHECK(worst_error<T, n>(kernels::cos, cosl) <= 4);
    CHECK(worst_error<T, n>(kernels::erf, erfl) <= 1.5);
    CHECK(worst_error<T, n>([](L x) { return kernels::sqrt(x); }, sqrtl) <= 0.501);
    CHECK(worst_error<T, n>(kernels::floor, floorl) == 0);
    CHECK(worst_error<T, n>(kernels::ceil, ceill) == 0);
    CHECK(worst_error<T, n>(kernels::round, rintl) == 0);

    CHECK(kernels::exp(L(-inf<T>))[0] == 0);
    CHECK(kernels::tanh(L(-inf<T>))[0] == -1);
    CHECK(kernels::pow(L(-2), L(3))[n - 1] == -8);
    CHECK(kernels::pow(L(0), L(0))[0] == 1);
    CHECK(std::isnan(kernels::pow(L(-2), L(T{0.5}))[0]));
}

TEMPLATE_TEST_CASE("tanh and sigmoid keep their bounds all through their working range",
                   "[kernels]", kernels::Register<float>, (kernels::Lanes<float, 1>)) {
    double worst_tanh = 0;
    double worst_sigmoid = 0;
    const auto last = std::bit_cast<std::uint32_t>(87.F);
    for (auto bits = std::bit_cast<std::uint32_t>(0x1p-14F); bits < last; bits += 4999) {
        for (const float x : {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)}) {
            worst_tanh =
                std::max(worst_tanh, error_of(kernels::tanh(TestType(x))[0], std::tanh(double{x})));
            worst_sigmoid = std::max(worst_sigmoid, error_of(kernels::sigmoid(TestType(x))[0],
                                                             1 / (1 + std::exp(-double{x}))));
        }
    }
    CHECK(worst_tanh <= 7);
    CHECK(worst_sigmoid <= 4);

    for (const float tiny : {0.F, -0.F, 1e-10F, -1e-30F, std::numeric_limits<float>::min()}) {
        CHECK(same(kernels::tanh(TestType(tiny))[0], tiny));
        CHECK(kernels::sigmoid(TestType(tiny))[0] == 0.5F);
    }
    for (const float large : {89.F, 1e30F, inf<float>}) {
        CHECK(kernels::sigmoid(TestType(large))[0] == 1);
        CHECK(kernels::sigmoid(TestType(-large))[0] == 0);
    }
    CHECK(std::isnan(kernels::sigmoid(TestType(nan<float>))[0]));
}

TEST_CASE("sin and cos of doubles keep their bounds at and between their zeros", "[kernels]") {
    double worst = 0;
    for (int eighths = 0; eighths < 160'000; ++eighths) {
        const double x = eighths * (std::numbers::pi / 8) * (eighths < 80'000 ? 1 : -0.0137);
        const kernels::Register<double> lanes(x);
        worst = std::max({worst, error_of(kernels::sin(lanes)[0], sinl(x)),
                          error_of(kernels::cos(lanes)[0], cosl(x))});
    }
    CHECK(worst <= 2);
}

TEST_CASE("pow of floats is within one unit of the last place", "[kernels]") {
    using L = kernels::Register<float>;
    const auto bases = maths_arguments<float>();
    double worst = 0;
    for (const float exponent : {2.F, 3.F, -0.37F, 41.5F, 0.F, inf<float>, nan<float>}) {
        for (std::size_t first = 0; first + L::size <= bases.size(); first += L::size) {
            const L powers = kernels::pow(L::load(&bases[first], Fixed<L::size>{}), L(exponent));
            for (int i = 0; i < L::size; ++i) {
                const float base = bases[first + static_cast<std::size_t>(i)];
                worst = std::max(worst, error_of(powers[i], powl(base, exponent)));
            }
        }
    }
    CHECK(worst <= 1);
}

TEST_CASE("tanh never exceeds 1", "[kernels]") {
    float largest = 0;
    for (int i = 0; i < 1 << 21; ++i) {
        const float x = 7 + static_cast<float>(i) * 0x1p-19f;
        largest = std::max(largest, kernels::tanh(kernels::Register<float>(x))[0]);
    }
    CHECK(largest == 1);
}

#if defined(__SSE2__) || defined(__aarch64__)
TEST_CASE("denormals are flushed only while the guard lives", "[kernels]") {
    const auto halves_to_zero = [] {
        const volatile float smallest = std::numeric_limits<float>::min();
        const volatile float half = smallest / 2;
        return half == 0;
    };
    CHECK_FALSE(halves_to_zero());
    {
        const kernels::FlushDenormals outer;
        {
            const kernels::FlushDenormals inner;
        }
        CHECK(halves_to_zero());
        const volatile float denormal = std::numeric_limits<float>::denorm_min();
        const volatile bool positive = denormal > 0;
        CHECK_FALSE(bool{positive});
    }
    CHECK_FALSE(halves_to_zero());
}
#endif

}  // namespace kernels_test
