#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <weft/sync/fifo_queue.hpp>
#include <weft/sync/priority_queue.hpp>
#include <weft/sync/random_shuffle_queue.hpp>

#include "support/catch.hpp"
#include "sync/threads.hpp"

namespace sync_test {

/// Can be moved, and nothing else: no default, no copy, no assignment. Over-aligned, too.
struct alignas(64) Ticket {
    explicit Ticket(int value) : number(std::make_unique<int>(value)) {}
    Ticket(Ticket&&) noexcept = default;

    std::unique_ptr<int> number;
};

// NOLINTBEGIN(bugprone-use-after-move): what a failed enqueue leaves behind is under test.

TEST_CASE("an element that does not go in stays with the caller") {
    weft::FifoQueue<Ticket> queue(1);
    queue.enqueue(Ticket(1));
    Ticket ticket(2);
    CHECK_FALSE(queue.try_enqueue(std::move(ticket)));
    CHECK_FALSE(queue.try_enqueue_for(std::move(ticket), 1ms));
    CHECK_THROWS_AS(queue.enqueue(std::move(ticket), briefly), weft::DeadlineExceededError);
    queue.close();
    CHECK_THROWS_AS(queue.enqueue(std::move(ticket)), weft::CancelledError);
    CHECK(ticket.number != nullptr);
    CHECK(*queue.dequeue().number == 1);
}

TEST_CASE("the part of a batch that does not go in stays with the caller") {
    weft::RandomShuffleQueue<Ticket> queue(2, 0);
    std::vector<Ticket> batch;
    for (const int number : {1, 2, 3}) batch.emplace_back(number);
    CHECK_THROWS_AS(queue.enqueue_many(std::move(batch), briefly), weft::PartialEnqueue);
    CHECK(batch[1].number == nullptr);
    CHECK(batch[2].number != nullptr);
    const auto both = queue.dequeue_many(2);
    CHECK(*both[0].number + *both[1].number == 3);
}

// NOLINTEND(bugprone-use-after-move)

TEST_CASE("a priority queue takes elements that can only be moved") {
    weft::PriorityQueue<Ticket> queue(weft::unbounded);
    for (const int number : {3, 1, 2}) queue.enqueue({number, Ticket(number)});
    const auto [priority, ticket] = queue.dequeue();
    CHECK(priority == 1);
    CHECK(*ticket.number == 1);
    CHECK(*queue.dequeue_many(2).back().value.number == 3);
}

TEST_CASE("a copy that throws leaves the queue as it was") {
    struct Fragile {
        explicit Fragile(bool breaks) : breaks_on_copy(breaks) {}
        Fragile(Fragile&&) noexcept = default;
        Fragile(const Fragile& other) : breaks_on_copy(other.breaks_on_copy) {
            if (breaks_on_copy) throw std::runtime_error("no copy");
        }
        bool breaks_on_copy;
    };
    weft::FifoQueue<Fragile> queue(5);
    const Fragile batch[] = {Fragile(false), Fragile(true)};
    CHECK_THROWS_WITH(queue.enqueue(batch[1]), "no copy");
    CHECK_THROWS_WITH(queue.enqueue_many(batch), "no copy");
    CHECK(queue.size() == 0);
}

TEST_CASE("enqueue_many copies from whatever it is not given to keep") {
    using Words = std::vector<std::string>;
    weft::FifoQueue<std::string> queue(weft::unbounded);
    Words words{"a"};
    queue.enqueue_many(words);
    queue.enqueue_many(std::span(words));
    queue.enqueue_many(std::list<const char*>{"b"});
    CHECK(words == Words{"a"});
    CHECK(rest_of(queue) == Words{"a", "a", "b"});

    weft::FifoQueue<bool> flags(2);
    flags.enqueue_many(std::vector{true, false});
    CHECK(flags.dequeue_many(2) == std::vector{true, false});
}

TEST_CASE("a queue destroys what it holds, and keeps nothing of what has left") {
    const auto counted = std::make_shared<int>();
    {
        weft::FifoQueue<std::shared_ptr<int>> queue(weft::unbounded);
        for (int i = 0; i < 20; ++i) queue.enqueue(counted);
        queue.dequeue();
        queue.dequeue_many(4);
        CHECK_FALSE(queue.try_dequeue_many(16));
        CHECK(counted.use_count() == 16);
    }
    CHECK(counted.use_count() == 1);
}

}  // namespace sync_test
