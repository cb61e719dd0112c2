#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "datasets/support.hpp"

namespace dataset_test {

TEST_CASE("D1: each pass of a shuffle has a new order, and a seed replays them") {
    const auto source = numbers(30);
    const auto shuffled = source.shuffle(30, 7);
    const Batches passes{numbers_of(shuffled), numbers_of(shuffled)};
    CHECK(passes[0] != passes[1]);
    CHECK(sorted(passes[0]) == up_to(30));
    CHECK(sorted(passes[1]) == up_to(30));

    // Neither passes over the input nor later stages affect the series.
    CHECK(numbers_of(source) == up_to(30));
    const auto rebuilt = source.shuffle(30, 7);
    CHECK(numbers_of(rebuilt.batch(4)) == passes[0]);
    CHECK(numbers_of(rebuilt.batch(4).prefetch(2)) == passes[1]);

    CHECK(numbers_of(source.shuffle(30, 8)) != passes[0]);
    CHECK(numbers_of(source.shuffle(30)) == numbers_of(source.shuffle(30)));
}

TEST_CASE("D1: a fixed order is the same on every pass") {
    const auto fixed = numbers(30).shuffle(30, 7, weft::data::fixed_order);
    const Numbers first = numbers_of(fixed);
    CHECK(first == numbers_of(numbers(30).shuffle(30, 7)));
    CHECK(numbers_of(fixed) == first);
    CHECK(numbers_of(numbers(30).shuffle(30, weft::data::fixed_order).pass(5)) ==
          numbers_of(numbers(30).shuffle(30)));
}

TEST_CASE("a numbered pass is that pass, and is not counted") {
    const auto shuffled = numbers(30).shuffle(30);
    const auto second = shuffled.pass(1);
    const Numbers order = numbers_of(second);
    CHECK(numbers_of(second) == order);
    CHECK(numbers_of(shuffled) != order);
    CHECK(numbers_of(shuffled) == order);
}

TEST_CASE("a seed gives the same order on every platform") {
    CHECK(numbers_of(numbers(10).shuffle(10, 7)) == Numbers{9, 4, 7, 2, 8, 3, 0, 5, 1, 6});
}

TEST_CASE("D2: an element leaves a shuffle's buffer no earlier than it can enter") {
    check_refused([] { return numbers(3).shuffle(0); }, "shuffle: the buffer must be at least 1");
    CHECK(numbers_of(numbers(20).shuffle(1)) == up_to(20));

    const Numbers order = numbers_of(numbers(1000).shuffle(3));
    Numbers places_early;
    for (int place = 0; const int number : order) places_early.push_back(number - place++);
    CHECK(std::ranges::max(places_early) == 2);
    CHECK(std::ranges::min(places_early) < -5);
}

TEST_CASE("a full shuffle makes all orders equally likely") {
    const auto shuffled = numbers(3).shuffle(3);
    std::map<Numbers, int> counts;
    for (int pass = 0; pass < 6000; ++pass) ++counts[numbers_of(shuffled)];
    REQUIRE(counts.size() == 6);
    // Four standard deviations.
    for (const auto& [order, count] : counts) CHECK_THAT(count, WithinAbs(1000, 116));
}

TEST_CASE("D3: a shuffle before repeat permutes each epoch, and one after it mixes epochs") {
    const auto epochs = numbers(20).shuffle(20).repeat(3).batch(20);
    std::set<Numbers> orders;
    for (int pass = 0; pass < 2; ++pass) {
        for (const Numbers& epoch : batches_of(epochs)) {
            CHECK(sorted(epoch) == up_to(20));
            orders.insert(epoch);
        }
    }
    CHECK(orders.size() == 6);
    CHECK(sorted(numbers_of(numbers(20).repeat(3).shuffle(20).take(20))) != up_to(20));
}

TEST_CASE("D3: batches move intact through a shuffle") {
    Batches batches = batches_of(numbers(500).batch(70).shuffle(4));
    const Batches in_order = batches_of(numbers(500).batch(70));
    CHECK(batches != in_order);
    std::sort(batches.begin(), batches.end());
    CHECK(batches == in_order);
}

TEST_CASE("D4 (!): a shuffled dataset zipped with itself pairs equal elements") {
    const auto shuffled = numbers(30).shuffle(30);
    const auto equal = zip(shuffled, shuffled).filter([](int a, int b) { return a == b; });
    CHECK(std::ranges::distance(equal) == 30);
    CHECK(std::ranges::distance(equal) == 30);
}

/// Checks that each part has the same elements on three passes, and that they share out `count`.
void check_partition(const auto& split, int count) {
    const Numbers training = sorted(numbers_of(split.training));
    const Numbers validation = sorted(numbers_of(split.validation));
    for (int pass = 1; pass < 3; ++pass) {
        CHECK(sorted(numbers_of(split.training)) == training);
        CHECK(sorted(numbers_of(split.validation)) == validation);
    }
    Numbers all = training;
    all.insert(all.end(), validation.begin(), validation.end());
    CHECK(sorted(all) == up_to(count));
    CHECK(split.training.cardinality() == std::ssize(training));
    CHECK(split.validation.cardinality() == std::ssize(validation));
}

TEST_CASE("D4 (!): a split is disjoint across all passes, also after a shuffle") {
    const auto shuffled = numbers(50).shuffle(50);
    check_partition(shuffled.split(0.2), 50);
    check_partition(shuffled.prefetch(0).split(0.2), 50);

    const auto [training, validation] = shuffled.split(0.2);
    CHECK(validation.cardinality() == 10);
    const Numbers first_epoch = numbers_of(training);
    CHECK(numbers_of(training) != first_epoch);
}

/// Checks that a part is its first pass in a new order each time, and gives its elements.
Numbers members_of(const auto& part) {
    std::set<Numbers> orders;
    for (int pass = 0; pass < 4; ++pass) orders.insert(numbers_of(part));
    CHECK(orders.size() == 4);
    for (const Numbers& order : orders) CHECK(sorted(order) == sorted(numbers_of(part.pass(0))));
    return sorted(*orders.begin());
}

/// Checks that some parts share out 0 to 119.
void check_parts(const auto&... parts) {
    CHECK(sorted(joined({members_of(parts)...})) == up_to(120));
}

TEST_CASE("D4 (!): take, skip and shard of a shuffle are disjoint across all passes") {
    const auto shuffled = numbers(120).shuffle(GENERATE(60, 5000), 42);
    check_parts(shuffled.take(30), shuffled.skip(30));
    check_parts(shuffled.take(30), shuffled.skip(30).take(40), shuffled.skip(30).skip(40));
    check_parts(shuffled.shard(2, 0), shuffled.shard(2, 1));

    const auto mapped = shuffled.map(FailAt{never}, 2).ignore_errors();
    check_parts(mapped.take(30), mapped.skip(30));
    check_parts(mapped.split(0.25).training, mapped.split(0.25).validation);

    const auto batches = shuffled.batch(4);
    check_parts(batches.take(10), batches.skip(10));

    const Numbers epochs = numbers_of(shuffled.skip(30).repeat(3));
    CHECK(std::set(epochs.begin(), epochs.end()).size() == 90);
}

TEST_CASE("the parts of a shuffle follow its first pass, and stay paired in a zip") {
    const auto shuffled = numbers(30).shuffle(30, 7);
    const Numbers first = numbers_of(shuffled.pass(0));
    CHECK(joined({numbers_of(shuffled.take(10).pass(0)), numbers_of(shuffled.skip(10).pass(0))}) ==
          first);

    const auto pairs = zip(shuffled.skip(10), shuffled.map(FailAt{never}).skip(10));
    for (const auto& [left, right] : pairs.pass(3)) CHECK(left == right);
}

TEST_CASE("skip resumes a numbered pass, and take samples anew from an endless repeat") {
    const auto shuffled = numbers(30).shuffle(30);
    const Numbers whole = numbers_of(shuffled.pass(2));
    const auto rest = shuffled.pass(2).skip(10);
    const auto sample = shuffled.repeat().take(10);
    std::set<Numbers> samples;
    for (int pass = 0; pass < 3; ++pass) {
        CHECK(numbers_of(rest) == Numbers(whole.begin() + 10, whole.end()));
        samples.insert(sorted(numbers_of(sample)));
    }
    CHECK(samples.size() == 3);

    const auto epoch = shuffled.repeat().take(30);
    CHECK(sorted(joined({members_of(epoch.take(15)), members_of(epoch.skip(15))})) == up_to(30));
}

TEST_CASE("a split meets its fraction to within one element") {
    const double fraction = GENERATE(1e-300, 0.01, 0.1, 1.0 / 3, 0.5, 0.7, 0.999);
    const int count = GENERATE(0, 1, 9, 100);
    const auto split = numbers(count).split(fraction, 3);
    check_partition(split, count);
    CHECK_THAT(static_cast<double>(numbers_of(split.validation).size()),
               WithinAbs(count * fraction, 1));
}

TEST_CASE("a split is fair to sorted and to periodic data, and follows its seed") {
    const Numbers held = numbers_of(numbers(1000).split(0.1).validation);
    std::map<int, int> by_hundreds;
    std::set<int> last_digits;
    for (const int number : held) {
        ++by_hundreds[number / 100];
        last_digits.insert(number % 10);
    }
    for (int hundred = 0; hundred < 10; ++hundred) CHECK(by_hundreds[hundred] == 10);
    CHECK(last_digits.size() == 10);
    CHECK(numbers_of(numbers(1000).split(0.1, 1).validation) != held);

    for (const double fraction : {0.0, 1.0, -0.5, 20.0, std::numeric_limits<double>::quiet_NaN()}) {
        check_refused([&] { return numbers(3).split(fraction); }, "between 0 and 1");
    }
}

}  // namespace dataset_test
