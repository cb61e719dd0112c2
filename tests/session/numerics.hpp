// The mode that finds the first NaN or infinity.
#pragma once

#include <array>
#include <limits>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"

namespace session_test::numerics {

using namespace weft::literals;

inline constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 2>();
inline constexpr auto w = weft::variable<"scale/w", float, 2>(1_w);
inline constexpr auto calls = weft::variable<"calls", int>(0_w);

std::string error_of(const auto& call) {
    try {
        call();
    } catch (const weft::InvalidArgumentError& error) {
        return error.what();
    }
    return "none";
}

TEST_CASE("check_numerics names the op within a fused loop, its layer and its operands") {
    static constexpr auto y = weft::tanh(weft::sqrt(x * w - 2_w)) + 1_w;
    const std::array xs{3.0f, 6.0f, 1.5f, 11.0f};
    weft::Session<y> unchecked;
    CHECK(reference::is_nan(unchecked.run(y, x = xs)(1, 0)));
    weft::Session<y> session{{.check_numerics = true}};
    CHECK(error_of([&] { session.run(y, x = xs); }) ==
          "weft: at the layer 'scale', sqrt gave NaN at [1, 0], from subtract = -0.5: no variable "
          "has changed");
}

TEST_CASE("check_numerics tells a product from its epilogue, and undoes earlier writes") {
    static constexpr auto layer = weft::dense<"out", 3>(weft::exp, weft::ones);
    static constexpr auto train =
        weft::group(calls.assign_add(1_w), weft::adam().minimize(weft::mean(layer(x))));
    weft::Session<train> session{{.check_numerics = true}};
    const auto before = weft::save_to_memory(session);
    const auto error_at = [&](float first, float second) {
        return error_of([&] { session.run(train, x = std::array{0.0f, 0.0f, first, second}); });
    };
    CHECK_THAT(error_at(40, 60),
               ContainsSubstring("layer 'out', exp gave inf at [1, 0], from add = 100"));
    CHECK_THAT(error_at(3e38f, 3e38f),
               ContainsSubstring("matmul gave inf at [1, 0], from placeholder 'x' [2, 2] within 0 "
                                 "to 3e+38 and variable 'out/kernel' [2, 3] within 1 to 1"));
    CHECK_THAT(error_at(1, reference::quiet_nan<float>()),
               ContainsSubstring("placeholder 'x' [2, 2] with NaN"));
    // Only the square of this gradient overflows, in the update itself.
    CHECK_THAT(error_at(30, 30), ContainsSubstring("layer 'out', blend_square gave inf"));
    CHECK(weft::save_to_memory(session) == before);

    weft::Session<train> unchecked;
    for (auto* each : {&session, &unchecked}) each->run(train, x = std::array{0.5f, -1.0f});
    CHECK(weft::save_to_memory(session) == weft::save_to_memory(unchecked));
}

TEST_CASE(
    "check_numerics passes masks, running minima, untaken branches, empty batches and copies") {
    static constexpr auto infinity = weft::scalar<std::numeric_limits<float>::infinity()>;
    static constexpr auto least = weft::variable<"least", float, 2>(infinity);
    static constexpr auto masked = weft::softmax(weft::where(x > 0_w, x, -infinity));
    static constexpr auto lowered = least.assign(weft::where(w > 1_w, w, least));
    static constexpr auto chosen = weft::cond(weft::min(x) > 0_w, weft::log(x), x);
    weft::Session<lowered> session{{.check_numerics = true}};
    // This reads the old value after the new one exists, so the write waits in a buffer.
    CHECK(session.run(weft::all(least >= weft::min(lowered))));
    const auto [weights, same, _] =
        session.run(masked, chosen, lowered, x = std::array{-1.0f, 2.0f});
    reference::check_elements(weights, {0, 1});
    reference::check_elements(same, {-1, 2});

    CHECK(reference::is_nan(session.run(weft::mean(x), x = std::vector<float>{})));

    session[w].assign(std::array{1.0f, reference::quiet_nan<float>()});
    CHECK(reference::is_nan(session[w].read()(1)));
}

TEST_CASE("check_numerics guards a variable from copies of results, and from an empty batch") {
    static constexpr auto infinity = weft::scalar<std::numeric_limits<float>::infinity()>;
    static constexpr auto masked = w.assign(weft::min<0>(weft::where(x > 0_w, x, -infinity)));
    static constexpr auto averaged = w.assign(weft::broadcast_to<2>(weft::mean(x)));
    weft::Session<w> session{{.check_numerics = true}};
    CHECK_THAT(error_of([&] { session.run(masked, x = std::array{1.0f, -1.0f}); }),
               ContainsSubstring("assign gave -inf at [1]"));
    CHECK_THAT(error_of([&] { session.run(averaged, x = std::vector<float>{}); }),
               ContainsSubstring("assign gave NaN"));
    reference::check_elements(session[w].read(), {1, 1});
}

TEST_CASE("check_numerics looks into loops, and drops the queue's element that is at fault") {
    static constexpr auto q = weft::fifo_queue<"q", 4, float>();
    static constexpr auto roots =
        weft::while_loop([](auto a) { return a > -1_w; }, [](auto a) { return weft::log(a); },
                         q.dequeue<"start">() * weft::mean(w));
    weft::Session<roots> session{{.check_numerics = true}};
    session[q].enqueue_many({1.0f, 0.25f});
    CHECK_THAT(error_of([&] { session.run(roots); }),
               ContainsSubstring("layer 'scale', log gave -inf") &&
                   ContainsSubstring("= 0, within while_loop: no variable has changed since"));
    reference::check_elements(session.run(roots), {-1.3862944});
}

}  // namespace session_test::numerics
