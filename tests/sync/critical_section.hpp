#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <latch>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <vector>

#include <weft/sync/critical_section.hpp>

#include "support/catch.hpp"
#include "sync/threads.hpp"

namespace sync_test {

/// Has each of four threads call its own copy of `step` 500 times.
void hammer(const auto& step) {
    std::vector<std::future<void>> threads(4);
    for (auto& thread : threads) {
        thread = in_background([step] {
            for (int i = 0; i < 500; ++i) step();
        });
    }
    for (auto& thread : threads) thread.get();
}

TEST_CASE("L1: execute returns what its callable returns") {
    weft::CriticalSection section;
    int value = 1;
    section.execute([&] { ++value; });
    CHECK(&section.execute([&]() -> int& { return value; }) == &value);
    CHECK(*section.execute([&] { return std::make_unique<int>(value); }) == 2);
}

TEST_CASE("L2: a section loses no update") {
    weft::CriticalSection section;
    int count = 0;
    const auto add_one = [&] {
        const int before = count;
        std::this_thread::yield();
        count = before + 1;
    };
    SECTION("execute") {
        hammer([&] { section.execute(add_one); });
    }
    SECTION("wrap") { hammer(section.wrap(add_one)); }
    SECTION("exclusive") { hammer(weft::exclusive(add_one)); }
    CHECK(count == 2000);
}

TEST_CASE("an exclusive function forwards its arguments, and its copies share its state") {
    const std::function<int(std::unique_ptr<int>)> add = weft::exclusive(
        [total = std::make_unique<int>()](std::unique_ptr<int> more) { return *total += *more; });
    CHECK(add(std::make_unique<int>(2)) == 2);
    CHECK(std::function(add)(std::make_unique<int>(3)) == 5);
}

TEST_CASE("L3: re-entry raises, and leaves the section usable") {
    weft::CriticalSection section("ledger");
    const auto inner = section.wrap([] { return 1; });
    CHECK_THROWS_MATCHES(section.execute(inner), weft::FailedPreconditionError,
                         MessageContains("'ledger'") && MessageContains("already inside"));
    CHECK(inner() == 1);
}

TEST_CASE("L4 (!): an error frees the section before its handler runs") {
    weft::CriticalSection section;
    int value = 0;
    int seen = 0;
    try {
        section.execute([&] {
            value = 1;
            throw std::domain_error("division by zero");
        });
    } catch (const std::domain_error&) {
        seen = in_background(section.wrap([&] { return value; })).get();
    }
    CHECK(seen == 1);
}

TEST_CASE("L6: a caller that waits honours its timeout and its token") {
    weft::CriticalSection section("ledger");
    std::stop_source stop;
    section.execute([&] {
        auto timed = in_background([&] { section.execute([] {}, briefly); });
        CHECK_THROWS_MATCHES(timed.get(), weft::DeadlineExceededError,
                             MessageContains("critical section 'ledger'"));
        auto stopped = blocked([&] { return section.waiting(); },
                               [&] { section.execute([] {}, stop.get_token()); });
        stop.request_stop();
        CHECK_THROWS_AS(stopped.get(), weft::CancelledError);
    });
    CHECK(section.execute([] { return true; }, weft::timeout(0s)));
}

TEST_CASE("a section serves its callers in order") {
    weft::CriticalSection section;
    Ints order;
    std::vector<std::future<void>> callers(5);
    section.execute([&] {
        for (int turn = 0; auto& caller : callers) {
            caller = blocked([&] { return section.waiting(); },
                             section.wrap([&, mine = turn++] { order.push_back(mine); }));
        }
    });
    section.execute([&] { order.push_back(5); });
    CHECK(order == Ints{0, 1, 2, 3, 4, 5});
}

TEST_CASE("L7 (!): two sections are independent and nest, whatever their names") {
    weft::CriticalSection outer("same");
    weft::CriticalSection inner("same");
    CHECK(outer.execute([&] { return inner.execute([] { return 1; }); }) == 1);
}

TEST_CASE("L8 (!): in a circle of nested sections, one thread raises and the others finish") {
    const std::size_t size = GENERATE(2U, 3U, 5U);
    std::vector<weft::CriticalSection> sections(size);
    std::latch all_inside(std::ssize(sections));
    std::vector<std::future<int>> threads(size);
    for (std::size_t i = 0; i < size; ++i) {
        threads[i] = in_background(sections[i].wrap([&, i] {
            all_inside.arrive_and_wait();
            try {
                return sections[(i + 1) % size].execute([] { return 0; });
            } catch (const weft::FailedPreconditionError&) {
                return 1;
            }
        }));
    }
    int refused = 0;
    for (auto& thread : threads) refused += thread.get();
    CHECK(refused == 1);
}

TEST_CASE("sections nested in one order are never taken for a deadlock") {
    weft::CriticalSection outer;
    weft::CriticalSection inner;
    const auto pause = inner.wrap([] { std::this_thread::yield(); });
    CHECK_NOTHROW(hammer([&] {
        outer.execute(pause);
        pause();
    }));
}

}  // namespace sync_test
