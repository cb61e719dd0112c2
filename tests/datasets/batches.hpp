#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "datasets/support.hpp"

namespace dataset_test {

TEST_CASE("D5: a short last batch is kept unless dropped, and none is empty") {
    CHECK(batches_of(numbers(5).batch(2)) == Batches{{0, 1}, {2, 3}, {4}});
    CHECK(batches_of(numbers(5).batch(2, drop_remainder)) == Batches{{0, 1}, {2, 3}});
    CHECK(batches_of(numbers(4).batch(2)) == Batches{{0, 1}, {2, 3}});
    CHECK(batches_of(numbers(1).batch(2, drop_remainder)).empty());
    CHECK(batches_of(numbers(0).batch(2)).empty());
}

TEST_CASE("D5: a batch before repeat ends with each epoch, and one after it spans epochs") {
    CHECK(batches_of(numbers(3).batch(2).repeat(2)) == Batches{{0, 1}, {2}, {0, 1}, {2}});
    CHECK(batches_of(numbers(3).repeat(2).batch(2)) == Batches{{0, 1}, {2, 0}, {1, 2}});
}

TEST_CASE("D5: only equal shapes are stacked") {
    check_refused([] { return numbers(3).batch(0); }, "batch: the size must be at least 1, not 0");
    check_refused([] { return numbers(3).batch(-2, drop_remainder); }, "not -2");

    auto next = numbers(7).batch(2).batch(2).begin();
    CHECK(*next == Tensor<int, 2, 2>{{0, 1}, {2, 3}});
    CHECK_THROWS_MATCHES(*++next, InvalidArgumentError, MessageContains("shapes [2] and [1]"));
}

TEST_CASE("a static batch has its size in its type") {
    const auto pairs = from_tensor_slices(counting<2>(5)).batch<2>();
    STATIC_REQUIRE(std::is_same_v<decltype(pairs)::value_type, Tensor<int, 2, 2>>);
    CHECK(batches_of(pairs) == Batches{{0, 1, 2, 3}, {4, 5, 6, 7}});
    CHECK(pairs.cardinality() == 2);
}

TEST_CASE("arrays and vectors of numbers are batched in Tensors") {
    const auto rows = from_range({std::pair(std::array{1.0, 2.0}, Numbers{3})}).batch(1);
    CHECK(*rows.begin() == std::tuple(Tensor<double, dynamic, 2>{{1, 2}}, Tensor<int, 1, 1>{3}));
}

TEST_CASE("components stay together through every stage") {
    Numbers seen;
    for (auto&& [rows, labels] :
         from_tensor_slices(counting<100>(50), counting(50)).shuffle(20).batch(8).prefetch(2)) {
        REQUIRE(rows.extent(0) == labels.size());
        for (std::size_t i = 0; i < labels.size(); ++i) CHECK(rows(i, 99) == 100 * labels[i] + 99);
        seen.insert(seen.end(), labels.begin(), labels.end());
    }
    CHECK(sorted(seen) == up_to(50));
}

TEST_CASE("sizes far beyond the data cost nothing") {
    constexpr auto huge = std::numeric_limits<std::size_t>::max();
    CHECK(sorted(numbers_of(numbers(5).shuffle(huge).batch(huge).prefetch(huge))) == up_to(5));
}

TEST_CASE("a pass reuses its buffers") {
    const auto buffers_of = [](const auto& dataset) {
        std::set<const int*> buffers;
        std::vector<Tensor<int, dynamic, 100>> decoys;
        for (const auto& batch : dataset) {
            buffers.insert(batch.data());
            // Had a buffer been freed, this would get its address before the next batch could.
            decoys.push_back(batch);
        }
        return buffers.size();
    };
    const auto batches = from_tensor_slices(counting<100>(400)).shuffle(50).batch(4);
    CHECK(buffers_of(batches) <= 2);
    CHECK(buffers_of(batches.prefetch(4)) <= 4 + 3);
}

TEST_CASE("an element can be moved out") {
    const auto keep_all = [](const auto& dataset) {
        std::vector<std::ranges::range_value_t<decltype(dataset)>> kept;
        for (auto&& element : dataset) kept.push_back(std::move(element));
        Numbers all;
        for (const auto& tensor : kept) all.insert(all.end(), tensor.begin(), tensor.end());
        return all;
    };
    const auto rows = from_tensor_slices(counting<2000>(20));
    CHECK(keep_all(rows) == up_to(40'000));
    CHECK(keep_all(rows.batch(2).prefetch(1)) == up_to(40'000));
}

TEST_CASE("D15: a padded batch is as long as its longest element, or as it is told") {
    using weft::data::pad_with;
    const auto lines = from_range(Batches{{1}, {2, 3, 4}, {}, {5, 6}, {7}});
    CHECK(batches_of(lines.padded_batch(2)) == Batches{{1, 0, 0, 2, 3, 4}, {0, 0, 5, 6}, {7}});
    CHECK(batches_of(lines.padded_batch(3, pad_with(-1).to(4), drop_remainder)) ==
          Batches{{1, -1, -1, -1, 2, 3, 4, -1, -1, -1, -1, -1}});

    // An element that is too long is not cut, and fails alone.
    CHECK(batches_of(lines.padded_batch(2, pad_with(9).to(2))) ==
          Batches{{failed}, {1, 9, 9, 9}, {5, 6, 7, 9}});

    check_refused([&] { return lines.padded_batch(0); }, "the size must be at least 1");
    check_refused([&] { return lines.padded_batch(2, pad_with(0.5)); }, "cannot pad int with 0.5");
    check_refused([&] { return lines.padded_batch(2, pad_with(1e10)); }, "cannot pad int");
    check_refused([&] { return lines.padded_batch(2, pad_with(0).to(2, 2)); },
                  "each run-time axis");
}

TEST_CASE("each component and each axis is padded by itself") {
    using weft::data::pad_with;
    using Grid = Tensor<int, dynamic, dynamic>;
    const auto rows = from_range({std::tuple(Grid{{1, 2}}, std::vector{0.5f}, 7),
                                  std::tuple(Grid{{3}, {4}}, std::vector{1.5f, 2.5f}, 8)});
    auto next = rows.padded_batch(2, pad_with(0).to(-1, 3), pad_with(-1), pad_with(0)).begin();
    const auto& [grids, weights, labels] = *next;
    CHECK(grids == Tensor<int, 2, 2, 3>{1, 2, 0, 0, 0, 0, 3, 0, 0, 4, 0, 0});
    CHECK(weights == Tensor<float, 2, 2>{{0.5f, -1}, {1.5f, 2.5f}});
    CHECK(labels == Tensor<int, 2>{7, 8});
}

TEST_CASE("D16: windows overlap or leave gaps") {
    CHECK(batches_of(numbers(5).window(3, 2)) == Batches{{0, 1, 2}, {2, 3, 4}, {4}});
    CHECK(batches_of(numbers(5).window(3, 2, drop_remainder)) == Batches{{0, 1, 2}, {2, 3, 4}});
    CHECK(batches_of(numbers(3).window(3, 1)) == Batches{{0, 1, 2}, {1, 2}, {2}});
    CHECK(batches_of(numbers(9).window(2, 4)) == Batches{{0, 1}, {4, 5}, {8}});
    check_refused([] { return numbers(3).window(2, 0); }, "window: the shift must be at least 1");

    using Words = std::vector<std::string>;
    CHECK(*++from_range(Words{"a", "b", "c"}).window(2, 1).begin() == Words{"b", "c"});
}

}  // namespace dataset_test
