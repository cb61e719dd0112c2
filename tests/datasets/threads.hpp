#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <stop_token>
#include <thread>

#include <weft/sync/fifo_queue.hpp>

#include "datasets/support.hpp"
#include "support/soak.hpp"

namespace dataset_test {

TEST_CASE("prefetching changes neither elements nor order") {
    const int depth = GENERATE(0, 1, 2, 7, 5000);
    CHECK(numbers_of(numbers(2000).prefetch(depth)) == up_to(2000));
    CHECK(numbers_of(numbers(2000).prefetch(depth).batch(3).prefetch(weft::autotune)) ==
          up_to(2000));
    CHECK(numbers_of(numbers(0).prefetch(depth)).empty());
}

TEST_CASE("D12: prefetching starts at the first request and then stays its depth ahead") {
    const int depth = GENERATE(0, 1, 8);
    check_refused([] { return numbers(3).prefetch(-1); }, "prefetch: the depth must be at least 0");
    const Script script;
    {
        [[maybe_unused]] const auto unused = script.dataset().prefetch(depth).begin();
    }
    CHECK(script.progress->requests == 0);
    {
        auto next = script.dataset().prefetch(depth).begin();
        for (int taken = 1; taken <= 20; ++taken, ++next) {
            CHECK(*next == taken - 1);
            script.progress->wait_for_requests(taken + depth);
            CHECK(script.progress->requests == taken + depth);
        }
    }
    CHECK(script.progress->requests == 20 + depth);
    CHECK((script.progress->thread.load() == std::this_thread::get_id()) == (depth == 0));
}

TEST_CASE("D12: leaving a loop stops the whole chain, even in the middle of an element") {
    const Script script{.hangs_at = 5};
    for (const auto& batch : script.dataset().prefetch(2).batch(4).prefetch(2)) {
        CHECK(batch.size() == 4);
        script.progress->wait_for_requests(6);
        break;
    }
    CHECK(script.progress->open_cursors == 0);
    CHECK(script.progress->requests == 6);
}

TEST_CASE("D12 (!): leaving a loop interrupts the calls in progress") {
    weft::FifoQueue<int> silent(1);
    std::atomic<bool> watching = false;
    const auto stall = [&](int number, const std::stop_token& stop) {
        if (number == 1) return silent.dequeue();
        if (number == 2) {
            watching = true;
            wait_until([&] { return stop.stop_requested(); });
        }
        return number;
    };
    for (const int number : numbers(100).map(stall, 3).prefetch(1)) {
        CHECK(number == 0);
        wait_until([&] { return silent.waiting_dequeues() == 1 && watching; });
        break;
    }
    CHECK(silent.waiting_dequeues() == 0);
}

TEST_CASE("a pass that was stopped is not cached") {
    std::atomic<bool> stalls = true;
    const auto cached =
        from_generator([&] {
            return [&, next = 0](const std::stop_token& stop) mutable -> std::optional<int> {
                if (next == 1 && stalls.exchange(false))
                    wait_until([&] { return stop.stop_requested(); });
                return next == 3 || stop.stop_requested() ? std::nullopt : std::optional(next++);
            };
        }).cache();
    {
        auto next = cached.prefetch(2).begin();
        CHECK(*next == 0);
        wait_until([&] { return !stalls; });
    }
    CHECK(numbers_of(cached) == up_to(3));
}

TEST_CASE("D12: the end is reported again and again") {
    auto next = numbers(1).shuffle(4).batch(2).prefetch(2).begin();
    for (int attempt = 0; attempt < 3; ++attempt) {
        CHECK((++next == std::default_sentinel));
        CHECK_THROWS_AS(*next, weft::OutOfRangeError);
    }
}

TEST_CASE("D11: a parallel map keeps the order, though its first element finishes last") {
    std::atomic<int> finished = 0;
    const auto first_is_slow = [&](int number) {
        if (number == 0) wait_until([&] { return finished == 5; });
        ++finished;
        return number;
    };
    CHECK(numbers_of(numbers(6).map(first_is_slow, 2)) == up_to(6));
}

TEST_CASE("a parallel map gives the same with any number of threads") {
    const int count = 500 * soak_factor();
    Numbers expected = up_to(count);
    expected[77] = expected[300] = failed;
    for (const int threads : {1, 2, 7}) {
        CHECK(numbers_of(numbers(count, 77).map(FailAt{300}, threads)) == expected);
        CHECK(numbers_of(numbers(0).map(FailAt{never}, threads)).empty());
    }
    CHECK(numbers_of(numbers(count, 77).map(FailAt{300}, weft::autotune)) == expected);
    check_refused([] { return numbers(1).map(FailAt{never}, 0); },
                  "the threads must be at least 1");
}

TEST_CASE("a parallel map starts at the first request and runs only so far ahead") {
    const Script script;
    {
        auto next = script.dataset().map(FailAt{never}, 2).begin();
        CHECK(script.progress->requests == 0);
        CHECK(*next == 0);
        script.progress->wait_for_requests(1 + 2 * 4);
    }
    CHECK(script.progress->requests == 1 + 2 * 4);
}

TEST_CASE("a chain of threads can be left at any element") {
    const Script script;
    const auto chain = script.dataset().prefetch(1).map(FailAt{never}, 2).prefetch(weft::autotune);
    for (int round = 0; round < 60 * soak_factor(); ++round) {
        REQUIRE(numbers_of(chain.take(round % 20)) == up_to(round % 20));
        REQUIRE(script.progress->open_cursors == 0);
    }
}

TEST_CASE("D16: threads that share a pass get each element once") {
    weft::data::SharedPass shared(numbers(2000, 5));
    Batches drawn(4);
    const auto draw = [&](Numbers& mine) {
        try {
            const std::optional<int> number = shared.next();
            if (number) mine.push_back(*number);
            return number.has_value();
        } catch (const DataLossError&) {
            mine.push_back(5);
            return true;
        }
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(drawn.size());
        for (Numbers& mine : drawn) {
            threads.emplace_back([&] {
                while (draw(mine)) {
                }
            });
        }
    }
    Numbers all;
    for (const Numbers& mine : drawn) all.insert(all.end(), mine.begin(), mine.end());
    CHECK(sorted(all) == up_to(2000));
}

TEST_CASE("threads can make their own passes over one dataset") {
    const auto build = [] {
        return numbers(300).cache().shuffle(50).batch(7).prefetch(weft::autotune);
    };
    const auto shared = build();
    Batches passes(4);
    {
        std::vector<std::jthread> threads;
        threads.reserve(passes.size());
        for (Numbers& pass : passes) threads.emplace_back([&] { pass = numbers_of(shared); });
    }
    const auto serial = build();
    const Batches expected{numbers_of(serial), numbers_of(serial), numbers_of(serial),
                           numbers_of(serial)};
    CHECK(std::ranges::is_permutation(passes, expected));
}

TEST_CASE("an autotuned depth doubles when a full buffer falls short, within its limits") {
    using namespace std::chrono_literals;
    using pipeline::PrefetchDepth;
    const auto after_shortages = [](PrefetchDepth depth, int shortages, std::ptrdiff_t bytes) {
        depth.note_item(bytes);
        for (int i = 0; i < shortages; ++i) {
            depth.note_full(1ms, 2ms);
            depth.note_shortage();
            depth.note_shortage();  // The producer is behind, so more room would not help.
        }
        return depth.items();
    };
    const PrefetchDepth tuned(weft::autotune);
    CHECK(after_shortages(tuned, 3, 4) == 8);
    CHECK(after_shortages(tuned, 20, 4) == PrefetchDepth::most_items);
    CHECK(after_shortages(tuned, 20, PrefetchDepth::most_bytes / 5) == 5);
    CHECK(after_shortages(tuned, 20, PrefetchDepth::most_bytes * 2) == 1);
    CHECK(after_shortages(PrefetchDepth(3), 20, 4) == 3);

    PrefetchDepth of_busy_producer = tuned;
    of_busy_producer.note_full(1ms, 10ms);
    of_busy_producer.note_shortage();
    CHECK(of_busy_producer.items() == 1);
}

TEST_CASE("autotune runs further ahead of a consumer that drains it") {
    const Script script{.count = 1'000'000};
    int lead = 0;
    for (const int number : script.dataset().prefetch(weft::autotune)) {
        lead = script.progress->requests - (number + 1);
        if (lead >= 8) break;
        // A pause now and then lets the producer fill the buffer.
        if (number % 64 == 0) std::this_thread::yield();
    }
    CHECK(lead >= 8);
}

}  // namespace dataset_test
