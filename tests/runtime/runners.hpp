#pragma once

// Queue runners. R1 to R8 name TensorFlow's cases.

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

#include "runtime/support.hpp"
#include "support/soak.hpp"

namespace runtime_test {

constexpr auto counting = weft::queue_runner<3>(q, q.enqueue(increment));
using Counting = tested::Session<counting>;

/// `r` feeds `q`, which feeds `last`. A zero fails the first runner.
constexpr auto last = weft::fifo_queue<"last", 2, int>();
constexpr auto dividing = weft::queue_runner<2>(q, q.enqueue(reply* reply / reply));
using Chain = tested::Session<dividing, weft::queue_runner(last, last.enqueue(head))>;

TEST_CASE("the last producer closes its queue, and join needs no stop (R1)") {
    Chain session;
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    Ints input(32);
    std::iota(input.begin(), input.end(), 1);
    auto feeder = in_background([&] {
        session[r].enqueue_many(input);
        session[r].close();
    });
    Ints output = session[last].dequeue_up_to(99);
    std::ranges::sort(output);
    CHECK(output == input);
    feeder.get();
    coord.join();
    CHECK_FALSE(coord.should_stop());
}

TEST_CASE("a stop ends blocked producers, which have computed nothing in vain (R2, R8)") {
    Counting session;
    weft::Coordinator coord;
    CHECK_THROWS_AS(session[counting].set_threads(0), weft::InvalidArgumentError);
    session[counting].set_threads(5);
    session.start_queue_runners(coord);
    session.start_queue_runners(coord);
    CHECK_THROWS_AS(session[counting].set_threads(2), weft::FailedPreconditionError);
    await_waiters(session[q], 0, 5);
    coord.request_stop();
    coord.join();
    CHECK(session[q].is_closed());
    CHECK(session[q].size() == 2);
    CHECK(session[counter].read() == 2);
}

TEST_CASE("consumers drain the queue and then get a runner's error, also downstream (R3, R4)") {
    Chain session;
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    session[r].enqueue(5);
    while (session[last].size() == 0) std::this_thread::yield();
    session[r].enqueue(0);
    coord.wait_for_stop();
    CHECK(session[last].dequeue() == 5);
    CHECK_THROWS_MATCHES(session[last].dequeue(), weft::InvalidArgumentError,
                         MessageContains("division by zero"));
    CHECK_THROWS_AS(session[q].dequeue(), weft::InvalidArgumentError);
    CHECK_THROWS_AS(coord.join(), weft::InvalidArgumentError);
}

TEST_CASE("cancelling a runner's queue before any stop is an error, unless listed (R5)") {
    const auto cancel = [](weft::Coordinator&& coord) {
        Counting session;
        session.start_queue_runners(coord);
        await_waiters(session[q], 0, 3);
        session[q].close();
        CHECK(session[q].dequeue_up_to(9).size() == 2);
        CHECK_THROWS_AS(session[q].dequeue(), weft::OutOfRangeError);
        coord.join();
    };
    CHECK_THROWS_AS(cancel(weft::Coordinator{}), weft::CancelledError);
    CHECK_NOTHROW(cancel(weft::Coordinator{weft::clean_stop_on<weft::CancelledError>}));
}

TEST_CASE("a runner that was never started, or only after a stop (R6)") {
    Counting session;
    SECTION("never") {
        CHECK_THROWS_MATCHES(session[q].dequeue(), weft::FailedPreconditionError,
                             MessageContains("start_queue_runners") && MessageContains("'q'"));
    }
    SECTION("after a stop") {
        weft::Coordinator coord;
        coord.request_stop();
        session.start_queue_runners(coord);
        CHECK_THROWS_AS(session[q].dequeue(), weft::OutOfRangeError);
        coord.join();
    }
}

TEST_CASE("a stop wakes a producer that waits on a queue without a runner (R7)") {
    Chain session;
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    await_waiters(session[r], 2, 0);
    coord.request_stop();
    coord.join(10s);
    CHECK_FALSE(session[r].is_closed());
}

TEST_CASE("a runner's threads share one pass over a dataset, and pass on its error") {
    constexpr auto factor = weft::placeholder<"factor", int>();
    constexpr auto filling = weft::queue_runner<3>(q, q.enqueue(n * factor));
    tested::Session<filling> session;
    weft::Coordinator coord;
    const auto start = [&](int failing) {
        const auto pair = [=](int number) {
            if (number == failing) throw weft::DataLossError("a bad row");
            return std::pair(number, 2);
        };
        session.start_queue_runners(
            coord, filling.from(std::views::iota(1, 6) | std::views::transform(pair), n, factor));
    };
    SECTION("to its end") {
        start(0);
        Ints doubled = session[q].dequeue_up_to(9);
        std::ranges::sort(doubled);
        CHECK(doubled == Ints{2, 4, 6, 8, 10});
        coord.join();
    }
    SECTION("to an error") {
        session[filling].set_threads(1);
        start(3);
        CHECK(session[q].dequeue_many(2) == Ints{2, 4});
        CHECK_THROWS_AS(session[q].dequeue(), weft::DataLossError);
        CHECK_THROWS_AS(coord.join(), weft::DataLossError);
    }
}

TEST_CASE("10,000 starts and stops never hang, in whatever order things end") {
    int delivered = 0;
    const int cycles = 10'000 * soak_factor();
    for (int cycle = 0; cycle < cycles; ++cycle) {
        std::optional<Counting> session(std::in_place);
        weft::Coordinator coord;
        (*session)[counting].set_threads(1 + cycle % 2);
        session->start_queue_runners(coord);
        if (cycle % 5 == 0) delivered += (*session)[q].dequeue() > 0 ? 1 : 0;
        if (cycle % 4 == 1) session->close();
        if (cycle % 4 == 2) session.reset();
        if (cycle % 4 == 3) continue;  // Leaves it to the destructors.
        if (cycle % 4 == 0) coord.request_stop();
        coord.join();
    }
    CHECK(delivered == cycles / 5);
}

}  // namespace runtime_test
