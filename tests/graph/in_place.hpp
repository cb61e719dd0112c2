#pragma once

#include <array>
#include <cstddef>
#include <random>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"

namespace in_place_test {

using namespace weft::literals;
using Row = std::array<int, 2>;
using Rows = std::array<Row, 6>;

constexpr auto memory = weft::variable<"memory", int, 6, 2>(0_w);
constexpr auto first = weft::placeholder<"first", int>();
constexpr auto second = weft::placeholder<"second", int>();
constexpr auto row = weft::placeholder<"row", int, 2>();

constexpr auto scattered = weft::scatter(memory, first, row);
constexpr auto write = memory.assign(scattered);
constexpr auto pair = weft::dynamic_slice<0, 2>(memory, second);

TEST_CASE("a part of a variable is written in place, and a slice of one is a view") {
    constexpr auto plan = weft::plan_of(weft::group(write), weft::sum(scattered));
    STATIC_REQUIRE(plan.writes_in_place(memory) && !plan.computes(write) &&
                   !plan.computes(weft::gather(memory, first)));

    // A check of the new value comes after the write, which must then be able to go back.
    constexpr auto checked = weft::plan_of(weft::gather(row, weft::sum(write)));
    STATIC_REQUIRE(checked.writes_in_place(memory) && !checked.stores(write));

    STATIC_REQUIRE(weft::plan_of(weft::sum(pair)).is_view(pair));
    constexpr auto column = weft::dynamic_slice<1, 1>(memory, second);
    STATIC_REQUIRE(!weft::plan_of(weft::sum(column)).is_view(column));
}

/// Runs a call on random feeds, some of them out of range. `model` gives its result and changes the
/// rows, or throws.
template <auto Fetch>
void check_against(const auto& model) {
    tested::Session<Fetch> session;
    Rows rows{};
    std::mt19937 engine(1);
    const auto draw = [&](int low, int high) {
        return std::uniform_int_distribution(low, high)(engine);
    };
    int failures = 0;
    for (int turn = 0; turn < 60; ++turn) {
        const int i = draw(-1, 6);
        const int j = draw(-1, 5);
        const Row values{draw(0, 3), draw(0, 3)};
        const auto call = [&] { return session.run(Fetch, first = i, second = j, row = values); };
        try {
            Rows changed = rows;
            const int expected =
                model(changed, static_cast<std::size_t>(i), static_cast<std::size_t>(j), values);
            CHECK(call() == expected);
            rows = changed;
        } catch (const std::out_of_range&) {
            CHECK_THROWS_AS(call(), weft::InvalidArgumentError);
            ++failures;
        }
        const auto now = session.run(memory);
        for (std::size_t at = 0; at < now.size(); ++at) REQUIRE(now[at] == rows[at / 2][at % 2]);
    }
    CHECK((failures > 5 && failures < 55));
}

inline int total(const Rows& rows) {
    int sum = 0;
    for (const Row& each : rows) sum += each[0] + each[1];
    return sum;
}

TEST_CASE("two updates in a row are undone if a check of their result fails") {
    constexpr auto twice = weft::dynamic_update_slice<0>(
        scattered, weft::stack<0>(row + 1_w, row + weft::sum(scattered) % 2_w), second);
    constexpr auto picked = weft::gather(weft::iota<4>(), weft::sum(memory.assign(twice)) % 5_w);
    STATIC_REQUIRE(weft::plan_of(picked).writes_in_place(memory));
    check_against<picked>([](Rows& rows, std::size_t i, std::size_t j, Row values) {
        rows.at(i) = values;
        const int odd = total(rows) % 2;
        rows.at(j) = {values[0] + 1, values[1] + 1};
        rows.at(j + 1) = {values[0] + odd, values[1] + odd};
        return std::array{0, 1, 2, 3}.at(static_cast<std::size_t>(total(rows) % 5));
    });
}

TEST_CASE("a view shows the old value, whatever is written in the same call") {
    constexpr auto difference = weft::sum(pair * weft::sum(write));
    check_against<difference>([](Rows& rows, std::size_t i, std::size_t j, Row values) {
        const int before = rows.at(j)[0] + rows.at(j)[1] + rows.at(j + 1)[0] + rows.at(j + 1)[1];
        rows.at(i) = values;
        return before * total(rows);
    });

    constexpr auto moved = weft::sum(
        weft::after(write, memory.assign(weft::dynamic_update_slice<0>(memory, pair, 1_w))));
    check_against<moved>([](Rows& rows, std::size_t i, std::size_t j, Row values) {
        rows.at(i) = values;
        std::tie(rows[1], rows[2]) = std::tuple(rows.at(j), rows.at(j + 1));
        return total(rows);
    });
}

TEST_CASE("a frozen model undoes a write too") {
    constexpr auto counts = weft::variable<"counts", int, 3>(0_w, weft::unsaved);
    constexpr auto raised =
        counts.assign(weft::scatter(counts, first, weft::gather(counts, first) + 1_w));
    weft::Frozen<1, weft::gather(weft::iota<3>(), weft::gather(raised, first)) +
                        10_w * weft::sum(raised)>
        model;
    CHECK(model(first = 1) == 11);
    CHECK(model(first = 1) == 22);
    model(first = 1);
    CHECK(model.status().code == weft::Status::Code::out_of_range);
    CHECK(model(first = 0) == 31);
    model.reset();
    CHECK(model(first = 2) == 11);
}

}  // namespace in_place_test
