#pragma once

#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/tensor.hpp>

#include "support/catch.hpp"
#include "support/text.hpp"

namespace tensor_test {

using weft::dynamic;
using weft::Tensor;

constexpr weft::Dim time = weft::dim<"time">;

TEST_CASE("sizes that are always equal compare equal") {
    STATIC_REQUIRE(dynamic == weft::dim<"batch">);
    STATIC_REQUIRE(dynamic != time);
    STATIC_REQUIRE(dynamic * time == time * dynamic);
    STATIC_REQUIRE(dynamic + 3 - dynamic == 3);
    STATIC_REQUIRE((time - 1) * (time + 1) == time * time - 1);
    STATIC_REQUIRE((dynamic * (time - 1) * 12).formula() == "12 * batch * time - 12 * batch");
    STATIC_REQUIRE((2 - time + time * 2).formula() == "time + 2");
    STATIC_REQUIRE(std::is_same_v<Tensor<float, 3>, Tensor<float, std::size_t{3}>>);
}

TEST_CASE("a Tensor starts as zeros and is row-major") {
    Tensor<int, dynamic, 2, time> t(4, 3);
    CHECK(t.size() == 24);
    CHECK((t.extent(0) == 4 && t.extent(1) == 2 && t.extent(2) == 3));
    CHECK(std::accumulate(t.begin(), t.end(), 0) == 0);
    std::iota(t.begin(), t.end(), 0);
    CHECK(t(2, 1, 1) == 16);
    CHECK(t[23] == 23);
    CHECK(Tensor<float, dynamic, 3>().empty());
}

TEST_CASE("a Tensor is built from flat or nested braces") {
    const Tensor<int, dynamic, 2> flat{1, 2, 3, 4, 5, 6};
    const Tensor<int, 3, 2> nested{{1, 2}, {3, 4}, {5, 6}};
    CHECK(flat == nested);
    CHECK(flat != Tensor<int, dynamic, 3>{1, 2, 3, 4, 5, 6});
    CHECK_THROWS_AS((Tensor<int, dynamic, 2>{1, 2, 3}), weft::InvalidArgumentError);
    CHECK_THROWS_AS((Tensor<int, 2, 2>{{1, 2}, {3}}), weft::InvalidArgumentError);
    CHECK_THROWS_AS((Tensor<int, 2, 2>(flat)), weft::InvalidArgumentError);
}

TEST_CASE("a Tensor copies a flat range") {
    const std::vector<int> elements{1, 2, 3, 4, 5, 6};
    using Pairs = weft::Tensor<int, weft::dynamic, 2>;
    CHECK(Pairs(elements) == Pairs{{1, 2}, {3, 4}, {5, 6}});
    CHECK_THROWS_AS((weft::Tensor<int, weft::dynamic, 4>(elements)), weft::InvalidArgumentError);
    STATIC_REQUIRE_FALSE(std::is_constructible_v<Pairs, std::vector<float>>);
    STATIC_REQUIRE_FALSE(std::is_constructible_v<Pairs, weft::Tensor<int, 6>>);
}

TEST_CASE("a Tensor refuses sizes that cannot exist") {
    CHECK_THROWS_AS((Tensor<float, dynamic>(-1)), weft::InvalidArgumentError);
    constexpr auto huge = std::numeric_limits<std::int64_t>::max() / 2;
    CHECK_THROWS_AS((Tensor<float, dynamic, 784>(huge)), weft::ResourceExhaustedError);
}

TEST_CASE("a Tensor copies and moves by value, small or large") {
    for (const int rows : {1, 1000}) {
        Tensor<double, dynamic, 3> original(rows);
        std::iota(original.begin(), original.end(), 1.0);
        auto copy = original;
        copy[0] = -1;
        const auto moved = std::move(copy);
        CHECK(original[0] == 1);
        CHECK((moved[0] == -1 && moved[moved.size() - 1] == 3.0 * rows));
        CHECK(reinterpret_cast<std::uintptr_t>(moved.data()) % 64 == 0);
        copy = Tensor<double, dynamic, 3>{7, 8, 9};
        copy = original;
        CHECK(copy == original);
    }
    STATIC_REQUIRE(sizeof(Tensor<float, 4096, 4096>) <= 256);
}

TEST_CASE("a Tensor has Eigen views") {
    Tensor<float, dynamic, 3> t{{1, 2, 3}, {4, 5, 6}};
    CHECK(t.matrix()(1, 0) == 4);
    CHECK(t.matrix().col(2).sum() == 9);
    t.array() *= 2;
    CHECK(t(1, 2) == 12);
    CHECK(Tensor<float, 600, 600>().matrix().rows() == 600);
    CHECK(Tensor<float, 3>{1, 2, 3}.matrix().cols() == 1);
}

TEST_CASE("a Tensor prints as nested brackets") {
    CHECK(text_of(Tensor<std::uint8_t, 2, 2>{65, 66, 67, 68}) == "[[65, 66], [67, 68]]");
    CHECK(text_of(Tensor<bool, 2>{true, false}) == "[true, false]");
    CHECK(text_of(Tensor<int, dynamic>()) == "[]");
    Tensor<int, 2000> many;
    std::iota(many.begin(), many.end(), 0);
    CHECK(text_of(many) == "[0, 1, 2, ..., 1997, 1998, 1999]");
}

}  // namespace tensor_test
