#pragma once

// What one call guarantees when it waits on queues.

#include <stop_token>

#include "runtime/support.hpp"
#include "support/allocations.hpp"

namespace runtime_test {

TEST_CASE("one dequeue runs once a call, and two names take two elements (S4)") {
    Session session;
    session[q].enqueue_many({1, 2});
    CHECK(session.run(head * 10_w, head + q.dequeue<"next">() * 100_w) == std::tuple(10, 201));
}

TEST_CASE("a fed dequeue takes nothing (S1)") {
    Session session;
    CHECK(session.run(head + 1_w, head = 5) == 6);
}

TEST_CASE("a dequeue and an enqueue on one queue finish, empty or full, in either order (S11)") {
    Session session;
    const bool is_full = GENERATE(true, false);
    if (is_full) session[q].enqueue_many({-2, -1});
    CHECK(std::get<0>(session.run(head, q.enqueue(increment), patiently)) == (is_full ? -2 : 1));
    CHECK(std::get<1>(session.run(q.enqueue(n), head, n = 2, patiently)) == (is_full ? -1 : 2));
    CHECK(drained(session[q]) == (is_full ? Ints{1, 2} : Ints{}));
}

TEST_CASE("an enqueue uses the room that its dequeue leaves, ahead of blocked producers") {
    Session session;
    session[q].enqueue_many({0, 10});
    auto rival = in_background([&] { session[q].enqueue(99); });
    await_waiters(session[q], 0, 1);
    for (const int expected : {0, 10, 1, 11, 2}) {
        CHECK(std::get<0>(session.run(head, q.enqueue(head + 1_w), no_wait)) == expected);
        CHECK(session[q].size() == 2);
    }
    CHECK(session[q].dequeue_many(3) == Ints{12, 3, 99});
    rival.get();
}

TEST_CASE("a waiting call holds no variable and no room") {
    Session session;
    session[q].enqueue_many({1, 2});
    auto call = in_background([&] { session.run(q.enqueue(total.assign_add(head + reply))); });
    await_waiters(session[r], 1, 0);
    session[q].enqueue(3, patiently);
    CHECK(session[total].assign(100) == 100);
    session[r].enqueue(10);
    CHECK(session[q].dequeue_many(3) == Ints{2, 3, 111});
    call.get();
}

TEST_CASE("an enqueue waits for no dequeue that it does not depend on") {
    Session session;

    SECTION("a request and its reply, with one view of the variables") {
        auto server = in_background([&] { session.run(r.enqueue(head * 7_w)); });
        const auto [_, answer, before, left] =
            session.run(q.enqueue(increment + counter), reply, counter * 1_w + reply, counter);
        CHECK(std::tuple(answer, before, left) == std::tuple(7, 7, 1));
        server.get();
    }
    SECTION("two relays, whichever is fed first") {
        auto relays =
            in_background([&] { session.run(r.enqueue(head + 1_w), q.enqueue(reply * 2_w)); });
        const bool q_first = GENERATE(true, false);
        q_first ? session[q].enqueue(5) : session[r].enqueue(5);
        relays.get();
        CHECK((q_first ? session[q].dequeue() : session[r].dequeue()) == (q_first ? 12 : 11));
    }
}

TEST_CASE("after orders the ops on queues") {
    Session session;
    constexpr auto put = q.enqueue(n);

    SECTION("a size shows the queue before the call, unless it is placed") {
        CHECK(session.run(q.size(), weft::after(put, q.size()), n = 1) == std::tuple(0, 1));
    }
    SECTION("a write before a wait is a step of its own") {
        auto call = in_background(
            [&] { return session.run(weft::after(increment, head + counter * 10_w)); });
        await_waiters(session[q], 1, 0);
        CHECK(session[counter].read() == 1);
        session[q].enqueue(5);
        CHECK(call.get() == 15);
    }
    SECTION("a dequeue that is also used outside runs once, outside") {
        session[q].enqueue_many({1, 2});
        CHECK(session.run(weft::after(put, head * 10_w), head, n = 3, no_wait) ==
              std::tuple(10, 1));
        CHECK(drained(session[q]) == Ints{2, 3});
    }
    SECTION("a close lets its own call's enqueue land") {
        auto call = in_background(
            [&] { session.run(q.enqueue_many(weft::constant<int>(1_w, 2_w, 3_w)), q.close()); });
        CHECK(session[q].dequeue_up_to(9) == Ints{1, 2, 3});
        call.get();
    }
}

TEST_CASE("a call that gives up before its step changes nothing (Q17, S12, R8)") {
    Session session;
    session[q].enqueue_many({1, 2});
    std::stop_source source;
    const auto call = [&](auto limit) {
        session.run(head, q.dequeue<"next">(), reply, increment, limit, source.get_token());
    };

    SECTION("at a timeout") { CHECK_THROWS_AS(call(no_wait), weft::DeadlineExceededError); }
    SECTION("at the end of another queue") {
        session[r].close();
        CHECK_THROWS_AS(call(patiently), weft::OutOfRangeError);
    }
    SECTION("at a stop, and the closed queue reports no end meanwhile") {
        auto claimant = in_background([&] { call(patiently); });
        await_waiters(session[r], 1, 0);
        session[q].close();
        CHECK_THROWS_AS(session[q].dequeue(weft::timeout(1ms)), weft::DeadlineExceededError);
        source.request_stop();
        CHECK_THROWS_AS(claimant.get(), weft::CancelledError);
    }
    SECTION("for want of room") {
        CHECK_THROWS_AS(session.run(r.enqueue(1_w), q.enqueue(increment), no_wait),
                        weft::DeadlineExceededError);
        session[r].enqueue_many({1, 2}, no_wait);
    }
    CHECK(drained(session[q]) == Ints{1, 2});
    CHECK(session[counter].read() == 0);
}

TEST_CASE("two dequeues in one call do not wait for each other on a closed queue") {
    Session session;
    session[q].enqueue(1);
    session[q].close();
    CHECK_THROWS_AS(session.run(head + q.dequeue<"next">(), patiently), weft::OutOfRangeError);
    CHECK(session[q].dequeue() == 1);
}

TEST_CASE("a failed check consumes only the element that it looked at (Q17)") {
    Session session;
    const auto divide = [&](int divisor) {
        return session.run(total.assign_add(reply / head / n), n = divisor);
    };
    session[q].enqueue_many({0, 2});
    session[r].enqueue(12);
    CHECK_THROWS_AS(divide(1), weft::InvalidArgumentError);
    CHECK_THROWS_AS(divide(0), weft::InvalidArgumentError);
    CHECK(divide(3) == 2);
}

TEST_CASE("closing a Session cancels blocked and later calls (S10)") {
    Session session;
    session[r].enqueue_many({1, 2});
    auto consumer = in_background([&] { session.run(head); });
    auto producer = in_background([&] { session[r].enqueue(3); });
    await_waiters(session[q], 1, 0);
    await_waiters(session[r], 0, 1);
    auto also_closing = in_background([&] { session.close(); });
    session.close();
    also_closing.get();
    CHECK_THROWS_MATCHES(consumer.get(), weft::CancelledError, MessageContains("closed"));
    CHECK_THROWS_AS(producer.get(), weft::CancelledError);
    CHECK_THROWS_AS(session.run(increment), weft::CancelledError);
    CHECK_THROWS_AS(session[r].dequeue(), weft::CancelledError);
    CHECK_THROWS_AS(session[outer].execute([] {}), weft::CancelledError);
    CHECK_THROWS_AS(session.initialize(), weft::CancelledError);
}

TEST_CASE("after warm-up, calls on bounded queues allocate nothing") {
    constexpr auto images = weft::fifo_queue<"images", 64, Tensor<float, 2000>>();
    constexpr auto noise = weft::random_uniform<"noise", float, 2000>();
    tested::Session<images, counter, outer> session;
    const auto pass = [&](int count) {
        for (int i = 0; i < count; ++i) session.run(outer.execute(images.enqueue(noise)));
        for (int i = 0; i < count; i += 4)
            session.run(weft::sum(images.dequeue_many<"batch", 4>()), patiently);
    };
    pass(4);
    tested::check_no_allocation(allocations_in([&] { pass(64); }));
}

TEST_CASE("a model trains on dequeued batches as it does on fed ones") {
    constexpr auto examples = weft::fifo_queue<"examples", 4, Tensor<float, 3>, int>();
    constexpr auto batch = examples.dequeue_many<"batch", 2>();
    constexpr auto inputs = weft::get<0>(batch);
    constexpr auto labels = weft::get<1>(batch);
    constexpr auto loss =
        weft::mean(weft::sparse_softmax_cross_entropy(weft::dense<"out", 2>()(inputs), labels));
    constexpr auto train = weft::sgd(0.5_w).minimize(loss);
    STATIC_REQUIRE(weft::plan_of(train).writes_in_place(weft::variable_named<"out/bias">(loss)));

    const Tensor<float, 2, 3> xs{{1, 0, 2}, {0, 3, -1}};
    const Ints ys{0, 1};
    tested::Session<train> queued;
    tested::Session<train> fed;
    for (int step = 0; step < 3; ++step) {
        queued[examples].enqueue_many(xs, ys);
        CHECK(queued.run(train, loss) == fed.run(train, loss, inputs = xs, labels = ys));
    }
}

}  // namespace runtime_test
