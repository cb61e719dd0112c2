#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <weft/nn/dense.hpp>
#include <weft/nn/dropout.hpp>
#include <weft/nn/scope.hpp>
#include <weft/nn/sequential.hpp>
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

/// What dropout makes of ones.
inline Array kept(Array draws, double rate) {
    for (double& element : draws.elements) element = element >= rate ? 1 / (1 - rate) : 0;
    return draws;
}

inline constexpr auto streams =
    weft::list(weft::random_uniform<"drop", float, 1, width>(),
               weft::random_uniform<"block/dropout", float, 1, width>());
inline constexpr auto first = drop(upper, weft::training);
inline constexpr auto dropped =
    weft::list(first, drop(lower, weft::training), weft::gradient(first, upper),
               scoped(upper, weft::training), scoped(lower, weft::training));

struct Fixture {
    tested::Session<first> session{{.seed = 5}};

    Arrays drop_ones(float rate) {
        return arrays_of(
            session.run(dropped, pair = std::vector<float>(2 * width, 1), chance = rate));
    }
};

TEST_CASE_METHOD(Fixture, "each input and call takes the next draw of its dropout's name") {
    tested::Session<first> twin{{.seed = 5}};
    for (const float rate : {0.5F, 0.0F, 0.875F}) {
        const Arrays results = drop_ones(rate);
        const Arrays for_upper = arrays_of(twin.run(streams));
        const Arrays for_lower = arrays_of(twin.run(streams));
        reference::check_close(results[0], kept(for_upper[0], 0.25), 1e-6);
        reference::check_close(results[1], kept(for_lower[0], 0.25), 1e-6);
        reference::check_close(results[2], results[0], 0);
        reference::check_close(results[3], kept(for_upper[1], rate), 0);
        reference::check_close(results[4], kept(for_lower[1], rate), 0);

        const auto zeros = std::count(results[0].elements.begin(), results[0].elements.end(), 0);
        CHECK(static_cast<double>(zeros) == Approx(0.25 * width).epsilon(0.15));
    }
}

TEST_CASE("a random scope gives a model other masks, and keeps its weights") {
    constexpr auto model = weft::sequential(weft::dense<"spread", width>(), drop);
    constexpr auto one = weft::reshape<1, 1>(chance);
    constexpr auto plain = model(one, weft::training);
    constexpr auto again = weft::random_scope<"again">(model)(one, weft::training);
    STATIC_REQUIRE(same_node(weft::random_scope<"again">(model)(one), model(one)));

    tested::Session<plain, again> session;
    tested::Session<first> twin;
    const Arrays results = arrays_of(session.run(model(one), plain, again, chance = 1));
    const Arrays draws = arrays_of(twin.run(weft::random_uniform<"drop", float, 1, width>(),
                                            weft::random_uniform<"again/drop", float, 1, width>()));
    for (const std::size_t view : {0U, 1U}) {
        Array expected = kept(draws[view], 0.25);
        for (std::size_t i = 0; i < width; ++i) expected.elements[i] *= results[0].elements[i];
        reference::check_close(results[1 + view], expected, 1e-6);
    }
}

TEST_CASE_METHOD(Fixture, "dropout checks a fed rate") {
    for (const float rate : {1.0F, -0.1F, std::nanf("")}) {
        CHECK_THROWS_MATCHES(drop_ones(rate), weft::InvalidArgumentError,
                             MessageContains("dropout: the rate is outside [0, 1)"));
    }
}

TEST_CASE("the draws behind a mask are the same in any number of parts") {
    namespace kernels = weft::detail::kernels;
    std::vector<float> whole(width);
    kernels::fill_uniform(whole.data(), width, {1, 2});
    for (const int count : {2, 7, 100}) {
        std::vector<float> pieced(width, -1);
        for (int index = 0; index < count; ++index) {
            kernels::fill_uniform(pieced.data(), width, {1, 2}, {index, count});
        }
        CHECK(pieced == whole);
    }
}

}  // namespace layers_test::dropout
