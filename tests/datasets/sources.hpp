#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <ranges>
#include <sstream>
#include <stop_token>
#include <string>
#include <vector>

#include "datasets/support.hpp"

namespace dataset_test {

TEST_CASE("a dataset is a typed input range") {
    const auto rows = from_tensor_slices(Tensor<float, dynamic, 2, 3>(4), Tensor<bool, 4>{});
    const auto batches = rows.shuffle(2).batch(2).prefetch(weft::autotune);
    STATIC_REQUIRE(std::ranges::input_range<decltype(batches)>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_value_t<decltype(rows)>,
                                  std::tuple<Tensor<float, 2, 3>, bool>>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_value_t<decltype(batches)>,
                                  std::tuple<Tensor<float, dynamic, 2, 3>, Tensor<bool, dynamic>>>);
    STATIC_REQUIRE(std::is_same_v<decltype(from_tensor_slices(counting(1)).batch(1))::value_type,
                                  Tensor<int, dynamic>>);
    CHECK(std::ranges::distance(batches) == 2);

    Numbers first;
    for (const int number : from_tensor_slices(counting(9)) | std::views::take(3))
        first.push_back(number);
    CHECK(first == up_to(3));
}

TEST_CASE("vectors are sliced as tensors are") {
    const std::vector<std::array<float, 2>> points{{1, 2}, {3, 4}, {5, 6}};
    const std::vector<int> labels{7, 8, 9};
    const auto batches = from_tensor_slices(points, labels).batch(3);
    auto first = batches.begin();
    CHECK(std::get<0>(*first) == Tensor<float, 3, 2>{1, 2, 3, 4, 5, 6});
    CHECK(std::get<1>(*first) == Tensor<int, 3>{7, 8, 9});
    CHECK_THROWS_AS(from_tensor_slices(points, std::vector<int>(2)), weft::InvalidArgumentError);
}

TEST_CASE("slices are the rows along the first axis") {
    CHECK(numbers_of(from_tensor_slices(counting(4))) == up_to(4));
    CHECK(numbers_of(from_tensor_slices(counting(0))).empty());
    CHECK(batches_of(from_tensor_slices(counting<2>(2))) == Batches{{0, 1}, {2, 3}});

    const Tensor<int, dynamic, weft::dim<"time">> series{{1, 2, 3}, {4, 5, 6}};
    CHECK(batches_of(from_tensor_slices(series)) == Batches{{1, 2, 3}, {4, 5, 6}});
    CHECK(*from_tensor_slices(series).batch(5).begin() == series);
}

TEST_CASE("a dataset owns its data") {
    auto tensor = counting(1000);
    const auto copied = from_tensor_slices(tensor);
    tensor[0] = 7;
    const auto moved = from_tensor_slices(std::move(tensor));
    CHECK(tensor.empty());  // NOLINT(bugprone-use-after-move): shows that it was taken over.
    CHECK(*moved.begin() == 7);

    for (int& number : copied) number = 0;
    CHECK(numbers_of(copied) == up_to(1000));

    auto orphan = from_tensor_slices(counting(1000)).shuffle(1).batch(2).prefetch(1).begin();
    CHECK(*++orphan == Tensor<int, 2>{2, 3});
}

TEST_CASE("D7: slices of unequal lengths are refused") {
    check_refused([] { return from_tensor_slices(counting(3), counting(3), counting(4)); },
                  "tensor 1 has 3 rows, but tensor 3 has 4");
}

TEST_CASE("any range is a source, and the dataset has its own copy") {
    Numbers vector = up_to(3);
    const auto copied = from_range(vector);
    vector[0] = 7;
    for (int& number : copied) number = 9;
    CHECK(numbers_of(copied) == up_to(3));
    CHECK(copied.cardinality() == 3);
    CHECK(numbers_of(from_range({4, 5})) == Numbers{4, 5});
    const int array[] = {6, 7};
    CHECK(numbers_of(from_range(array)) == Numbers{6, 7});

    // This view cannot be read while const.
    const auto odd = from_range(vector | std::views::filter([](int n) { return n % 2 == 1; }));
    CHECK(numbers_of(odd) == Numbers{7, 1});
    CHECK(numbers_of(odd) == Numbers{7, 1});
    CHECK(odd.cardinality() == std::nullopt);

    const auto naturals = from_range(std::views::iota(0));
    CHECK(naturals.cardinality() == std::nullopt);
    CHECK(naturals.take(5).cardinality() == 5);
}

TEST_CASE("pairs become components, and those that are no numbers are batched in vectors") {
    const std::map<std::string, int> ages{{"Ada", 36}, {"Bo", 7}, {"Cy", 50}};
    auto next = from_range(ages).batch(2).begin();
    const auto& [names, years] = *next;
    CHECK(names == std::vector<std::string>{"Ada", "Bo"});
    CHECK(years == Tensor<int, 2>{36, 7});
}

TEST_CASE("a range's bad element keeps its position") {
    const auto rows = from_range(std::views::iota(0, 4) | std::views::transform(FailAt{2}));
    CHECK(numbers_of(rows) == Numbers{0, 1, failed, 3});
}

TEST_CASE("a pass reads a range no further than it is asked to") {
    std::istringstream text("1 2 3");
    const auto stream = from_generator([&] { return std::views::istream<int>(text); });
    CHECK(numbers_of(stream.take(2)) == Numbers{1, 2});
    CHECK(numbers_of(stream) == Numbers{3});
}

TEST_CASE("a generator is made anew for each pass, at its first request") {
    int made = 0;
    const auto countdown = from_generator([&] {
        ++made;
        return [left = 3]() mutable {
            return left == 0 ? std::nullopt : std::optional(std::make_unique<int>(left--));
        };
    });
    [[maybe_unused]] const auto unused = countdown.begin();
    CHECK(made == 0);

    const auto unboxed = countdown.map([](std::unique_ptr<int> box) { return *box; });
    CHECK(numbers_of(unboxed) == Numbers{3, 2, 1});
    CHECK(numbers_of(unboxed) == Numbers{3, 2, 1});
    CHECK(made == 2);
    CHECK(countdown.batch(2).begin()->size() == 2);
}

/// A directory of empty files, for the length of a test.
class Files {
public:
    explicit Files(const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            std::filesystem::create_directories((root_ / name).parent_path());
            const std::ofstream file(root_ / name);
        }
    }
    Files(const Files&) = delete;
    Files& operator=(const Files&) = delete;
    ~Files() {
        std::error_code ignored;
        std::filesystem::remove_all(root_, ignored);
    }

