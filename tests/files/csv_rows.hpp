#pragma once

#include <cstddef>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/io/csv_dataset.hpp>

#include "files/csv_support.hpp"
#include "support/allocations.hpp"

namespace files_test::csv {

inline const std::string fruit = "kind,width,height\npear,6,9.5\napple,7,7.25\npear,5,8\n";

inline auto sizes() { return columns<float>("height", "width"); }
inline auto kind() { return label_column("kind", {"apple", "pear"}); }

TEST_CASE("CSV rows are a typed range that each loop reads anew") {
    const auto rows = csv_rows(sample(fruit), sizes(), kind());
    using Row = std::tuple<Tensor<float, 2>, int>;
    STATIC_REQUIRE(std::ranges::input_range<decltype(rows)>);
    STATIC_REQUIRE(std::is_same_v<std::ranges::range_value_t<decltype(rows)>, Row>);

    const std::vector<Row> expected{{{9.5f, 6}, 1}, {{7.25f, 7}, 0}, {{8, 5}, 1}};
    for (int pass = 0; pass < 2; ++pass) {
        std::vector<Row> read;
        for (const Row& row : rows) read.push_back(row);
        CHECK((read == expected));
    }
}

TEST_CASE("a bad CSV row throws when dereferenced, and the next is still there") {
    auto row = csv_rows(sample(fruit + "plum,1,1\n\napple,2,3\n"), sizes(), kind()).begin();
    for (int good = 0; good < 3; ++good) ++row;
    for (int again = 0; again < 2; ++again) {
        CHECK_THROWS_MATCHES(
            *row, InvalidArgumentError,
            MessageContains(
                R"(line 5, column 1 ("kind"): "plum" is none of the classes "apple", "pear")"));
    }
    CHECK(std::get<0>(*++row) == Tensor<float, 2>{3, 2});
    CHECK(row.line() == 7);
    CHECK((++row == std::default_sentinel));
}

TEST_CASE("a missing CSV file is reported when a pass begins") {
    const auto rows = csv_rows(Folder() / "absent.csv", sizes(), kind());
    CHECK_THROWS_MATCHES(rows.begin(), weft::NotFoundError, MessageContains("absent.csv"));
}

TEST_CASE("read_csv stacks the rows into tensors") {
    const auto [features, labels] = read_csv(sample(fruit), sizes(), kind());
    STATIC_REQUIRE(std::is_same_v<decltype(features), const Tensor<float, dynamic, 2>>);
    CHECK(features == Tensor<float, 3, 2>{{9.5f, 6}, {7.25f, 7}, {8, 5}});
    CHECK(labels == Tensor<int, 3>{1, 0, 1});
    CHECK(std::get<0>(read_csv(sample("kind,width,height\n"), sizes(), kind())).extent(0) == 0);
}

TEST_CASE("an empty cell takes its column's default or is an error") {
    const auto [features, labels] =
        read_csv({sample("kind,width,height\n,,1\npear,2, NA \n"), {.missing = {"NA"}}},
                 columns<float>("height", column<float>("width").or_default(5)).or_default(9),
                 kind().or_default(-1));
    CHECK(features == Tensor<float, 2, 2>{{1, 5}, {9, 2}});
    CHECK(labels == Tensor<int, 2>{-1, 1});
    check_refused("b,a\n1,\n", R"(line 2, column 2 ("a"): the cell has no value)");
    check_refused("a\n1\n\"\"\n", "line 3, column 1");
}

TEST_CASE("a wide row of features may be moved from") {
    constexpr std::size_t width = 1025;  // Too many to be kept within the Tensor.
    Texts names;
    std::string header;
    std::string line;
    for (std::size_t i = 0; i < width; ++i) {
        header += names.emplace_back("pixel" + std::to_string(i)) + ',';
        line += std::to_string(i) + ',';
    }
    const std::string file = header + '\n' + line + '\n' + line;
    std::vector<Tensor<float, width>> kept;
    for (auto& pixels : csv_rows(sample(file), columns<float, width>(names))) {
        kept.push_back(std::move(pixels));
    }
    REQUIRE(kept.size() == 2);
    CHECK(kept[1][1024] == 1024);
    CHECK_THROWS_MATCHES((columns<float, 2>(names)), InvalidArgumentError,
                         MessageContains("1025 names in place of 2"));
}

TEST_CASE("labels keep their case, and two Unicode forms of one never make two classes") {
    const std::string decomposed = "kind,n\ncafe\u0301,1\nB,2\n,3\ncafe,4\nmoi\u0306,5\n";
    const auto classes = [](const fs::path& path) { return csv_classes(path, "kind"); };
    CHECK(classes(sample(decomposed)) == Texts{"B", "cafe", "cafe\u0301", "moi\u0306"});
    CHECK(read_csv(sample("kind,n\nB,2\n,3\ncafé,4\n"),
                   label_column("kind", {"b", "B", "café"}).or_default(9)) ==
          Tensor<int, 3>{1, 9, 2});

    check_refusal<InvalidArgumentError>(decomposed + "café,6\n", "another Unicode form", classes);
    check_refusal<InvalidArgumentError>(
        decomposed, "another Unicode form",
        [](const fs::path& path) { return read_csv(path, label_column("kind", {"café"})); });
    CHECK_THROWS_MATCHES(label_column("kind", {"café", " café"}), InvalidArgumentError,
                         MessageContains("twice"));
}

TEST_CASE("csv_classes does not make a class of a slip of the hand") {
    const std::string slip = GENERATE("Pear", "pear.", "ｐｅａｒ");
    check_refusal<InvalidArgumentError>(
        fruit + slip + ",1,1\n", "may be another spelling of \"pear\"",
        [](const fs::path& path) { return csv_classes(path, "kind"); });
}

TEST_CASE("a steady pass over CSV allocates nothing") {
    std::string file = fruit;
    for (int row = 0; row < 20'000; ++row) file += "\"apple\",7,7.25\r\n";
    auto row = csv_rows(sample(file), sizes(), kind()).begin();
    while (row.line() < 10'000) ++row;
    const auto read_on = [&] {
        while (row != std::default_sentinel) ++row;
    };
    CHECK(allocations_in(read_on) == 0);
}

TEST_CASE("from_csv is a dataset whose errors keep their positions") {
    const auto rows =
        weft::data::from_csv(sample(fruit + "pear,x,1\napple,2,3\n"), sizes(), kind());
    std::vector<int> labels;
    for (auto row = rows.begin(); row != std::default_sentinel; ++row) {
        try {
            labels.push_back(std::get<1>(*row));
        } catch (const InvalidArgumentError&) {
            labels.push_back(-1);
        }
    }
    CHECK(labels == std::vector{1, 0, 1, -1, 0});
}

#ifdef WEFT_WITH_ZLIB

TEST_CASE("gzip CSV streams, and its damage is one last error") {
    std::string file = fruit;
    for (int row = 0; row < 10'000; ++row) file += "apple,7,7\n";
    const std::string packed = gzip(file);
    CHECK(std::get<1>(read_csv(sample(packed), sizes(), kind())).size() == 10'003);

    auto row = csv_rows(sample(packed.substr(0, packed.size() - 1)), sizes(), kind()).begin();
    const auto read_on = [&] {
        for (; row != std::default_sentinel; ++row) *row;
    };
    CHECK_THROWS_MATCHES(read_on(), DataLossError, MessageContains("truncated"));
    CHECK((++row == std::default_sentinel));
}

#endif

}  // namespace files_test::csv
