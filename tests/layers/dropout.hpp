#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <vector>

#include <weft/nn/dropout.hpp>
#include <weft/nn/scope.hpp>
#include <weft/ops/slice.hpp>

#include "layers/support.hpp"
#include "support/same_node.hpp"

namespace layers_test::dropout {

inline constexpr std::size_t width = 2001;
inline constexpr auto pair = placeholder<"pair", float, 2, width>();
inline constexpr auto chance = placeholder<"chance", float>();

// Two inputs that differ in nothing but a parameter of their op.
inline constexpr auto upper = weft::slice<0, 0, 1>(pair);
inline constexpr auto lower = weft::slice<0, 1, 2>(pair);
inline constexpr auto drop = weft::dropout<"drop">(0.25_w);
inline constexpr auto scoped = weft::scope<"block">(weft::dropout(chance));

static_assert(same_node(drop(upper), upper));
static_assert(same_node(drop(upper, weft::streaming), upper));
static_assert(same_node(weft::dropout(0_w)(upper, weft::training), upper));

inline Point kept(const Array& draws, double rate) {
    Point expected = draws.elements;
    for (double& element : expected) element = element >= rate ? 1 / (1 - rate) : 0;
    return expected;
}

/// What the stream of a name gives in successive calls.
template <weft::Name Label>
Arrays draws_of(int count) {
    static constexpr auto uniform = weft::random_uniform<Label, float, 1, width>();
    weft::Session<uniform> session{{.seed = 5}};
    Arrays draws;
    while (count-- > 0) draws.push_back(reference::array_of(session.run(uniform)));
    return draws;
}

TEST_CASE("dropout's masks are the successive draws of its name, one for each input and call") {
    static constexpr auto first = drop(upper, weft::training);
    static constexpr auto second = drop(lower, weft::training);
    weft::Session<first> session{{.seed = 5}};
    const std::vector<float> ones(2 * width, 1);
    const Arrays draws = draws_of<"drop">(4);

    for (std::size_t call = 0; call < 2; ++call) {
        const auto [a, b, slope] =
            session.run(first, second, weft::gradient(first, upper), pair = ones);
        reference::check_elements(a, kept(draws[2 * call], 0.25));
        reference::check_elements(b, kept(draws[2 * call + 1], 0.25));
        reference::check_elements(slope, kept(draws[2 * call], 0.25));
        CHECK(static_cast<double>(std::count(a.begin(), a.end(), 0.0F)) ==
              Approx(0.25 * width).epsilon(0.15));
    }
}

TEST_CASE("a scoped dropout tells its inputs apart, and checks a fed rate") {
    static constexpr auto both =
        weft::list(scoped(upper, weft::training), scoped(lower, weft::training));
    weft::Session<both> session{{.seed = 5}};
    const std::vector<float> ones(2 * width, 1);
    const auto run = [&](float rate) { return session.run(both, pair = ones, chance = rate); };

    const Arrays draws = draws_of<"block/dropout">(2);
    const auto [a, b] = run(0.5F);
    reference::check_elements(a, kept(draws[0], 0.5));
    reference::check_elements(b, kept(draws[1], 0.5));

    reference::check_elements(std::get<0>(run(0)), Point(width, 1));
    for (const float rate : {1.0F, -0.1F, std::nanf("")}) {
        CHECK_THROWS_MATCHES(run(rate), weft::InvalidArgumentError,
                             MessageContains("dropout: the rate is outside [0, 1)"));
    }
}

}  // namespace layers_test::dropout