    [[nodiscard]] std::string matching(const std::string& pattern) const {
        std::string names;
        for (const std::filesystem::path& path : weft::data::list_files(root_ / pattern)) {
            names += (names.empty() ? "" : " ") + path.lexically_relative(root_).generic_string();
        }
        return names;
    }

private:
    std::filesystem::path root_ = std::filesystem::temp_directory_path() /
                                  ("weft-files-" + std::to_string(std::random_device{}()));
};

TEST_CASE("files are listed by pattern, in sorted order") {
    const Files files({"b.csv", "a.csv", "ab.csv.bak", "é.csv", ".hidden.csv", "x.csv/c.csv",
                       "x.csv/deep/d.csv", "y/e.txt"});
    CHECK(files.matching("*.csv") == "a.csv b.csv é.csv");
    CHECK(files.matching("?.csv") == "a.csv b.csv é.csv");
    CHECK(files.matching("*b*.*a*") == "ab.csv.bak");
    CHECK(files.matching("a.csv*") == "a.csv");
    CHECK(files.matching(".*") == ".hidden.csv");
    CHECK(files.matching("*/*") == "x.csv/c.csv y/e.txt");
    CHECK(files.matching("*/e.txt") == "y/e.txt");
    CHECK(files.matching("**/?.csv") == "a.csv b.csv x.csv/c.csv x.csv/deep/d.csv é.csv");
    CHECK(files.matching("x.csv/**") == "x.csv/c.csv x.csv/deep/d.csv");
    for (const char* pattern : {"*.npy", "missing/*", "y", "a.csv/*"}) {
        CHECK_THROWS_MATCHES(files.matching(pattern), weft::NotFoundError,
                             MessageContains(pattern));
    }
}

}  // namespace dataset_test
