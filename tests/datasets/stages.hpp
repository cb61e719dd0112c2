#pragma once

#include <algorithm>
#include <optional>
#include <random>
#include <span>
#include <string>

#include "datasets/support.hpp"

namespace dataset_test {

TEST_CASE("map takes the components as arguments, and may return several") {
    const auto rows = from_tensor_slices(counting<2>(2), counting(2));
    const auto mapped = rows.map([](Tensor<int, 2>& row, int label) {
        row[0] += 10;
        return std::pair(row, std::to_string(label));
    });
    for (int pass = 0; pass < 2; ++pass) {
        CHECK(*++mapped.begin() == std::tuple(Tensor<int, 2>{12, 3}, "1"));
    }
}

TEST_CASE("filter sees the components, and passes them on untouched") {
    const auto rows = from_tensor_slices(counting<2>(3));
    const auto is_outer = [](const auto& row) { return row[0] != 2; };
    CHECK(batches_of(rows.filter(is_outer)) == Batches{{0, 1}, {4, 5}});
    CHECK(batches_of(rows.batch(1).filter(is_outer)) == Batches{{0, 1}, {4, 5}});
}

TEST_CASE("D6: repeat ends after its count, or after a round without elements") {
    CHECK(numbers_of(numbers(2).repeat(2)) == Numbers{0, 1, 0, 1});
    CHECK(numbers_of(numbers(2).repeat(0)).empty());
    CHECK(numbers_of(numbers(0).repeat()).empty());
    CHECK(numbers_of(numbers(3).filter([](int) { return false; }).repeat()).empty());
    CHECK(numbers_of(numbers(1, 0).repeat()) == Numbers{failed});
    for (const int count : {-1, -2}) {
        const auto endless = numbers(2).repeat(count);
        CHECK(numbers_of(endless.take(5)) == Numbers{0, 1, 0, 1, 0});
        CHECK(endless.cardinality() == std::nullopt);
        CHECK(endless.skip(3).take(5).cardinality() == 5);
    }
}

TEST_CASE("D7: take, skip and shard accept any count") {
    CHECK(numbers_of(numbers(3).take(9)) == up_to(3));
    CHECK(numbers_of(numbers(3).take(-1)) == up_to(3));
    CHECK(numbers_of(numbers(3).skip(1)) == Numbers{1, 2});
    CHECK(numbers_of(numbers(3).skip(9)).empty());
    CHECK(numbers_of(numbers(3).repeat().skip(-1)).empty());
    CHECK(numbers_of(numbers(8).shard(3, 1)) == Numbers{1, 4, 7});
    check_refused([] { return numbers(8).shard(3, 3); }, "the index must be below 3, not 3");
    check_refused([] { return numbers(8).shard(3, -1); }, "the index must be at least 0");
    check_refused([] { return numbers(8).shard(0, 0); }, "number of shards must be at least 1");

    const Script script;
    CHECK(numbers_of(script.dataset().take(2)) == up_to(2));
    CHECK(script.progress->requests == 2);
}

TEST_CASE("D7: zip ends with the shortest input") {
    const auto zipped = zip(numbers(5), from_tensor_slices(counting(2), counting(2)), numbers(9));
    std::vector<std::tuple<int, int, int, int>> rows;
    for (const auto& row : zipped) rows.push_back(row);
    CHECK(rows == decltype(rows){{0, 0, 0, 0}, {1, 1, 1, 1}});
    CHECK(zipped.cardinality() == 2);
}

/// The interleaving of runs of these lengths, in which the tens digit tells the run.
inline Numbers interleaved(const Numbers& lengths, int cycle, int block, int depth) {
    const auto run = [&](int index) {
        Numbers digits = up_to(lengths.at(static_cast<std::size_t>(index)));
        for (int& digit : digits) digit += 10 * (index + 1);
        return from_range(digits).prefetch(depth);
    };
    return numbers_of(numbers(static_cast<int>(lengths.size())).interleave(run, cycle, block));
}

TEST_CASE("D13: interleave takes blocks in turn, also from inputs that run in parallel") {
    const int depth = GENERATE(0, 2);
    CHECK(interleaved({3, 3, 3}, 2, 2, depth) == Numbers{10, 11, 20, 21, 12, 22, 30, 31, 32});
    CHECK(interleaved({1, 3, 0, 2}, 2, 1, depth) == Numbers{10, 20, 21, 22, 40, 41});
    CHECK(interleaved({2, 2}, 1, 1, depth) == Numbers{10, 11, 20, 21});
    CHECK(interleaved({2, 1, 2}, 1'000'000'000, 1, depth) == Numbers{10, 20, 30, 11, 31});
    CHECK(interleaved({}, 2, 1, depth).empty());
    check_refused([] { return interleaved({}, 0, 1, 0); }, "the cycle must be at least 1");
    check_refused([] { return interleaved({}, 1, 0, 0); }, "the block must be at least 1");
}

TEST_CASE("interleaved sequences may refer to their element, and their rows outlive them") {
    const auto view = [](const Numbers& line) { return std::span(line); };
    CHECK(numbers_of(from_range(Batches{{1, 2}, {3, 4}}).interleave(view, 2)) ==
          Numbers{1, 3, 2, 4});

    const auto rows = [](int) { return from_tensor_slices(counting<100>(1)); };
    CHECK(batches_of(numbers(3).interleave(rows, 1).shuffle(3)) == Batches(3, up_to(100)));
}

TEST_CASE("interleaved shuffles follow the outer pass") {
    auto inner = numbers(20).shuffle(20);
    const auto twice = numbers(2).interleave([&](int) { return inner; }, 1).batch(20);
    const Batches first = batches_of(twice);
    CHECK(first[0] != first[1]);
    CHECK(batches_of(twice) != first);
    CHECK(batches_of(twice.pass(0)) == first);
}

TEST_CASE("D14: a cache keeps the first whole pass") {
    const Script script{.count = 4};
    const auto cached = script.dataset().cache();
    CHECK(*cached.begin() == 0);
    for (int pass = 0; pass < 3; ++pass) {
        for (int expected = 0; int& number : cached) CHECK(std::exchange(number, 9) == expected++);
        CHECK(script.progress->requests == 1 + 4);
    }

    const Script flawed{.count = 3, .fails_at = 1};
    const auto uncached = flawed.dataset().cache();
    for (int pass = 0; pass < 2; ++pass) CHECK(numbers_of(uncached) == Numbers{0, failed, 2});
    CHECK(flawed.progress->requests == 2 * 3);
}

TEST_CASE("D14: a cache freezes the shuffle before it, and not one after it") {
    const auto frozen = numbers(30).shuffle(30).cache();
    const int front = *frozen.begin();
    const Numbers order = numbers_of(frozen);
    CHECK(order.front() == front);
    CHECK(numbers_of(frozen) == order);

    const auto fresh = numbers(30).cache().shuffle(30);
    const Numbers first = numbers_of(fresh);
    CHECK(numbers_of(fresh) != first);
}

TEST_CASE("the length is unknown after a filter, until a cache has seen it") {
    const auto few = numbers(9).filter([](int number) { return number < 4; }).cache();
    CHECK(few.cardinality() == std::nullopt);
    CHECK(few.take(2).cardinality() == std::nullopt);
    CHECK(numbers_of(few) == up_to(4));
    CHECK(few.cardinality() == 4);
}

TEST_CASE("a random chain agrees with plain loops, and knows its length") {
    std::mt19937 random(11);
    const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
    for (int round = 0; round < 300; ++round) {
        const int count = below(12);
        const int repeats = below(4);
        const int skipped = below(5);
        const int taken = below(30);
        const int shards = 1 + below(3);
        const int shard = below(3) % shards;
        const int size = 1 + below(4);
        const int shift = 1 + below(5);
        CAPTURE(count, repeats, skipped, taken, shards, shard, size, shift);

        Numbers kept;
        for (int i = skipped + shard; i < std::min(count * repeats, skipped + taken); i += shards) {
            kept.push_back(i % count);
        }
        Batches expected;
        for (auto i = 0L; i < std::ssize(kept); i += shift) {
            expected.emplace_back(kept.begin() + i,
                                  kept.begin() + std::min(i + size, std::ssize(kept)));
        }

        const auto chain = numbers(count).repeat(repeats).skip(skipped).take(taken);
        const auto windows = chain.shard(shards, shard).window(size, shift);
        REQUIRE(batches_of(windows) == expected);
        REQUIRE(windows.cardinality() == std::ssize(expected));
    }
}

}  // namespace dataset_test
