#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <list>
#include <numeric>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <unistd.h>

#include <weft/weft.hpp>

#include "support/catch.hpp"

namespace feeds_test {

using namespace weft::literals;
using weft::dynamic;
using weft::InvalidArgumentError;
using weft::Tensor;
using Floats = std::vector<float>;

constexpr weft::Dim time = weft::dim<"time">;
constexpr auto x = weft::placeholder<"x", float, dynamic, 3>();
constexpr auto y = weft::placeholder<"y", float, dynamic>();
constexpr auto grid = weft::placeholder<"grid", float, dynamic, time>();
constexpr auto twice = x * 2_w;

TEST_CASE("standard containers are fed flat") {
    const Tensor<float, 2, 3> expected{2, 4, 6, 8, 10, 12};
    const Floats values{1, 2, 3, 4, 5, 6};
    CHECK(weft::eval(twice, x = values) == expected);
    CHECK(weft::eval(twice, x = std::span(values)) == expected);
    CHECK(weft::eval(twice, x = std::array<float, 6>{1, 2, 3, 4, 5, 6}) == expected);
    CHECK(weft::eval(twice, x = std::list(values.begin(), values.end())) == expected);
    CHECK(weft::eval(x = {1, 2, 3, 4, 5, 6}, twice) == expected);
    CHECK(weft::eval(twice, x = Tensor<float, 2, 3>{1, 2, 3, 4, 5, 6}) == expected);

    constexpr auto flags = weft::placeholder<"flags", bool, 2>();
    CHECK(weft::eval(!flags, flags = std::vector{true, false}) == Tensor<bool, 2>{false, true});
}

TEST_CASE("nested containers are fed row by row") {
    const Tensor<float, 2, 3> expected{2, 4, 6, 8, 10, 12};
    const std::vector<Floats> vectors{{1, 2, 3}, {4, 5, 6}};
    const std::vector<std::array<float, 3>> arrays{{1, 2, 3}, {4, 5, 6}};
    const float plain[2][3]{{1, 2, 3}, {4, 5, 6}};
    CHECK(weft::eval(twice, x = vectors) == expected);
    CHECK(weft::eval(twice, x = arrays) == expected);
    CHECK(weft::eval(twice, x = plain) == expected);
    CHECK(weft::eval(twice, x = {{1, 2, 3}, {4, 5, 6}}) == expected);
    CHECK(weft::eval(grid, grid = vectors) == Tensor<float, 2, 3>{1, 2, 3, 4, 5, 6});
    CHECK(weft::eval(twice, x = std::vector<Floats>{}).empty());

    // Their numbers of elements would fit.
    const std::vector<Floats> ragged{{1, 2, 3}, {4, 5}, {6, 7, 8, 9}};
    const std::vector<Floats> transposed{{1, 4}, {2, 5}, {3, 6}};
    CHECK_THROWS_WITH(weft::eval(twice, x = ragged), "weft: the rows fed to 'x' differ in length");
    CHECK_THROWS_AS(weft::eval(twice, x = transposed), InvalidArgumentError);
}

TEST_CASE("a variable's handle prints its value") {
    constexpr auto pair = weft::variable<"pair", int, 2>(weft::constant<int>(7_w, -7_w) % 4_w);
    weft::Session<pair> session;
    std::ostringstream out;
    out << session[pair];
    CHECK(out.str() == "[3, -3]");
}

TEST_CASE("a feed owns a temporary") {
    const auto feed = (x = Floats{1, 2, 3});
    CHECK(weft::eval(twice, feed) == Tensor<float, 1, 3>{2, 4, 6});
}

TEST_CASE("Eigen objects are fed by row and column, whatever their storage") {
    const Tensor<float, 2, 3> expected{2, 4, 6, 8, 10, 12};
    Eigen::MatrixXf by_column(2, 3);
    by_column << 1, 2, 3, 4, 5, 6;
    const Eigen::Matrix<float, 2, 3, Eigen::RowMajor> by_row = by_column;
    Eigen::Matrix<float, 4, 5, Eigen::RowMajor> larger = Eigen::Matrix<float, 4, 5>::Zero();
    larger.block(1, 1, 2, 3) = by_row;

    CHECK(weft::eval(twice, x = by_column) == expected);
    CHECK(weft::eval(twice, x = by_row) == expected);
    CHECK(weft::eval(twice, x = larger.block(1, 1, 2, 3)) == expected);
    CHECK(weft::eval(x, x = by_column.array() * 2) == expected);
    CHECK(weft::eval(twice, x = Eigen::Vector3f(1, 2, 3)) == Tensor<float, 1, 3>{2, 4, 6});
    CHECK(weft::eval(y, y = by_column.row(1)) == Tensor<float, 3>{4, 5, 6});

    by_column.transposeInPlace();
    CHECK_THROWS_MATCHES(weft::eval(twice, x = by_column), InvalidArgumentError,
                         MessageContains("'x' has shape [batch, 3], but its feed has [3, 2]"));
    CHECK_THROWS_MATCHES(weft::eval(y, y = by_column), InvalidArgumentError,
                         MessageContains("'y' has rank 1"));
}

TEST_CASE("a number is fed only if it keeps its value") {
    constexpr auto byte = weft::placeholder<"byte", std::uint8_t>();
    constexpr auto real = weft::placeholder<"real", float>();
    CHECK(weft::eval(byte, real, byte = 255, real = 0.5) == std::tuple{255, 0.5f});
    CHECK(weft::eval(byte, real, byte = 3_w, real = 2) == std::tuple{3, 2.0f});
    for (const int mismatch : {256, -1}) {
        CHECK_THROWS_MATCHES(weft::eval(byte, real, byte = mismatch, real = 0.5),
                             InvalidArgumentError, MessageContains("does not fit uint8"));
    }
}

TEST_CASE("feeds may be unaligned or empty") {
    Floats storage(3 * 41 + 3);
    std::iota(storage.begin(), storage.end(), 0.0f);
    for (const std::size_t offset : {1U, 2U, 3U}) {
        for (const std::size_t rows : {0U, 1U, 41U}) {
            const std::span<const float> values = std::span(storage).subspan(offset, rows * 3);
            const auto result = weft::eval(twice, x = values);
            REQUIRE(result.extent(0) == rows);
            CHECK(std::ranges::equal(result, values, {}, {}, [](float v) { return v * 2; }));
        }
    }
    CHECK(weft::eval(twice, x = Floats{}).empty());
}

TEST_CASE("feeds must fit their shapes and each other, even if unused") {
    const auto run = [](const Floats& xs, const Floats& ys) {
        return weft::eval(twice, x = xs, y = ys);
    };
    CHECK(run(Floats(6), Floats(2)).extent(0) == 2);
    CHECK_THROWS_MATCHES(run(Floats(7), Floats(2)), InvalidArgumentError,
                         MessageContains("'x' has shape [batch, 3], but its feed has 7 elements"));
    CHECK_THROWS_MATCHES(run(Floats(6), Floats(3)), InvalidArgumentError,
                         MessageContains("disagree on the size 'batch': 2 for 'x', 3 for 'y'"));
}

TEST_CASE("a flat feed gives one run-time size, and other feeds the rest") {
    const auto run = [](const Floats& cells, const Floats& ys) {
        return weft::eval(weft::extent<1>(grid), grid = cells, y = ys);
    };
    CHECK(run(Floats(12), Floats(3)) == 4);
    CHECK(run(Floats(0), Floats(0)) == 0);
    CHECK_THROWS_AS(run(Floats(12), Floats(5)), InvalidArgumentError);
    CHECK_THROWS_AS(run(Floats(12), Floats(0)), InvalidArgumentError);
    CHECK_THROWS_MATCHES(weft::eval(grid, grid = Floats(12)), InvalidArgumentError,
                         MessageContains("two run-time sizes"));
}

TEST_CASE("any node can be fed, which skips what lies behind it") {
    CHECK(weft::eval(weft::sum(twice), twice = Floats{1, 2, 3}) == 6);

    constexpr auto joined = weft::concat<0>(y, y);
    CHECK(weft::eval(weft::mean(joined), joined = Floats{1, 2, 3, 6}) == 3);
    CHECK_THROWS_MATCHES(weft::eval(joined, joined = Floats(4), y = Floats(3)),
                         InvalidArgumentError, MessageContains("'2 * batch'"));
}

TEST_CASE("results mirror the fetches") {
    const auto [pair, nested, nothing] =
        weft::eval(weft::list(y, y), std::tuple{weft::sum(y), weft::list(y + 1_w)}, weft::group(y),
                   y = {1, 2});
    CHECK(pair == std::tuple{Tensor<float, 2>{1, 2}, Tensor<float, 2>{1, 2}});
    CHECK(std::get<0>(nested) == 3);
    CHECK(std::get<0>(std::get<1>(nested)) == Tensor<float, 2>{2, 3});
    STATIC_REQUIRE(std::is_empty_v<decltype(nothing)>);
}

TEST_CASE("into writes a result to the caller's buffer") {
    Floats memory{1, 2, 3, 0, 0, 0, 0};
    const auto run = [&](std::size_t first, std::size_t count) {
        const std::span<float> all(memory);
        return std::get<1>(weft::eval(weft::into(twice, all.subspan(first, count)),
                                      weft::sum(twice), x = all.first(3)));
    };
    CHECK(run(3, 3) == 12);
    CHECK(memory == Floats{1, 2, 3, 2, 4, 6, 0});
    CHECK_THROWS_MATCHES(run(3, 4), InvalidArgumentError, MessageContains("4 elements"));
    CHECK_THROWS_MATCHES(run(2, 3), InvalidArgumentError, MessageContains("overlaps"));
}

/// What `action` writes to the standard error stream.
std::string captured_stderr(const auto& action) {
    std::FILE* const file = std::tmpfile();
    REQUIRE(file != nullptr);
    const int saved = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    action();
    dup2(saved, STDERR_FILENO);
    close(saved);

    std::string text(static_cast<std::size_t>(lseek(fileno(file), 0, SEEK_CUR)), '\0');
    CHECK(pread(fileno(file), text.data(), text.size(), 0) == std::ssize(text));
    CHECK(std::fclose(file) == 0);
    return text;
}

TEST_CASE("print shows a value in passing, in order") {
    constexpr auto total = weft::sum(weft::square(weft::print<"y">(y)));
    Tensor<float, dynamic> slope;
    const std::string text = captured_stderr([&] {
        slope = weft::eval(weft::after(weft::print(total), weft::gradient(total, y)), y = {1, 2.5});
    });
    CHECK(text == "y: [1, 2.5]\n7.25\n");
    CHECK(slope == Tensor<float, 2>{2, 5});
}

}  // namespace feeds_test
