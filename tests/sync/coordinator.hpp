#pragma once

#include <atomic>
#include <exception>
#include <future>
#include <latch>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <utility>

#include <weft/sync/coordinator.hpp>
#include <weft/sync/critical_section.hpp>
#include <weft/sync/fifo_queue.hpp>

#include "support/catch.hpp"
#include "sync/threads.hpp"

namespace sync_test {

using weft::Coordinator;

inline std::exception_ptr failure(const char* message) {
    return std::make_exception_ptr(std::runtime_error(message));
}

TEST_CASE("C1: the first error wins, and is raised every time") {
    Coordinator coord;
    CHECK_NOTHROW(coord.rethrow_if_failed());
    coord.request_stop(failure("first"));
    coord.request_stop(failure("second"));
    CHECK(coord.should_stop());
    CHECK_THROWS_WITH(coord.join(), "first");
    CHECK_THROWS_WITH(coord.join(), "first");
    CHECK_THROWS_WITH(coord.rethrow_if_failed(), "first");
}

TEST_CASE("C2 (!): an error after a stop is still raised") {
    Coordinator coord;
    coord.spawn([&] {
        coord.wait_for_stop();
        throw std::runtime_error("late");
    });
    SECTION("a plain stop") { coord.request_stop(); }
    SECTION("a clean one") {
        coord.spawn([] { throw weft::OutOfRangeError("end"); });
    }
    CHECK_THROWS_WITH(coord.join(), "late");
}

/// Whether `join` raises after a thread of `coord` has thrown `error`.
template <class Thrown>
bool fails_on(Coordinator&& coord, const Thrown& error) {
    coord.spawn([error] { throw Thrown(error); });
    coord.wait_for_stop();
    try {
        coord.join();
    } catch (const Thrown&) {
        return true;
    }
    return false;
}

TEST_CASE("C3: clean-stop types") {
    const weft::OutOfRangeError end("end");
    CHECK_FALSE(fails_on(Coordinator(), end));
    CHECK(fails_on(Coordinator(), weft::CancelledError("before any stop")));
    CHECK(fails_on(Coordinator(weft::clean_stop_on<>), end));
    constexpr auto custom = weft::clean_stop_on<int, std::logic_error>;
    CHECK(fails_on(Coordinator(custom), end));
    CHECK_FALSE(fails_on(Coordinator(custom), std::domain_error("a subclass")));
}

TEST_CASE("C4: stop_on_exception swallows anything, and stops only then") {
    struct NoStandardError {};
    Coordinator coord;
    coord.stop_on_exception([] {});
    CHECK_FALSE(coord.should_stop());
    coord.stop_on_exception([] { throw NoStandardError(); });
    CHECK(coord.should_stop());
    CHECK_THROWS_AS(coord.join(), NoStandardError);
}

TEST_CASE("C5 (!): a thread that dies stops the others") {
    Coordinator coord;
    coord.spawn(
        [](const std::stop_token& stop) { wait_until([&] { return stop.stop_requested(); }); });
    coord.spawn([] { throw std::runtime_error("died"); });
    CHECK_THROWS_WITH(coord.join(), "died");
}

TEST_CASE("C6: without a stop, join has no grace period and requests nothing") {
    Coordinator coord;
    bool finished = false;
    coord.spawn([&] { finished = !coord.wait_for_stop(5ms); });
    coord.join(0s);
    CHECK(finished);
    CHECK_FALSE(coord.should_stop());
}

TEST_CASE("C7, C8: stragglers are named and keep running, but an error comes first") {
    std::latch release(1);
    Coordinator coord;
    coord.spawn("loader", [&] { release.wait(); });
    coord.adopt("reader", std::thread([&] { release.wait(); }));
    coord.spawn([&] { release.wait(); });
    coord.request_stop();
    CHECK_THROWS_MATCHES(coord.join(1ms), weft::DeadlineExceededError,
                         MessageContains("'loader', 'reader', 'thread 3'"));
    coord.request_stop(failure("real"));
    CHECK_THROWS_WITH(coord.join(1ms), "real");
    release.count_down();
}

TEST_CASE("C9: clear_stop starts afresh") {
    weft::FifoQueue<int> queue(1);
    Coordinator coord;
    const std::stop_token earlier = coord.stop_token();
    coord.request_stop(failure("old"));
    CHECK_THROWS(coord.join());
    coord.clear_stop();
    CHECK_FALSE(coord.should_stop());
    CHECK_FALSE(coord.stop_token().stop_requested());
    CHECK(earlier.stop_requested());

    coord.spawn([&] { queue.dequeue(); });
    wait_until([&] { return queue.waiting_dequeues() == 1; });
    coord.request_stop(failure("new"));
    CHECK_THROWS_WITH(coord.join(), "new");
}

TEST_CASE("C10: wait_for_stop") {
    Coordinator coord;
    CHECK_FALSE(coord.wait_for_stop(0s));
    CHECK_FALSE(coord.wait_for_stop(1ms));
    auto woken = in_background([&] { return coord.wait_for_stop(std::chrono::hours::max()); });
    coord.request_stop();
    CHECK(woken.get());
    CHECK(coord.wait_for_stop(0s));
}

TEST_CASE("C11 (!): join waits for adopted threads, and for those added meanwhile") {
    Coordinator coord;
    std::atomic<int> finished{0};
    const auto finish_late = [&] { finished += coord.wait_for_stop(2ms) ? 0 : 1; };
    coord.adopt(std::thread());
    coord.adopt(std::thread([&] {
        finish_late();
        coord.adopt(std::jthread(finish_late));
        coord.spawn(finish_late);
    }));
    coord.join();
    CHECK(finished == 3);
}

TEST_CASE("C12: after join, an error is raised in the thread that reports it") {
    Coordinator coord;
    coord.join();
    CHECK_NOTHROW(coord.request_stop());
    CHECK_NOTHROW(coord.request_stop(std::make_exception_ptr(weft::OutOfRangeError("end"))));
    CHECK_THROWS_WITH(coord.request_stop(failure("late")), "late");
}

TEST_CASE("R7 (!): a stop cancels every kind of wait, and that is a clean exit") {
    weft::FifoQueue<int> empty(1);
    weft::FifoQueue<int> full(1);
    full.enqueue(1);
    weft::CriticalSection section;
    Coordinator other;
    Coordinator coord;
    section.execute([&] {
        coord.spawn([&] { empty.dequeue(); });
        coord.spawn([&] { full.enqueue(2); });
        coord.spawn([&] { section.execute([] {}); });
        coord.spawn([&] { other.wait_for_stop(); });
        coord.spawn([&] {
            Coordinator inner;
            inner.spawn([&] { empty.dequeue(); });
            inner.join();
        });
        wait_until([&] {
            return empty.waiting_dequeues() + full.waiting_enqueues() + section.waiting() == 4;
        });
        coord.request_stop();
        coord.spawn([&] { empty.dequeue(); });
        CHECK_NOTHROW(coord.join());
    });
    CHECK_FALSE(empty.is_closed());
    CHECK_FALSE(other.should_stop());
}

TEST_CASE("a stop reaches a thread that was asleep before it was adopted") {
    weft::FifoQueue<int> queue(1);
    Coordinator coord;
    std::thread thread([&] { coord.stop_on_exception([&] { queue.dequeue(); }); });
    wait_until([&] { return queue.waiting_dequeues() == 1; });
    if (GENERATE(false, true)) coord.request_stop();
    coord.adopt(std::move(thread));
    coord.request_stop();
    CHECK_NOTHROW(coord.join());
}

TEST_CASE("a stop reaches an adopted jthread's own token") {
    Coordinator coord;
    coord.adopt(std::jthread(
        [](const std::stop_token& stop) { wait_until([&] { return stop.stop_requested(); }); }));
    coord.request_stop();
    CHECK_NOTHROW(coord.join());
}

TEST_CASE("a thread is adopted only for the scope that it asks for") {
    weft::FifoQueue<int> queue(1);
    Coordinator coord;
    coord.request_stop();
    {
        const auto adoption = coord.adopt_this_thread("main");
        CHECK_THROWS_MATCHES(queue.dequeue(), weft::CancelledError, MessageContains("Coordinator"));
        CHECK_FALSE(queue.try_dequeue());
        CHECK_THROWS_MATCHES(in_background([&] { coord.join(0s); }).get(),
                             weft::DeadlineExceededError, MessageContains("'main'"));
    }
    CHECK_THROWS_AS(queue.dequeue(briefly), weft::DeadlineExceededError);
    CHECK_NOTHROW(coord.join());
}

TEST_CASE("a stop spares a stranger that inherits an adopted thread's id") {
    weft::FifoQueue<int> queue(1);
    Coordinator coord;
    coord.request_stop();
    for (int round = 0; round < 200; ++round) {
        coord.adopt(std::thread([] {}));
        REQUIRE_NOTHROW(in_background([&] { return queue.try_dequeue_for(0s); }).get());
    }
}

TEST_CASE("join in one of the coordinator's own threads raises") {
    Coordinator coord;
    SECTION("spawned") {
        coord.spawn("worker", [&] { coord.join(); });
    }
    SECTION("adopted") {
        coord.spawn([&] { coord.wait_for_stop(); });
        coord.adopt("worker", std::thread([&] { coord.stop_on_exception([&] { coord.join(); }); }));
    }
    CHECK_THROWS_MATCHES(coord.join(), weft::FailedPreconditionError, MessageContains("'worker'"));
}

TEST_CASE("the destructor stops, joins and drops the error") {
    bool finished = false;
    {
        Coordinator coord;
        coord.spawn([&, owned = std::make_unique<int>()] {
            coord.wait_for_stop();
            finished = true;
            throw std::runtime_error("dropped");
        });
    }
    CHECK(finished);
}

TEST_CASE("one of its own threads may destroy a coordinator") {
    auto coord = std::make_unique<Coordinator>();
    const auto spawned = std::make_shared<std::latch>(1);
    std::promise<void> destroyed;
    auto done = destroyed.get_future();
    coord->spawn([&same = *coord] { same.wait_for_stop(); });
    coord->spawn([&coord, spawned, promise = std::move(destroyed)]() mutable {
        spawned->wait();
        coord.reset();
        promise.set_value();
    });
    spawned->count_down();
    done.get();
    CHECK(coord == nullptr);
}

TEST_CASE("an error can be recorded ahead of the stop") {
    using Access = weft::detail::CoordinatorAccess;
    Coordinator coord;
    Access::record(coord, std::make_exception_ptr(weft::OutOfRangeError("end")));
    CHECK_FALSE(Access::error(coord));
    const std::exception_ptr error = failure("real");
    Access::record(coord, error);
    CHECK((Access::error(coord) == error));
    CHECK_FALSE(coord.should_stop());
}

}  // namespace sync_test
