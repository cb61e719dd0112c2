// A frozen model's scalar code must give what the steps of the same graph give.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "transforms/layers.hpp"

namespace transforms_test::scalar_code {

using namespace weft::literals;

inline constexpr auto rows = weft::placeholder<"rows", double, weft::dynamic, 6>();
inline constexpr auto shared = weft::placeholder<"shared", double, 3, 2>();

/// Has each kind of op that scalar code takes, and one before it that it does not.
inline constexpr auto linearized = [](auto row) {
    const auto matrix = weft::reshape<2, 3>(row);
    const auto mixed = weft::matmul(weft::softmax(shared), weft::sin(matrix));
    const auto joined = weft::concat<1>(weft::transpose(matrix), weft::slice<1, 1>(mixed));
    const auto chosen = weft::where(joined > 0.1_w, weft::atan(joined), -joined / 3_w);
    const auto y = weft::sum<0>(chosen * weft::sum<1>(weft::transpose(matrix), weft::keep_dims));
    return weft::list(weft::jacobian(y, row), weft::jacobian(weft::concat<0>(y, y - 1_w), row));
};

inline constexpr auto jacobians = weft::vmap(linearized, rows);

/// Only the sizes of one result are needed, and another goes on into an ordinary step.
inline constexpr auto fetches =
    weft::list(weft::get<0>(jacobians), weft::cumsum<0>(weft::get<1>(jacobians)) *
                                            weft::cast<double>(weft::extent<0>(-rows)));

using Roots = weft::detail::Arguments<decltype(fetches)>::Roots;
static_assert(!std::is_same_v<
              weft::detail::frozen::Scalarized<Roots, weft::detail::frozen::Limits<32>>, Roots>);

template <std::size_t Limit>
void check_rows(std::size_t count) {
    CAPTURE(count);
    weft::Frozen<Limit, fetches> model;
    const std::vector<double> given = layers::wavy(6 * count);
    const std::vector<double> others = layers::wavy(6);
    const auto& [reverse, forward] = model(rows = given, shared = others);
    const auto expected = weft::eval(fetches, rows = given, shared = others);
    const auto elements = [](const auto& all) {
        return std::vector<double>(all.begin(), all.end());
    };
    reference::check_close({{}, elements(reverse)}, {{}, elements(std::get<0>(expected))}, 1e-13);
    reference::check_close({{}, elements(forward)}, {{}, elements(std::get<1>(expected))}, 1e-13);
}

TEST_CASE("scalar code gives what steps do, for any number of rows") {
    check_rows<1>(1);
    for (const std::size_t count : {0U, 1U, 3U, 8U, 19U}) check_rows<32>(count);
}

inline constexpr auto point = weft::placeholder<"point", float, weft::dynamic, 5>();
inline constexpr auto bend = [](auto a) {
    return weft::concat<0>(weft::slice<0, 2>(a), weft::tanh(weft::slice<0, 0, 2>(a))) *
           (0.3_w * (-7_w * a)) / (weft::sum(a * a) - 9_w);
};

/// Both take elements from the lanes of different directions.
inline constexpr auto mixed = weft::vmap(
    [](auto a) {
        const auto slopes = weft::jacobian(bend(a + bend(a)), a);
        return weft::list(weft::jacobian(slopes, a), weft::matmul(weft::transpose(slopes), slopes));
    },
    point);

using MixedRoots = weft::detail::Arguments<decltype(mixed)>::Roots;
static_assert(
    !std::is_same_v<weft::detail::frozen::Scalarized<MixedRoots, weft::detail::frozen::Limits<1>>,
                    MixedRoots>);

TEST_CASE("scalar code mixes the directions that share a register") {
    const std::vector given{0.3f, -0.7f, 1.1f, 0.2f, -0.4f};
    weft::Frozen<1, mixed> model;
    const auto& [curvature, normal] = model(point = given);
    const auto expected = weft::eval(mixed, point = given);
    using reference::array_of;
    reference::check_close(array_of(curvature), array_of(std::get<0>(expected)), 1e-5);
    reference::check_close(array_of(normal), array_of(std::get<1>(expected)), 1e-5);
}

}  // namespace transforms_test::scalar_code
