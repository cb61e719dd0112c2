// What a forked child can do with the objects of its parent.
#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <iterator>
#include <optional>
#include <thread>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/threads.hpp"

namespace forking_test {

using namespace weft::literals;
using weft::FailedPreconditionError;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 64>();
constexpr auto w = weft::variable<"w", float, 64, 256>(1_w);
constexpr auto total = weft::sum(weft::matmul(x, w));

/// Whether a call that is large enough for threads gives the right sum.
bool sums_right(auto& session) {
    return session.run(total, x = std::vector<float>(std::size_t{512} * 64, 1)) == 512 * 64 * 256;
}

TEST_CASE("a Session works and is destroyed in a forked child, and in its child") {
    std::optional<weft::ThreadPool> pool;
    if (GENERATE(false, true)) pool.emplace(2);
    std::optional<weft::Session<total>> session(
        weft::SessionOptions{.threads = GENERATE(1, 2, 5), .executor = pool ? &*pool : nullptr});
    const auto finish = [&](bool runs) {
        if (runs) REQUIRE(sums_right(*session));
        session.reset();
        pool.reset();
    };

    // The pool's threads are still looking for work.
    for (const bool runs : {false, true}) {
        REQUIRE(sums_right(*session));
        CHECK(Process([&] { finish(runs); }).succeeds());
    }
    Process child([&] {
        REQUIRE(sums_right(*session));
        REQUIRE(Process([&] { finish(true); }).succeeds());
        finish(true);
    });
    CHECK(child.succeeds());
    finish(true);
}

TEST_CASE("a pool starts new threads in a child, and leaves the parent its tasks") {
    std::atomic<bool> may_end = false;
    std::atomic<int> runs = 0;
    std::optional<weft::ThreadPool> pool(1);
    pool->execute([&] { may_end.wait(false); });
    pool->execute([&] { runs += 1; });
    Process child([&] {
        pool->execute([&] { runs += 10; });
        pool.reset();
        REQUIRE(runs == 10);
    });
    CHECK(child.succeeds());
    may_end = true;
    may_end.notify_one();
    pool.reset();
    CHECK(runs == 1);
}

constexpr auto count = weft::variable<"count", int>(0_w);
constexpr auto hook = weft::host_op<"hook", int(int)>();
constexpr auto hooked = count.assign(hook(count) + weft::cast<int>(weft::sum(w)));
constexpr auto section = weft::critical_section<"section">();
using HookedSession = weft::Session<hooked, section>;

TEST_CASE("a child may use what another thread was reading, and not what it was changing") {
    std::optional<HookedSession> session(std::in_place);
    std::promise<void> release;
    std::atomic<bool> is_inside = false;
    (*session)[hook].bind([&, released = release.get_future().share()](int) {
        is_inside = true;
        released.wait();
        return 0;
    });
    auto call = in_background(
        [&] { return (*session)[section].execute([&] { return session->run(hooked); }); });
    wait_until([&] { return is_inside.load(); });

    Process child([&] {
        const auto forked = MessageContains("when the process forked");
        REQUIRE_THROWS_MATCHES((*session)[count].read(), FailedPreconditionError, forked);
        REQUIRE_THROWS_MATCHES((*session)[section].execute([] {}), FailedPreconditionError, forked);
        REQUIRE(sums_right(*session));
        session->initialize();
        REQUIRE((*session)[count].read() == 0);
        session.reset();
    });
    CHECK(child.succeeds());
    release.set_value();
    CHECK(call.get() == 64 * 256);
}

TEST_CASE("locks that a step has retained cost a child their variables only while it runs") {
    constexpr auto first = weft::variable<"first", int>(0_w);
    constexpr auto second = weft::variable<"second", int>(0_w);
    constexpr auto step = weft::group(hooked, first.assign_add(1_w), second.assign_add(1_w));
    weft::Session<step> session;
    std::atomic<bool> is_held = false;
    std::atomic<bool> is_inside = false;
    session[hook].bind([&](int) {
        is_inside = is_held.load();
        wait_until([&] { return !is_held; });
        return 0;
    });

    session.run(step);
    CHECK(Process([&] { REQUIRE(session[first].read() == 1); }).succeeds());

    is_held = true;
    auto call = in_background([&] { session.run(step); });
    wait_until([&] { return is_inside.load(); });
    Process child([&] { REQUIRE_THROWS_AS(session[first].read(), FailedPreconditionError); });
    CHECK(child.succeeds());
    is_held = false;
    call.get();
    CHECK(session[second].read() == 2);
}

TEST_CASE("a child that is forked inside a critical section goes on from there") {
    HookedSession session;
    session[section].execute([&] {
        const auto enter_again = [&] {
            REQUIRE_THROWS_MATCHES(session[section].execute([] {}), FailedPreconditionError,
                                   MessageContains("already inside"));
            REQUIRE(session[count].assign_add(1) == 1);
        };
        CHECK(Process(enter_again).succeeds());
    });
}

constexpr auto filled = weft::fifo_queue<"filled", 2, int>();
constexpr auto idle = weft::fifo_queue<"idle", 2, int>();
constexpr auto runner = weft::queue_runner<2>(filled, filled.enqueue(7_w));

TEST_CASE("runners stay in the parent, and the child neither waits for them nor joins them") {
    std::optional<weft::Session<total, runner, idle>> session(weft::SessionOptions{.threads = 3});
    std::optional<weft::Coordinator> coord(std::in_place);
    session->start_queue_runners(*coord);
    (*session)[idle].enqueue(5);
    wait_until([&] { return (*session)[filled].status().waiting_enqueues == 2; });

    Process child([&] {
        REQUIRE(sums_right(*session));
        REQUIRE((*session)[idle].dequeue() == 5);
        REQUIRE_THROWS_MATCHES((*session)[filled].dequeue(), FailedPreconditionError,
                               MessageContains("queue 'filled' when the process forked"));
        coord->spawn([&] { coord->wait_for_stop(); });
        coord->request_stop();
        coord->join();
        coord.reset();
        session.reset();
    });
    CHECK(child.succeeds());
    CHECK((*session)[filled].dequeue() == 7);
}

TEST_CASE("a pass whose threads stayed in the parent ends with an error, and others go on") {
    const auto numbers = weft::data::from_range(std::vector{0, 1, 2, 3, 4, 5, 6, 7});
    const auto ahead = numbers.map([](int number) { return number; }, 2).prefetch(1);
    auto plain = numbers.begin();
    auto unstarted = ahead.begin();
    std::optional started(ahead.begin());
    REQUIRE(*plain + **started == 0);

    Process child([&] {
        REQUIRE(*++plain == 1);
        REQUIRE(*++unstarted == 1);
        REQUIRE_THROWS_MATCHES(*++*started, FailedPreconditionError,
                               MessageContains("start a new pass"));
        started.reset();
        REQUIRE(std::ranges::distance(ahead) == 8);
    });
    CHECK(child.succeeds());
    CHECK(*++*started == 1);
}

}  // namespace forking_test
