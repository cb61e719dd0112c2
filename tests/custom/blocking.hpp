// Callables that block, that call their Session, and that fill a queue.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <stop_token>
#include <vector>

#include <weft/sync/fifo_queue.hpp>

#include "custom/host.hpp"

namespace custom_test {

/// Stands for a wait that weft knows nothing of.
inline void await_stop(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock guard(mutex);
    std::condition_variable_any().wait(guard, stop, [] { return false; });
}

/// The elements of the queue up to its end, sorted.
inline std::vector<int> drain(HostSession& session) {
    std::vector<int> all;
    const auto take_all = [&] {
        while (true) all.push_back(session[queued].dequeue());
    };
    CHECK_THROWS_AS(take_all(), weft::OutOfRangeError);
    std::sort(all.begin(), all.end());
    return all;
}

inline std::vector<int> first_numbers(int count) {
    std::vector<int> all(static_cast<std::size_t>(count));
    std::iota(all.begin(), all.end(), 0);
    return all;
}

TEST_CASE("A producer's OutOfRangeError ends its runner cleanly, and its threads take turns") {
    HostSession session;
    session[produce].bind([next = 0]() mutable {
        if (next == 200) throw weft::OutOfRangeError("no more");
        return next++;
    });
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    CHECK(drain(session) == first_numbers(200));
    CHECK_NOTHROW(coord.join());
}

TEST_CASE("A producer's other exceptions reach the consumers and the coordinator") {
    HostSession session;
    session[produce].bind([]() -> int { throw Trouble{}; });
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    CHECK_THROWS_AS(session[queued].dequeue(), Trouble);
    CHECK_THROWS_AS(coord.join(), Trouble);
}

TEST_CASE("Whenever a runner is stopped, all that was produced is in its queue") {
    for (int round = 0; round < 50; ++round) {
        HostSession session;
        int produced = 0;
        session[produce].bind([&] { return produced++; });
        weft::Coordinator coord;
        session.start_queue_runners(coord);
        std::vector<int> all(static_cast<std::size_t>(round % 5));
        for (int& each : all) each = session[queued].dequeue();
        coord.request_stop();
        coord.join();
        for (const int each : drain(session)) all.push_back(each);
        std::sort(all.begin(), all.end());
        REQUIRE(all == first_numbers(produced));
    }
}

TEST_CASE("A blocked producer locks no variable, and a stop or a close reaches it") {
    const bool closes = GENERATE(false, true);
    HostSession session;
    std::atomic<int> inside = 0;
    session[produce].bind(
        [&](const std::stop_token& stop) -> int {
            ++inside;
            await_stop(stop);
            throw weft::CancelledError("stopped");
        },
        weft::concurrently);
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    wait_until([&] { return inside == 2; });

    CHECK(session[total].assign(3) == 3);
    closes ? session.close() : coord.request_stop();
    CHECK_NOTHROW(coord.join());
}

TEST_CASE("A coordinator's stop ends a callable's waits in weft, and the wait for its turn") {
    HostSession session;
    weft::FifoQueue<int> source(1);
    session[produce].bind([&] { return source.dequeue(); });
    weft::Coordinator coord;
    session.start_queue_runners(coord);
    source.enqueue(5);
    CHECK(session[queued].dequeue() == 5);
    coord.request_stop();
    CHECK_NOTHROW(coord.join());
}

TEST_CASE("A callable may call its Session, unless its own call holds variables") {
    HostSession session;
    session[produce].bind([&] { return session[total].assign(10); });
    CHECK(add_produced(session) == 20);

    session[report].bind([&](int seen) { session[total].assign(seen + 1); });
    report_total(session);
    CHECK(session[total].read() == 21);

    session[convert].bind([&](int) { return session[total].read(); });
    CHECK_THROWS_MATCHES(convert_total(session), weft::FailedPreconditionError,
                         MessageContains("host op 'convert' cannot call its Session"));

    session[produce].bind([&] { return add_produced(session); });
    CHECK_THROWS_MATCHES(add_produced(session), weft::FailedPreconditionError,
                         MessageContains("host op 'produce': this thread is already inside"));
    CHECK(session[total].read() == 21);
}

TEST_CASE("A callable between a read and a write is part of one atomic step") {
    HostSession session;
    session[convert].bind([](int before) { return before + 1; }, weft::concurrently);
    session[produce].bind([] { return 1; });
    const auto count = [&] {
        for (int round = 0; round < 200; ++round) {
            convert_total(session);
            add_produced(session);
        }
    };
    auto other = in_background(count);
    count();
    other.get();
    CHECK(session[total].read() == 800);
}

}  // namespace custom_test
