#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/backend/cpu/simd.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

using kernels::Lanes;
using kernels::lanes_of;

/// The values at which arithmetic tends to go wrong.
template <class T>
std::vector<T> awkward_values() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::same_as<T, bool>) {
        return {false, true};
    } else if constexpr (std::floating_point<T>) {
        return {0, -T{0}, 1, T(-2.75), T(300.5), T(3e9), T(-1e19), inf<T>, -inf<T>, nan<T>};
    } else {
        return {0, 1, 2, 7, static_cast<T>(-1), static_cast<T>(-7), Limits::min(), Limits::max()};
    }
}

/// Counts the lanes in which `vector` differs from `scalar`, over every pair of awkward values.
template <class T, int N>
int wrong_lanes(auto vector, auto scalar) {
    using Result = typename decltype(vector(Lanes<T, N>{}, Lanes<T, N>{}))::Element;
    const auto values = awkward_values<T>();
    const std::size_t size = values.size();
    T a[std::size_t{N}];
    T b[std::size_t{N}];
    Result results[std::size_t{N}];
    int wrong = 0;
    for (std::size_t pair = 0; pair < size * size; pair += N) {
        for (std::size_t i = 0; i < N; ++i) {
            a[i] = values[(pair + i) / size % size];
            b[i] = values[(pair + i) % size];
        }
        vector(Lanes<T, N>::load(a, Fixed<N>{}), Lanes<T, N>::load(b, Fixed<N>{}))
            .store(results, Fixed<N>{});
        for (int i = 0; i < N; ++i) {
            if (!same(results[i], static_cast<Result>(scalar(a[i], b[i])))) ++wrong;
        }
    }
    return wrong;
}

/// A value in a type whose arithmetic agrees with that of its lanes, and cannot overflow.
template <class T>
auto wide(T value) {
    return static_cast<std::conditional_t<std::floating_point<T>, T, std::uint64_t>>(value);
}

template <class T>
T expected_quotient(T a, T b) {
    if constexpr (std::integral<T>) {
        if (b == 0) return 0;
        if (std::cmp_equal(b, -1)) return static_cast<T>(0 - wide(a));
    }
    return static_cast<T>(a / b);
}

template <class U, class T>
U expected_conversion(T value) {
    if constexpr (std::floating_point<T> && std::same_as<U, std::uint8_t>) {
        return static_cast<U>(expected_conversion<int>(value));
    } else if constexpr (std::floating_point<T> && std::signed_integral<U>) {
        const bool fits = std::abs(value) < std::ldexp(T{1}, std::numeric_limits<U>::digits);
        return fits ? static_cast<U>(value) : std::numeric_limits<U>::min();
    } else {
        return static_cast<U>(value);
    }
}

template <class T, int N>
int wrong_arithmetic() {
    const auto check = [](auto vector, auto scalar) { return wrong_lanes<T, N>(vector, scalar); };
    return check([](auto a, auto b) { return a + b; }, [](T a, T b) { return wide(a) + wide(b); }) +
           check([](auto a, auto b) { return -a - b; },
                 [](T a, T b) { return -wide(a) - wide(b); }) +
           check([](auto a, auto b) { return a * b; }, [](T a, T b) { return wide(a) * wide(b); }) +
           check([](auto a, auto b) { return a / b; }, expected_quotient<T>) +
           check([](auto a, auto) { return abs(a); },
                 [](T a, T) { return std::signbit(a) ? -wide(a) : wide(a); }) +
           check([](auto a, auto b) { return minimum(a, b); },
                 [](T a, T b) { return std::isnan(b) ? b : std::min(a, b); }) +
           check([](auto a, auto b) { return maximum(a, b); },
                 [](T a, T b) { return std::isnan(b) ? b : std::max(a, b); });
}

template <class T, int N>
int wrong_logic() {
    const auto check = [](auto vector, auto scalar) { return wrong_lanes<T, N>(vector, scalar); };
    return check([](auto a, auto b) { return select(a < b, a, b); },
                 [](T a, T b) { return a < b ? a : b; }) +
           check([](auto a, auto b) { return (a <= b) & (a != b); },
                 [](T a, T b) { return a < b; }) +
           check([](auto a, auto b) { return (a > b) | (a == b); },
                 [](T a, T b) { return a >= b; }) +
           check([](auto a, auto b) { return (!(a >= b)) ^ (a < b); },
                 [](T a, T b) { return std::isnan(a) || std::isnan(b); }) +
           check([](auto a, auto b) { return select(a < b, a != a, (a == b) != (b == b)); },
                 [](T a, T b) { return !(a <= b) && !std::isnan(b); });
}

