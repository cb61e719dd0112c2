#pragma once

#include <cstddef>
#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include <weft/sync/fifo_queue.hpp>

#include "support/catch.hpp"
#include "sync/threads.hpp"

namespace sync_test {

using Fifo = weft::FifoQueue<int>;

TEST_CASE("Q1: a closed queue refuses enqueues and gives what it holds") {
    Fifo queue(5, "jobs");
    queue.enqueue_many({1, 2});
    CHECK_FALSE(queue.is_closed());
    queue.close();
    CHECK(queue.is_closed());
    CHECK_THROWS_MATCHES(queue.enqueue(3), weft::CancelledError,
                         MessageContains("queue 'jobs' is closed"));
    CHECK_THROWS_AS(queue.enqueue_many({3, 4}), weft::CancelledError);
    CHECK(queue.dequeue() == 1);
    CHECK(queue.dequeue() == 2);
    CHECK_THROWS_MATCHES(queue.dequeue(), weft::OutOfRangeError,
                         MessageContains("queue 'jobs' is closed and empty"));
    CHECK_THROWS_AS(queue.dequeue(), weft::OutOfRangeError);
}

TEST_CASE("Q2: closing keeps the elements, and can be repeated") {
    Fifo queue(5);
    queue.enqueue_many({1, 2});
    queue.close();
    queue.close(weft::drain);
    CHECK(rest_of(queue) == Ints{1, 2});
}

TEST_CASE("Q3: either close wakes every kind of dequeue") {
    Fifo queue(5);
    auto one = blocked_consumer(queue, [&] { queue.dequeue(); });
    auto many = blocked_consumer(queue, [&] { queue.dequeue_many(2); });
    auto up_to = blocked_consumer(queue, [&] { queue.dequeue_up_to(2); });
    GENERATE(false, true) ? queue.close(weft::drain) : queue.close();
    CHECK_THROWS_AS(one.get(), weft::OutOfRangeError);
    CHECK_THROWS_AS(many.get(), weft::OutOfRangeError);
    CHECK_THROWS_AS(up_to.get(), weft::OutOfRangeError);
}

TEST_CASE("Q4 (!): a draining close returns at once, and the blocked enqueue lands") {
    Fifo queue(1);
    queue.enqueue(1);
    auto second = blocked_producer(queue, [&] { queue.enqueue(2); });
    queue.close(weft::drain);
    CHECK(queue.is_closed());
    CHECK_THROWS_AS(queue.enqueue(3), weft::CancelledError);
    CHECK(queue.dequeue_up_to(5) == Ints{1, 2});
    CHECK_NOTHROW(second.get());
}

TEST_CASE("Q5: close cancels a blocked enqueue, after a draining close too") {
    Fifo queue(1);
    queue.enqueue(1);
    auto second = blocked_producer(queue, [&] { queue.enqueue(2); });
    if (GENERATE(false, true)) queue.close(weft::drain);
    queue.close();
    CHECK_THROWS_AS(second.get(), weft::CancelledError);
    CHECK(rest_of(queue) == Ints{1});
}

TEST_CASE("Q6: batches may exceed the capacity") {
    Fifo queue(3);
    const Ints seven{1, 2, 3, 4, 5, 6, 7};
    auto producer = blocked_producer(queue, [&] { queue.enqueue_many(seven); });
    CHECK(queue.size() == 3);
    CHECK(queue.dequeue_many(7) == seven);
    CHECK_NOTHROW(producer.get());
}

/// How many elements the error of `call` says went in.
inline std::optional<std::size_t> enqueued_by(const std::shared_future<void>& call) {
    try {
        call.get();
    } catch (const weft::PartialEnqueue& partial) {
        return partial.enqueued;
    }
    return std::nullopt;
}

TEST_CASE("Q7 (!): an interrupted enqueue_many says how many went in") {
    Fifo queue(3);
    const Ints seven{1, 2, 3, 4, 5, 6, 7};
    std::shared_future<void> call;
    SECTION("timeout") {
        call = in_background([&] { queue.enqueue_many(seven, briefly); });
        CHECK_THROWS_MATCHES(call.get(), weft::DeadlineExceededError,
                             MessageContains("3 of its 7 elements went in"));
    }
    SECTION("close") {
        call = blocked_producer(queue, [&] { queue.enqueue_many(seven); });
        queue.close();
        CHECK_THROWS_AS(call.get(), weft::CancelledError);
    }
    CHECK(enqueued_by(call) == 3U);
    CHECK(rest_of(queue) == Ints{1, 2, 3});
}

TEST_CASE("Q7 (!): a batch that could fit goes in whole or not at all") {
    Fifo queue(3);
    queue.enqueue_many({1, 2});
    CHECK_THROWS_AS(queue.enqueue_many({3, 4}, briefly), weft::DeadlineExceededError);
    CHECK(rest_of(queue) == Ints{1, 2});
}

TEST_CASE("Q8: a closed queue keeps a batch that is too short") {
    Fifo queue(5);
    queue.enqueue_many({1, 2, 3});
    queue.close();
    CHECK_THROWS_MATCHES(queue.dequeue_many(5), weft::OutOfRangeError,
                         MessageContains("fewer than 5 elements"));
    CHECK(rest_of(queue) == Ints{1, 2, 3});
}

TEST_CASE("Q9: at a close, a waiting batch goes back in order, even above the capacity") {
    Fifo queue(2);
    auto batch = blocked_consumer(queue, [&] { queue.dequeue_many(5); });
    queue.enqueue_many({1, 2, 3, 4});
    CHECK(queue.size() == 0);
    auto behind = blocked_consumer(queue, [&] { return queue.dequeue(); });
    queue.close();
    CHECK_THROWS_AS(batch.get(), weft::OutOfRangeError);
    CHECK(behind.get() == 1);
    CHECK(rest_of(queue) == Ints{2, 3, 4});
}

TEST_CASE("Q10: dequeue_up_to is short only after a close, and never empty") {
    Fifo queue(5);
    queue.enqueue_many({1, 2, 3});
    auto batch = blocked_consumer(queue, [&] { return queue.dequeue_up_to(5); });
    queue.close();
    CHECK(batch.get() == Ints{1, 2, 3});
    CHECK_THROWS_AS(queue.dequeue_up_to(5), weft::OutOfRangeError);
}

TEST_CASE("Q11: empty batches always succeed, and negative ones never") {
    Fifo queue(1);
    queue.enqueue(1);
    if (GENERATE(false, true)) queue.close();
    CHECK_NOTHROW(queue.enqueue_many(Ints{}));
    CHECK(queue.dequeue_many(0).empty());
    CHECK(queue.dequeue_up_to(0).empty());
    CHECK_THROWS_AS(queue.dequeue_many(-1), weft::InvalidArgumentError);
    CHECK_THROWS_AS(queue.dequeue_up_to(-1), weft::InvalidArgumentError);
    CHECK(queue.size() == 1);
}

TEST_CASE("Q12: blocked callers are served in order of arrival") {
    Fifo queue(1);
    SECTION("consumers") {
        std::vector<std::future<int>> consumers(5);
        for (auto& each : consumers)
            each = blocked_consumer(queue, [&] { return queue.dequeue(); });
        queue.enqueue_many({0, 1, 2, 3, 4});
        for (int turn = 0; auto& each : consumers) CHECK(each.get() == turn++);
    }
    SECTION("producers") {
        queue.enqueue(0);
        std::vector<std::future<void>> producers(5);
        for (int turn = 0; auto& each : producers) {
            each = blocked_producer(queue, [&, value = ++turn] { queue.enqueue(value); });
        }
        for (int turn = 0; turn <= 5; ++turn) CHECK(queue.dequeue() == turn);
    }
}

TEST_CASE("Q13: nobody overtakes a waiting batch") {
    Fifo queue(5);
    auto batch = blocked_consumer(queue, [&] { return queue.dequeue_many(3); });
    auto single = blocked_consumer(queue, [&] { return queue.dequeue(); });
    queue.enqueue_many({1, 2});
    CHECK(queue.waiting_dequeues() == 2);
    CHECK_FALSE(queue.try_dequeue());
    queue.enqueue_many({3, 4});
    CHECK(batch.get() == Ints{1, 2, 3});
    CHECK(single.get() == 4);
}

TEST_CASE("Q14: blocked batches stay together") {
    Fifo queue(2);
    auto first = blocked_producer(queue, [&] { queue.enqueue_many({1, 2, 3, 4}); });
    auto second = blocked_producer(queue, [&] { queue.enqueue(5); });
    auto third = blocked_producer(queue, [&] { queue.enqueue_many({6, 7, 8}); });
    for (int next = 1; next <= 8; ++next) CHECK(queue.dequeue() == next);
    for (auto* producer : {&first, &second, &third}) CHECK_NOTHROW(producer->get());
}

TEST_CASE("Q15: a timeout says what was awaited, and changes nothing") {
    Fifo queue(1, "jobs");
    CHECK_THROWS_MATCHES(queue.dequeue(briefly), weft::DeadlineExceededError,
                         MessageContains("timed out waiting for an element from queue 'jobs'"));
    queue.enqueue(1);
    CHECK_THROWS_MATCHES(queue.enqueue(2, briefly), weft::DeadlineExceededError,
                         MessageContains("room for an element in queue 'jobs'"));
    CHECK_FALSE(queue.is_closed());
    CHECK(rest_of(queue) == Ints{1});
}

TEST_CASE("Q16 (!): a batch that times out or is cancelled loses nothing") {
    Fifo queue(5);
    queue.enqueue_many({1, 2, 3});
    CHECK_THROWS_AS(queue.dequeue_many(5, briefly), weft::DeadlineExceededError);
    CHECK_THROWS_AS(queue.dequeue_up_to(5, briefly), weft::DeadlineExceededError);
    std::stop_source stop;
    auto batch = blocked_consumer(queue, [&] { queue.dequeue_many(5, stop.get_token()); });
    stop.request_stop();
    CHECK_THROWS_AS(batch.get(), weft::CancelledError);
    CHECK(rest_of(queue) == Ints{1, 2, 3});
}

TEST_CASE("Q18: a negative capacity is no limit, and zero is refused") {
    CHECK_THROWS_MATCHES(Fifo(0, "jobs"), weft::InvalidArgumentError, MessageContains("'jobs'"));
    Fifo queue(GENERATE(as<std::ptrdiff_t>(), weft::unbounded, -5));
    for (int i = 0; i < 1000; ++i) queue.enqueue(i);
    CHECK(queue.size() == 1000);
    CHECK(queue.capacity() == weft::unbounded);
}

TEST_CASE("limits do not touch a call that need not wait") {
    Fifo queue(1);
    std::stop_source stop;
    stop.request_stop();
    queue.enqueue(1, weft::timeout(0s), stop.get_token());
    CHECK(queue.dequeue(stop.get_token(), weft::timeout(-1s)) == 1);
    CHECK_THROWS_AS(queue.dequeue(stop.get_token(), weft::timeout(1h)), weft::CancelledError);
}

TEST_CASE("the try forms report full and empty, and raise only at a close or a stop") {
    Fifo queue(2);
    CHECK_FALSE(queue.try_dequeue());
    CHECK_FALSE(queue.try_dequeue_for(1ms));
    CHECK_FALSE(queue.try_enqueue_many({1, 2, 3}));
    CHECK(queue.try_enqueue(1));
    CHECK_FALSE(queue.try_dequeue_many(2));
    CHECK(queue.try_enqueue_for(2, 1ms));
    CHECK_FALSE(queue.try_enqueue(3));
    CHECK_FALSE(queue.try_enqueue_for(3, 1ms));
    CHECK(queue.try_dequeue_many(2) == Ints{1, 2});

    auto timed = blocked_consumer(queue, [&] { return queue.try_dequeue_for(1h); });
    CHECK(queue.try_enqueue_many({3, 4}));
    CHECK(timed.get() == 3);
    CHECK(queue.try_dequeue() == 4);

    std::stop_source stop;
    stop.request_stop();
    CHECK_THROWS_AS(queue.try_dequeue_for(1h, stop.get_token()), weft::CancelledError);
    queue.close();
    CHECK_THROWS_AS(queue.try_enqueue(5), weft::CancelledError);
    CHECK_THROWS_AS(queue.try_dequeue(), weft::OutOfRangeError);
}

TEST_CASE("R3 (!): consumers drain a queue, then get the error that closed it") {
    Fifo queue(2);
    queue.enqueue(1);
    queue.close(std::make_exception_ptr(weft::DataLossError("bad record")));
    CHECK(queue.dequeue() == 1);
    CHECK_THROWS_AS(queue.dequeue(), weft::DataLossError);
}

TEST_CASE("a consumer may destroy the queue as soon as it has the last element") {
    for (int round = 0; round < 200; ++round) {
        auto queue = std::make_unique<Fifo>(1);
        auto producer = in_background([&same = *queue] {
            wait_until([&] { return same.waiting_dequeues() == 1; });
            same.enqueue(1);
        });
        REQUIRE(queue->dequeue() == 1);
        queue.reset();
        producer.get();
    }
}

}  // namespace sync_test
