#pragma once

#include <new>
#include <optional>

#include "datasets/support.hpp"

namespace dataset_test {

TEST_CASE("D8: an error keeps its position and class, and the pass goes on") {
    const Numbers expected{0, 1, failed, 3, 4, 5};
    const auto mapped = numbers(6).map(FailAt{2});
    CHECK(numbers_of(mapped) == expected);
    CHECK(numbers_of(numbers(6, 2).prefetch(3)) == expected);
    CHECK(numbers_of(numbers(6).map(FailAt{2}, 3)) == expected);
    CHECK(numbers_of(numbers(6, 2).map(FailAt{never}, 3)) == expected);
    CHECK(numbers_of(mapped.ignore_errors()) == Numbers{0, 1, 3, 4, 5});
    CHECK(numbers_of(numbers(6).filter([](int n) { return FailAt{2}(n) >= 0; })) == expected);
}

TEST_CASE("D9 (!): an error costs no good element") {
    const auto flawed = numbers(8, 4);
    CHECK(batches_of(flawed.batch(3)) == Batches{{0, 1, 2}, {failed}, {3, 5, 6}, {7}});
    CHECK(sorted(numbers_of(flawed.shuffle(3))) == Numbers{failed, 0, 1, 2, 3, 5, 6, 7});
}

TEST_CASE("a failed element has a position like any other") {
    const auto flawed = numbers(5, 1);
    CHECK(numbers_of(flawed.take(3)) == Numbers{0, failed, 2});
    CHECK(numbers_of(flawed.skip(3)) == Numbers{3, 4});
    CHECK(numbers_of(flawed.shard(2, 0)) == Numbers{0, 2, 4});
    CHECK(numbers_of(flawed.shard(2, 1)) == Numbers{failed, 3});

    const auto sums = zip(flawed, numbers(5, 3)).map([](int a, int b) { return 10 * a + b; });
    CHECK(numbers_of(sums) == Numbers{0, failed, 22, failed, 44});
}

TEST_CASE("D10: an OutOfRangeError in a function is not taken for the end") {
    const auto overrun = [](int) -> int { throw weft::OutOfRangeError("no such row"); };
    CHECK_THROWS_MATCHES(*numbers(1).map(overrun).begin(), InvalidArgumentError,
                         MessageContains("no such row"));
}

/// A generator of 0, 1, 2 and so on that throws in place of `count`.
struct Breaking {
    int count;

    auto operator()() const {
        return [next = 0, fail = FailAt{count}]() mutable { return std::optional(fail(next++)); };
    }
};

TEST_CASE("D10: a generator's error keeps its class and ends the source") {
    const auto broken = from_generator(Breaking{3});
    CHECK(numbers_of(broken) == Numbers{0, 1, 2, failed});
    CHECK(batches_of(broken.batch(2).prefetch(1)) == Batches{{0, 1}, {failed}, {2}});
}

TEST_CASE("no stage hides that a source failed") {
    const auto broken = from_generator(Breaking{1});
    CHECK(numbers_of(broken.ignore_errors()) == Numbers{0, failed});
    CHECK(numbers_of(broken.skip(5)) == Numbers{failed});
    CHECK(numbers_of(broken.shard(2, 0)) == Numbers{0, failed});

    const auto left = zip(numbers(2), broken.repeat(2)).map([](int a, int) { return a; });
    CHECK(numbers_of(left) == Numbers{0, failed, 1});

    const auto unopened = from_generator([]() -> Numbers { throw DataLossError("no header"); });
    CHECK(numbers_of(unopened) == Numbers{failed});
}

TEST_CASE("an interleaved sequence that fails is one failed element") {
    const auto open = [](int count) { return Breaking{FailAt{2}(count)}(); };
    const auto all = numbers(4, 0).interleave(open, 1);
    CHECK(numbers_of(all) == Numbers{failed, 0, failed, failed, 0, 1, 2, failed});
    CHECK(numbers_of(all.ignore_errors()) == Numbers{0, 0, 1, 2});
}

TEST_CASE("running out of memory ends the pass") {
    const auto greedy = numbers(5).map([](int) -> int { throw std::bad_alloc(); });
    auto next = greedy.ignore_errors().begin();
    CHECK_THROWS_AS(*next, std::bad_alloc);
    CHECK((++next == std::default_sentinel));
}

TEST_CASE("an error cannot be skipped unseen") {
    auto next = Script{.fails_at = 0}.dataset().begin();
    CHECK_THROWS_AS(++next, DataLossError);
    CHECK(*next == 1);
}

}  // namespace dataset_test
