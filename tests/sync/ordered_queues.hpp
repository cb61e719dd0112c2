#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <new>
#include <string>
#include <vector>

#include <weft/sync/padding_fifo_queue.hpp>
#include <weft/sync/priority_queue.hpp>
#include <weft/sync/random_shuffle_queue.hpp>

#include "support/catch.hpp"
#include "sync/threads.hpp"

namespace sync_test {

using Shuffle = weft::RandomShuffleQueue<int>;

inline Ints sorted(Ints values) {
    std::sort(values.begin(), values.end());
    return values;
}

TEST_CASE("Q20: a shuffle queue keeps its floor until it is closed") {
    Shuffle queue(10, 3);
    queue.enqueue_many({1, 2, 3, 4, 5});
    Ints seen{queue.dequeue(), queue.dequeue()};
    auto third = blocked_consumer(queue, [&] { return queue.dequeue(); });
    queue.close();
    seen.insert(seen.end(), {third.get(), queue.dequeue(), queue.dequeue()});
    CHECK(sorted(seen) == Ints{1, 2, 3, 4, 5});
    CHECK_THROWS_AS(queue.dequeue(), weft::OutOfRangeError);
}

TEST_CASE("Q21: a shuffled batch") {
    Shuffle queue(10, 3);
    queue.enqueue_many({1, 2, 3, 4, 5});
    SECTION("completes at a close") {
        auto batch = blocked_consumer(queue, [&] { return queue.dequeue_many(4); });
        CHECK(queue.size() == 3);
        queue.close();
        CHECK(batch.get().size() == 4);
        CHECK(queue.size() == 1);
    }
    SECTION("goes back if it is too short at a close") {
        auto batch = blocked_consumer(queue, [&] { return queue.dequeue_many(6); });
        queue.close();
        CHECK_THROWS_AS(batch.get(), weft::OutOfRangeError);
        CHECK(sorted(rest_of(queue)) == Ints{1, 2, 3, 4, 5});
    }
    SECTION("(!) goes back at a timeout") {
        CHECK_THROWS_AS(queue.dequeue_many(4, briefly), weft::DeadlineExceededError);
        CHECK(sorted(rest_of(queue)) == Ints{1, 2, 3, 4, 5});
    }
}

TEST_CASE("Q22: min_after_dequeue lies below the capacity") {
    CHECK_THROWS_AS(Shuffle(5, -1), weft::InvalidArgumentError);
    CHECK_THROWS_MATCHES(Shuffle(5, 5), weft::InvalidArgumentError,
                         MessageContains("min_after_dequeue"));
    CHECK_NOTHROW(Shuffle(5, 4));
    CHECK_NOTHROW(Shuffle(weft::unbounded, 100));
}

TEST_CASE("Q23: the seed decides the order, and all orders are equally likely") {
    const auto order = [](std::uint64_t seed, const Ints& values) {
        Shuffle queue(weft::unbounded, 0, seed);
        queue.enqueue_many(values);
        return rest_of(queue);
    };
    const Ints ten{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    CHECK(order(7, ten) == order(7, ten));
    CHECK(order(7, ten) != order(8, ten));

    std::map<Ints, int> counts;
    for (std::uint64_t seed = 0; seed < 1200; ++seed) ++counts[order(seed, {1, 2, 3})];
    CHECK(counts.size() == 6);
    for (const auto& [_, count] : counts) CHECK(count == Approx(200).margin(50));
}

using Rows = std::vector<Ints>;

TEST_CASE("Q24: a batch is padded to its own longest sequence") {
    weft::PaddingFifoQueue<Ints> queue(10);
    queue.enqueue_many(Rows{{1}, {}, {2, 3}, {4}, {5, 6, 7}, {8}});
    CHECK(queue.dequeue_many(3) == Rows{{1, 0}, {0, 0}, {2, 3}});
    CHECK(queue.dequeue() == Ints{4});
    CHECK(queue.dequeue_many(0).empty());
    queue.close();
    CHECK(queue.dequeue_up_to(5) == Rows{{5, 6, 7}, {8, 0, 0}});

    using Words = std::vector<std::string>;
    weft::PaddingFifoQueue<Words> sentences(2);
    sentences.enqueue(Words{"a"});
    sentences.enqueue(Words{"b", "c"});
    CHECK(sentences.dequeue_many(2).front() == Words{"a", ""});
}

TEST_CASE("Q25: a padded batch that fails goes back unpadded") {
    weft::PaddingFifoQueue<Ints> queue(10);
    queue.enqueue_many(Rows{{1}, {2, 3}});
    auto batch = blocked_consumer(queue, [&] { queue.dequeue_many(3); });
    queue.close();
    CHECK_THROWS_AS(batch.get(), weft::OutOfRangeError);
    CHECK(queue.dequeue() == Ints{1});
    CHECK(queue.dequeue() == Ints{2, 3});
}

TEST_CASE("a batch that has no memory for its padding goes back") {
    struct Cramped : Ints {
        void reserve(std::size_t) { throw std::bad_alloc(); }
    };
    weft::PaddingFifoQueue<Cramped> queue(2);
    queue.enqueue(Cramped{{1}});
    queue.enqueue(Cramped{{2, 3}});
    CHECK_THROWS_AS(queue.dequeue_many(2), std::bad_alloc);
    CHECK(queue.dequeue().size() == 1);
    CHECK(queue.dequeue().size() == 2);
}

using Priority = weft::PriorityQueue<int>;

inline Ints values_of(const std::vector<weft::Prioritized<int>>& batch) {
    Ints values;
    values.reserve(batch.size());
    for (const auto& element : batch) values.push_back(element.value);
    return values;
}

TEST_CASE("Q26: the smallest priority comes first, and ties in order of arrival") {
    Priority queue(10);
    queue.enqueue({9, 9});
    for (int value = 1; value <= 8; ++value) queue.enqueue({5, value});
    queue.enqueue({-3, 0});
    auto outside = blocked_producer(queue, [&] { queue.enqueue({-7, -1}); });
    CHECK(queue.dequeue() == weft::Prioritized<int>{-3, 0});
    CHECK(values_of(queue.dequeue_many(10)) == Ints{-1, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    CHECK_NOTHROW(outside.get());
}

TEST_CASE("Q27 (!): a priority batch is taken whole, even above the capacity") {
    Priority queue(GENERATE(2, 5));
    queue.enqueue_many({{3, 3}, {2, 2}});
    CHECK_THROWS_AS(queue.dequeue_many(3, briefly), weft::DeadlineExceededError);
    auto batch = blocked_consumer(queue, [&] { return queue.dequeue_many(3); });
    CHECK(queue.size() == 2);
    queue.enqueue({1, 1});
    CHECK(values_of(batch.get()) == Ints{1, 2, 3});
}

TEST_CASE("Q28 (!): a closed priority queue gives its last, short batch") {
    Priority queue(5);
    queue.enqueue_many({{2, 2}, {1, 1}});
    SECTION("asked before the close") {
        auto batch = blocked_consumer(queue, [&] { return queue.dequeue_up_to(3); });
        queue.close();
        CHECK(values_of(batch.get()) == Ints{1, 2});
    }
    SECTION("asked after it") {
        queue.close();
        CHECK_THROWS_AS(queue.dequeue_many(3), weft::OutOfRangeError);
        CHECK(values_of(queue.dequeue_up_to(3)) == Ints{1, 2});
    }
}

}  // namespace sync_test
