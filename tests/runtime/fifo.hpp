#pragma once

// A Session's FIFO queues, against what TensorFlow does at the edges. Q1 to Q19 name those cases.

#include "runtime/support.hpp"

namespace runtime_test {

TEST_CASE("a closed queue refuses enqueues, gives what it holds, and then ends (Q1, Q2)") {
    Session session;
    session.run(q.enqueue_many(weft::constant<int>(1_w, 2_w)));
    CHECK(session.run(q.size(), q.is_closed()) == std::tuple(2, false));
    session.run(q.close());
    session.run(q.close(weft::drain));
    CHECK(session.run(q.size(), q.is_closed()) == std::tuple(2, true));
    CHECK_THROWS_MATCHES(session[q].enqueue(3), weft::CancelledError, MessageContains("'q'"));
    CHECK_THROWS_AS(session[q].enqueue_many({3}), weft::CancelledError);
    CHECK(session.run(head) == 1);
    CHECK(session.run(head) == 2);
    CHECK_THROWS_MATCHES(session.run(head), weft::OutOfRangeError, MessageContains("'q'"));
    CHECK_THROWS_AS(session.run(head), weft::OutOfRangeError);
}

TEST_CASE("either close wakes every kind of dequeue (Q3)") {
    Session session;
    const auto queue = session[q];
    auto one = in_background([&] { queue.dequeue(); });
    auto many = in_background([&] { queue.dequeue_many(2); });
    auto some = in_background([&] { queue.dequeue_up_to(2); });
    await_waiters(queue, 3, 0);
    GENERATE(true, false) ? queue.close() : queue.close(weft::drain);
    for (auto* call : {&one, &many, &some}) CHECK_THROWS_AS(call->get(), weft::OutOfRangeError);
}

TEST_CASE("a close never waits for a blocked enqueue (Q4, Q5)") {
    Session session;
    const auto queue = session[q];
    queue.enqueue_many({-2, -1});
    const bool claims_room = GENERATE(true, false);
    auto blocked = in_background([&] {
        claims_room ? static_cast<void>(session.run(q.enqueue(increment))) : queue.enqueue(1);
    });
    await_waiters(queue, 0, 1);

    SECTION("draining lets it land") {
        queue.close(weft::drain);
        CHECK(queue.is_closed());
        CHECK_THROWS_AS(queue.enqueue(9), weft::CancelledError);
        CHECK(queue.dequeue_up_to(9) == Ints{-2, -1, 1});
        blocked.get();
    }
    SECTION("cancelling refuses it, before its step") {
        queue.close();
        CHECK_THROWS_AS(blocked.get(), weft::CancelledError);
        CHECK(queue.dequeue_up_to(9) == Ints{-2, -1});
        CHECK(session[counter].read() == 0);
    }
}

TEST_CASE("batches may exceed the capacity (Q6, Q7)") {
    Session session;
    const auto queue = session[q];
    auto producer = in_background([&] { queue.enqueue_many({1, 2, 3, 4, 5}); });
    await_waiters(queue, 0, 1);
    CHECK(queue.size() == 2);

    SECTION("a dequeue takes them all") {
        CHECK(session.run(q.dequeue_many<"all", 5>()) == Tensor<int, 5>{1, 2, 3, 4, 5});
        producer.get();
    }
    SECTION("a cancelled producer learns how many went in") {
        CHECK(queue.dequeue() == 1);
        queue.close();
        std::size_t enqueued = 0;
        try {
            producer.get();
        } catch (const weft::CancelledError& error) {
            enqueued = dynamic_cast<const weft::PartialEnqueue&>(error).enqueued;
        }
        CHECK(enqueued == 3);
    }
}

TEST_CASE("a batch within the capacity goes in whole or not at all") {
    Session session;
    session[q].enqueue(1);
    CHECK_THROWS_AS(session[q].enqueue_many({2, 3}, no_wait), weft::DeadlineExceededError);
    CHECK(drained(session[q]) == Ints{1});
}

TEST_CASE("a batch that cannot be filled keeps its elements in the queue (Q8 to Q10, Q16)") {
    Session session;
    const auto queue = session[q];
    queue.enqueue_many({1, 2});

    SECTION("at a timeout") {
        CHECK_THROWS_AS(queue.dequeue_many(5, weft::timeout(1ms)), weft::DeadlineExceededError);
        CHECK_THROWS_AS(queue.dequeue_up_to(5, no_wait), weft::DeadlineExceededError);
        CHECK(drained(queue) == Ints{1, 2});
    }
    SECTION("at a close, even above the capacity") {
        auto batch = in_background([&] { queue.dequeue_many(5); });
        await_waiters(queue, 1, 0);
        queue.enqueue_many({3, 4});
        CHECK(queue.size() == 0);
        CHECK(queue.status().claimed == 4);
        auto behind = in_background([&] { return queue.dequeue(); });
        await_waiters(queue, 2, 0);
        queue.close();
        CHECK_THROWS_MATCHES(batch.get(), weft::OutOfRangeError, MessageContains("fewer than 5"));
        CHECK(behind.get() == 1);
        CHECK_THROWS_AS(queue.dequeue_many(5), weft::OutOfRangeError);
        CHECK(session.run(q.dequeue_up_to<"rest", 5>() * 10_w) == Ints{20, 30, 40});
        CHECK_THROWS_AS(queue.dequeue_up_to(5), weft::OutOfRangeError);
    }
}

TEST_CASE("empty batches never wait, and negative ones are refused (Q11)") {
    Session session;
    const auto queue = session[q];
    queue.enqueue_many({1, 2});
    if (GENERATE(true, false)) queue.close();
    queue.enqueue_many(std::vector<int>{});
    CHECK(queue.dequeue_many(0).empty());
    CHECK(queue.dequeue_up_to(0).empty());
    CHECK_THROWS_AS(queue.dequeue_many(-1), weft::InvalidArgumentError);
    CHECK(queue.size() == 2);
}

TEST_CASE("blocked dequeues are served in order, and none overtakes a batch (Q12, Q13)") {
    Session session;
    const auto queue = session[q];
    std::vector<std::future<Ints>> calls;
    for (const int count : {3, 1, 2, 1}) {
        calls.push_back(in_background([&, count] { return queue.dequeue_many(count); }));
        await_waiters(queue, static_cast<int>(calls.size()), 0);
    }
    queue.enqueue_many({1, 2});
    CHECK(queue.status().waiting_dequeues == 4);
    queue.enqueue_many({3, 4, 5, 6, 7});
    CHECK(calls[0].get() == Ints{1, 2, 3});
    CHECK(calls[1].get() == Ints{4});
    CHECK(calls[2].get() == Ints{5, 6});
    CHECK(calls[3].get() == Ints{7});
}

TEST_CASE("blocked enqueues land in order, each batch in one piece (Q12, Q14)") {
    Session session;
    const auto queue = session[q];
    queue.enqueue_many({1, 2});
    const std::vector batches{Ints{3, 4, 5}, Ints{6}, Ints{7, 8}, Ints{9}};
    std::vector<std::future<void>> calls;
    for (const Ints& batch : batches) {
        calls.push_back(in_background([&] { queue.enqueue_many(batch); }));
        await_waiters(queue, 0, static_cast<int>(calls.size()));
    }
    CHECK(queue.dequeue_many(9) == Ints{1, 2, 3, 4, 5, 6, 7, 8, 9});
}

TEST_CASE("a timeout says what it waited for, and leaves the queue usable (Q15)") {
    Session session;
    CHECK_THROWS_MATCHES(session.run(head, reply, weft::timeout(1ms)), weft::DeadlineExceededError,
                         MessageContains("an element in queue 'q' (0 of 2") &&
                             MessageContains("and an element in queue 'r'"));
    session[q].enqueue_many({1, 2}, no_wait);
    CHECK_THROWS_MATCHES(session[q].enqueue(3, no_wait), weft::DeadlineExceededError,
                         MessageContains("room in queue 'q' (2 of 2"));
    CHECK(session[q].dequeue(no_wait) == 1);
    CHECK(session.queue_status().at(0).to_string() ==
          "queue 'q' (1 of 2; waiting: 0 dequeues, 0 enqueues)");
}

TEST_CASE("a capacity can be changed at run time, to anything but zero (Q18)") {
    Session session;
    const auto queue = session[q];
    auto producer = in_background([&] { queue.enqueue_many(std::vector<int>(1000, 7)); });
    await_waiters(queue, 0, 1);
    CHECK_THROWS_AS(queue.set_capacity(0), weft::InvalidArgumentError);
    queue.set_capacity(-5);
    producer.get();
    CHECK(queue.size() == 1000);
    CHECK(queue.status().capacity == weft::unbounded);
}

TEST_CASE("an element is a copy, and each Session has its own (S3, S5)") {
    Session session;
    Session other;
    std::vector<int> source{1, 2};
    session[q].enqueue_many(source);
    source = {8, 9};
    CHECK(other[q].size() == 0);
    CHECK(drained(session[q]) == Ints{1, 2});
}

}  // namespace runtime_test