template <class U, class T>
int wrong_conversions() {
    return wrong_lanes<T, std::min(lanes_of<T>, lanes_of<U>)>(
        [](auto a, auto) { return kernels::convert<U>(a); },
        [](T a, T) { return expected_conversion<U>(a); });
}

/// Counts the wrong elements after a load and a store of `count` lanes.
template <class T, int N>
int wrong_after_copy(auto count) {
    const Array<T> source(count);
    for (Index i = 0; i < count; ++i) source[i] = static_cast<T>(i + 1);
    const Array<T> target(N);
    std::fill_n(target.data(), N, static_cast<T>(99));

    const auto lanes = Lanes<T, N>::load(source.data(), count);
    const auto stored = std::same_as<T, bool> ? Lanes<T, N>{} : lanes;
    stored.store(target.data(), count);
    int wrong = 0;
    for (int i = 0; i < N; ++i) {
        if (lanes[i] != (i < count ? source[i] : T{})) ++wrong;
        if (target[i] != (i < count ? stored[i] : static_cast<T>(99))) ++wrong;
    }
    return wrong;
}

TEMPLATE_TEST_CASE("lanes calculate as scalars do, without undefined cases", "[kernels]", float,
                   double, int, std::int64_t, std::uint8_t) {
    CHECK(wrong_arithmetic<TestType, lanes_of<TestType>>() == 0);
    CHECK(wrong_arithmetic<TestType, 1>() == 0);
    CHECK(wrong_logic<TestType, lanes_of<TestType>>() == 0);
    if constexpr (sizeof(TestType) < 8) CHECK(wrong_logic<TestType, lanes_of<double>>() == 0);
}

TEMPLATE_TEST_CASE("lanes convert to every element type", "[kernels]", float, double, int,
                   std::int64_t, std::uint8_t, bool) {
    CHECK(wrong_conversions<float, TestType>() == 0);
    CHECK(wrong_conversions<double, TestType>() == 0);
    CHECK(wrong_conversions<int, TestType>() == 0);
    CHECK(wrong_conversions<std::int64_t, TestType>() == 0);
    CHECK(wrong_conversions<std::uint8_t, TestType>() == 0);
    CHECK(wrong_conversions<bool, TestType>() == 0);
}

TEMPLATE_TEST_CASE("a partial load or store touches only its own elements", "[kernels]", float,
                   double, std::uint8_t, bool) {
    constexpr int full = lanes_of<TestType>;
    constexpr int narrow = lanes_of<double>;
    int wrong = wrong_after_copy<TestType, full>(Fixed<full - 1>{}) +
                wrong_after_copy<TestType, full>(Fixed<full / 2>{});
    for (Index count = 0; count <= full; ++count) wrong += wrong_after_copy<TestType, full>(count);
    for (Index count = 0; count <= narrow; ++count)
        wrong += wrong_after_copy<TestType, narrow>(count);
    CHECK(wrong == 0);
}

TEST_CASE("a splat keeps the sign of zero", "[kernels]") {
    CHECK(std::signbit(kernels::Register<float>(-0.0f)[1]));
    CHECK(kernels::Register<bool>(true)[3]);
}

TEST_CASE("a single lane works in constant expressions", "[kernels]") {
    using Real = Lanes<float, 1>;
    using Whole = Lanes<int, 1>;
    constexpr int lowest = std::numeric_limits<int>::min();
    STATIC_REQUIRE(multiply_add(Real(2), abs(Real(-3)), maximum(Real(1), Real(0)))[0] == 7);
    STATIC_REQUIRE((Real(1) / -Real(0))[0] == -inf<float>);
    STATIC_REQUIRE(kernels::convert<int>(Real(0) / Real(0))[0] == lowest);
    STATIC_REQUIRE((Whole(lowest) / Whole(-1))[0] == lowest);
    STATIC_REQUIRE((Whole(lowest) - Whole(1))[0] == std::numeric_limits<int>::max());
    STATIC_REQUIRE(select((!(Whole(1) < Whole(2))) | (Real(1) == Real(2)), Whole(3), Whole(4))[0] ==
                   4);
}

TEST_CASE("for_each_vector gives whole vectors, then the tail", "[kernels]") {
    using Calls = std::vector<std::pair<Index, Index>>;
    const auto calls_for = [](auto size) {
        Calls calls;
        kernels::for_each_vector<4>(
            size, [&](Index offset, auto count) { calls.emplace_back(offset, count); });
        return calls;
    };
    CHECK(calls_for(Index{10}) == Calls{{0, 4}, {4, 4}, {8, 2}});
    CHECK(calls_for(Fixed<10>{}) == Calls{{0, 4}, {4, 4}, {8, 2}});
    CHECK(calls_for(Index{4}) == Calls{{0, 4}});
    CHECK(calls_for(Fixed<0>{}).empty());
}

}  // namespace kernels_test
