#pragma once

#include <exception>
#include <tuple>

#include <weft/graph/queue.hpp>
#include <weft/runtime/session.hpp>
#include <weft/sync/coordinator.hpp>
#include <weft/sync/fifo_queue.hpp>

#include "datasets/support.hpp"

namespace dataset_test {

TEST_CASE("a plain queue is a source until it is closed and empty") {
    weft::FifoQueue<int> queue(2);
    const std::jthread producer([&] {
        queue.enqueue_many(up_to(7));
        queue.close();
    });
    const auto dequeued = weft::data::from_queue(queue);
    CHECK(numbers_of(dequeued.take(2)) == Numbers{0, 1});
    CHECK(batches_of(dequeued.batch(3)) == Batches{{2, 3, 4}, {5, 6}});
    CHECK(numbers_of(dequeued).empty());
}

TEST_CASE("the error that a queue was closed with comes once, and costs no element") {
    weft::FifoQueue<int> queue(4);
    queue.enqueue_many(up_to(4));
    queue.close(std::make_exception_ptr(DataLossError("the producer failed")));
    CHECK(batches_of(weft::data::from_queue(queue).batch(3)) == Batches{{0, 1, 2}, {failed}, {3}});
}

TEST_CASE("leaving a loop wakes a wait on a queue, which keeps its later elements") {
    weft::FifoQueue<int> queue(4);
    queue.enqueue(1);
    for (const int number : weft::data::from_queue(queue).prefetch(2)) {
        CHECK(number == 1);
        wait_until([&] { return queue.waiting_dequeues() == 1; });
        break;
    }
    queue.enqueue(2);
    CHECK(queue.size() == 1);
}

TEST_CASE("a Coordinator's stop cancels a pass and its threads, and ends it with one error") {
    const int depth = GENERATE(0, 2);
    weft::FifoQueue<int> queue(4);
    auto next = weft::data::from_queue(queue).ignore_errors().prefetch(depth).begin();
    weft::Coordinator coord;
    bool was_cancelled = false;
    coord.spawn([&] {
        try {
            std::ignore = *next;
        } catch (const weft::CancelledError&) {
            was_cancelled = true;
        }
    });
    wait_until([&] { return queue.waiting_dequeues() == 1; });
    coord.request_stop();
    coord.join();
    CHECK(was_cancelled);

    // The iterator is still alive, yet nothing of its pass waits any more.
    wait_until([&] { return queue.waiting_dequeues() == 0; });
    CHECK((++next == std::default_sentinel));
}

TEST_CASE("a Session's queue is a source") {
    static constexpr auto pairs = weft::fifo_queue<"pairs", 4, Tensor<float, 2>, int>();
    weft::Session<pairs> session{{.threads = 1}};
    session[pairs].enqueue(Tensor<float, 2>{1, 2}, 3);
    session[pairs].close();

    auto next = weft::data::from_queue(session[pairs]).begin();
    CHECK(*next == std::tuple(Tensor<float, 2>{1, 2}, 3));
    CHECK((++next == std::default_sentinel));
}

}  // namespace dataset_test
