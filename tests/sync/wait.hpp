#pragma once

#include <atomic>
#include <chrono>
#include <limits>
#include <memory>
#include <stop_token>

#include <weft/core/timeout.hpp>
#include <weft/sync/fair_lock.hpp>
#include <weft/sync/wait.hpp>

#include "support/catch.hpp"
#include "support/soak.hpp"
#include "sync/threads.hpp"

namespace sync_test {

using weft::detail::Clock;
using weft::detail::limits_of;
using weft::detail::Waiter;
using weft::detail::Wake;

TEST_CASE("a timeout saturates") {
    using Seconds = std::chrono::duration<double>;
    using Limits = std::numeric_limits<double>;
    constexpr auto longest = std::chrono::nanoseconds::max();
    CHECK(weft::timeout(1.5ms).duration() == 1500us);
    CHECK(weft::timeout(0.1ns).duration() == 1ns);
    CHECK(weft::timeout(std::chrono::hours::min()).duration() == 0ns);
    CHECK(weft::timeout(std::chrono::hours::max()).duration() == longest);
    CHECK(weft::timeout(Seconds(Limits::infinity())).duration() == longest);
    CHECK(weft::timeout(Seconds(Limits::quiet_NaN())).duration() == 0ns);
    CHECK(limits_of(weft::timeout(longest)).deadline == Clock::time_point::max());
}

TEST_CASE("a signal wins over an interruption, and is consumed") {
    std::stop_source stop;
    const std::stop_token token = stop.get_token();
    Waiter waiter(limits_of(token));
    stop.request_stop();
    waiter.signal([] {});
    CHECK(waiter.sleep() == Wake::signalled);
    CHECK(waiter.sleep() == Wake::token);
    CHECK(waiter.sleep() == Wake::token);
}

TEST_CASE("a sleep says what ended it") {
    CHECK(Waiter(limits_of(briefly, weft::timeout(1h))).sleep() == Wake::deadline);
    CHECK(Waiter(limits_of(weft::timeout(1h))).sleep(Clock::now() + 1ms) == Wake::signalled);

    std::stop_source session;
    const std::stop_token closed = session.get_token();
    auto sleeper = in_background([&] { return Waiter({.session_closed = &closed}).sleep(); });
    session.request_stop();
    CHECK(sleeper.get() == Wake::session_closed);
}

TEST_CASE("a Waiter may be destroyed as soon as its update is seen") {
    const int rounds = 2000 * soak_factor();
    std::atomic<Waiter*> posted{nullptr};
    auto signaller = in_background([&] {
        for (int round = 0; round < rounds; ++round) {
            wait_until([&] { return posted.load() != nullptr; });
            posted.load()->signal([&] { posted = nullptr; });
        }
    });
    for (int round = 0; round < rounds; ++round) {
        const auto waiter = std::make_unique<Waiter>(limits_of());
        posted = waiter.get();
        wait_until([&] { return posted.load() == nullptr; });
    }
    CHECK_NOTHROW(signaller.get());
}

TEST_CASE("a writer that gives up on a FairLock lets in the readers behind it") {
    weft::detail::FairLock lock;
    const auto waiting = [&] { return lock.waiting(); };
    std::stop_source stop;
    lock.lock_shared();
    CHECK(lock.lock(limits_of(briefly)) == Wake::deadline);
    auto writer = blocked(waiting, [&] { return lock.lock(limits_of(stop.get_token())); });
    auto reader = blocked(waiting, [&] { return lock.lock_shared(limits_of()); });
    stop.request_stop();
    CHECK(writer.get() == Wake::token);
    CHECK(reader.get() == Wake::signalled);
    lock.unlock_shared();
    lock.unlock_shared();
    CHECK(lock.try_lock());
    CHECK(lock.lock_shared(limits_of(briefly)) == Wake::deadline);
    lock.unlock();
}

}  // namespace sync_test
