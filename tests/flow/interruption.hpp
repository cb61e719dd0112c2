// Loops that would never end by themselves.
#pragma once

#include <chrono>
#include <cmath>
#include <limits>
#include <stop_token>
#include <vector>

#include "flow/support.hpp"
#include "support/threads.hpp"

namespace flow_test::interruption {

using namespace std::chrono_literals;
using weft::CancelledError;
using weft::DeadlineExceededError;

/// Goes round for ever from any start but 0.
constexpr auto spin = [](auto start) {
    return weft::while_loop([](auto i) { return i != 0_w; }, [](auto i) { return -i; }, start);
};
constexpr auto endless = spin(n);

constexpr auto tick = weft::host_op<"tick", int(int)>();
constexpr auto ticked = [](auto i) { return tick(i); };
using TickingSession = tested::Session<a, b, tick>;

TEST_CASE("a timeout ends a loop, at any depth and with any number of threads") {
    constexpr auto nested = weft::get<0>(
        weft::scan([](auto sum, auto item) { return sum + spin(item); }, 0_w, numbers));
    const auto timed_out = MessageContains("while_loop: timed out after");
    CHECK_THROWS_MATCHES(tested::eval(endless, n = 1, weft::timeout(1ms)), DeadlineExceededError,
                         timed_out);
    CHECK(tested::eval(endless, n = 0, weft::timeout(0ms)) == 0);

    Session session{{.threads = GENERATE(1, 3)}};
    const std::vector<int> many(1'000'000, 1);
    CHECK_THROWS_MATCHES(
        session.run(nested, endless, weft::sum(weft::exp(weft::cast<float>(numbers))), n = 1,
                    numbers = many, weft::timeout(20ms)),
        DeadlineExceededError, MessageContains("timed out after"));
}

TEST_CASE("a call whose loop is ended changes no variable, and returns what it dequeued") {
    constexpr auto counting = weft::while_loop(
        [](auto i) { return i != 0_w; }, [](auto i) { return weft::after(b.assign(1_w - b), -i); },
        q.dequeue<"start">());
    Session session;
    session[q].enqueue(7);
    CHECK_THROWS_AS(session.run(increment, counting, weft::timeout(1ms)), DeadlineExceededError);
    CHECK(session.run(a, b) == std::tuple(0, 0));
    CHECK(session[q].dequeue(weft::timeout(0ms)) == 7);
}

TEST_CASE("a stop token and close end a loop before its next iteration") {
    TickingSession session;
    std::stop_source source = weft::detail::new_stop_source();
    const bool closes = GENERATE(false, true);
    int ticks = 0;
    session[tick].bind([&](int value) {
        if (++ticks == 3) closes ? session.close() : void(source.request_stop());
        return value;
    });
    const auto cause =
        MessageContains(closes ? "the Session was closed after 3" : "stop token after 3");

    SECTION("while_loop") {
        constexpr auto loop = weft::while_loop([](auto i) { return i != 0_w; }, ticked, n);
        CHECK_THROWS_MATCHES(session.run(loop, n = 1, source.get_token()), CancelledError, cause);
    }
    SECTION("scan") {
        constexpr auto loop = weft::scan([](auto, auto item) { return tick(item); }, 0_w, numbers);
        CHECK_THROWS_MATCHES(session.run(loop, numbers = Ints(10), source.get_token()),
                             CancelledError, cause);
    }
    CHECK(ticks == 3);
}

TEST_CASE("another thread's stop ends a loop in eval") {
    std::stop_source source = weft::detail::new_stop_source();
    auto call = in_background([&] { return tested::eval(endless, n = 1, source.get_token()); });
    source.request_stop();
    CHECK_THROWS_MATCHES(call.get(), CancelledError, MessageContains("stop token"));
}

TEST_CASE("a coordinator's stop ends a long loop, and lets a short one finish") {
    constexpr auto counted =
        weft::while_loop([](auto i) { return i < n; }, [](auto i) { return i + 1_w; }, 0_w);
    Session session;
    weft::Coordinator coord;
    const auto adoption = coord.adopt_this_thread();
    CHECK(session.run(counted, n = 1000) == 1000);
    coord.request_stop();
    CHECK(session.run(counted, n = 100) == 100);
    CHECK_THROWS_MATCHES(session.run(endless, n = 1), CancelledError,
                         MessageContains("Coordinator's stop"));
}

TEST_CASE("the manual's square root ends for every number") {
    constexpr auto x = weft::placeholder<"x", float>();
    constexpr auto closer = [=](auto r) { return (r + x / r) / 2_w; };
    constexpr auto root =
        weft::while_loop([=](auto r) { return closer(r) < r; }, closer, weft::maximum(x, 1_w));
    for (int whole = 1; whole <= 1000; ++whole) {
        for (const float scale : {1e-30F, 1.0F, 1e35F}) {
            const float square = static_cast<float>(whole) * scale;
            REQUIRE_THAT(tested::eval(root, x = square), WithinRel(std::sqrt(square), 1e-6F));
        }
    }
    CHECK_THAT(tested::eval(root, x = 0), WithinAbs(0, 1e-30));
    for (const float other :
         {-18.0F, weft::detail::positive_infinity<float>(), weft::detail::quiet_nan<float>()})
        CHECK_NOTHROW(tested::eval(root, x = other));
}

}  // namespace flow_test::interruption
