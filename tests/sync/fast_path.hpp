#pragma once

// A FIFO queue's fast path, where it meets the general one, and its spinlock.

#include <chrono>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <weft/core/draws.hpp>
#include <weft/sync/fifo_queue.hpp>
#include <weft/sync/spinlock.hpp>

#include "support/catch.hpp"
#include "support/soak.hpp"
#include "sync/threads.hpp"

namespace sync_test {

TEST_CASE("single elements, batches and looks agree with a deque, as the ring grows and wraps") {
    const int capacity = GENERATE(1, 5, 8, 100);
    weft::FifoQueue<std::string> queue(capacity);
    std::deque<std::string> model;
    weft::detail::Draws draws(7, 0);
    for (int step = 0; step < 3000; ++step) {
        // Long enough to own memory, so that a sanitizer sees one that is leaked or used twice.
        const std::string element = std::string(30, 'x') + std::to_string(step);
        const bool is_filling = step / 300 % 2 == 0;
        const auto choice = draws.below(20);
        if (choice == 0) {
            REQUIRE(queue.size() == std::ssize(model));
        } else if (choice == 1) {
            const auto pair = queue.try_dequeue_many(2);
            REQUIRE(pair.has_value() == (model.size() >= 2));
            if (!pair) continue;
            REQUIRE(*pair == std::vector(model.begin(), model.begin() + 2));
            model.erase(model.begin(), model.begin() + 2);
        } else if (choice < (is_filling ? 16U : 7U)) {
            const bool fits = std::ssize(model) < capacity;
            REQUIRE(queue.try_enqueue(element) == fits);
            if (fits) model.push_back(element);
        } else if (model.empty()) {
            REQUIRE_FALSE(queue.try_dequeue());
        } else {
            REQUIRE(queue.dequeue() == model.front());
            model.pop_front();
        }
    }
}

TEST_CASE("a stream keeps its order while another thread keeps closing the lane") {
    const int count = 20'000 * soak_factor();
    weft::FifoQueue<int> queue(64);
    auto producer = in_background([&] {
        for (int i = 0; i < count; ++i) queue.enqueue(i);
        queue.close();
    });
    auto onlooker = in_background([&] {
        bool is_within_capacity = true;
        for (; !queue.is_closed(); std::this_thread::yield())
            is_within_capacity = is_within_capacity && queue.size() <= 64;
        return is_within_capacity;
    });
    int misplaced = 0;
    for (int i = 0; i < count; ++i) misplaced += queue.dequeue() == i ? 0 : 1;
    CHECK(misplaced == 0);
    producer.get();
    CHECK(onlooker.get());
}

TEST_CASE("a Spinlock excludes, also while its holder is off its core") {
    constexpr int rounds = 2000;
    weft::detail::Spinlock lock;
    int total = 0;
    const auto add = [&] {
        for (int round = 0; round < rounds; ++round) {
            const std::lock_guard guard(lock);
            const int before = total;
            if (round % 200 == 0) std::this_thread::sleep_for(200us);
            total = before + 1;
        }
    };
    {
        const std::jthread first(add);
        const std::jthread second(add);
        add();
    }
    CHECK(total == 3 * rounds);
}

}  // namespace sync_test
