// Loops that share a body, and so its random nodes.
#pragma once

#include <cstddef>
#include <set>
#include <tuple>
#include <vector>

#include <weft/nn/dropout.hpp>

#include "flow/support.hpp"

namespace flow_test::draws {

constexpr auto left = weft::placeholder<"left", float, 10, 100>();
constexpr auto right = weft::placeholder<"right", float, 10, 100>();
constexpr auto drop = [](auto item) { return weft::dropout(0.5_w)(item, weft::training); };
constexpr auto dropping = [](auto carry, auto item) { return list(carry, drop(item)); };
constexpr auto masked = [](auto rows) { return weft::get<1>(weft::scan(dropping, 0_w, rows)); };

/// Checks that each two agree in about half of their places: within five standard deviations.
void check_independent(const auto&... results) {
    const std::vector<std::vector<float>> masks{{results.begin(), results.end()}...};
    for (std::size_t i = 0; i < masks.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            double alike = 0;
            for (std::size_t at = 0; at < 1000; ++at) alike += masks[i][at] == masks[j][at] ? 1 : 0;
            CAPTURE(i, j);
            CHECK_THAT(alike, WithinAbs(500, 80));
        }
    }
}

TEST_CASE("two loops with one body draw independent masks, which their gradients share") {
    constexpr auto backward = weft::get<1>(weft::reverse_scan(dropping, 0_w, left));
    constexpr auto scoped = weft::scope<"block">(masked);
    const std::vector<float> ones(1000, 1);
    Session session;
    const auto [slope, masks] =
        session.run(weft::gradient(masked(right), right),
                    list(masked(left), masked(right), backward, scoped(left), scoped(right),
                         weft::random_scope<"again">(masked)(left)),
                    left = ones, right = ones);
    std::apply([](const auto&... each) { check_independent(each...); }, masks);
    CHECK(slope == std::get<1>(masks));
}

TEST_CASE("loops draw a named random node apart, also within a loop") {
    constexpr auto draw_from = [](auto start) {
        const auto step = [](auto carry, auto) { return list(carry, noise * 1_w); };
        return weft::get<1>(weft::scan(step, start, numbers));
    };
    constexpr auto twice = [=](auto carry, auto item) {
        return list(carry, list(draw_from(item), draw_from(item + 1_w)));
    };
    constexpr auto nested = weft::get<1>(weft::scan(twice, 0_w, numbers));
    constexpr auto last_of = [](auto start) {
        return weft::get<1>(weft::while_loop([](auto i, auto) { return i < n; },
                                             [](auto i, auto) { return list(i + 1_w, noise); },
                                             list(start, weft::cast<double>(0_w))));
    };

    Session session;
    const auto [up, down, inner, first, second] =
        session.run(draw_from(n), draw_from(-n), nested, last_of(n - 1_w), last_of(n - n / n),
                    n = 3, numbers = Ints{1, 2});
    std::set<double> seen{first, second};
    const auto note = [&](const auto&... all) { (seen.insert(all.begin(), all.end()), ...); };
    note(up, down, std::get<0>(inner), std::get<1>(inner));
    CHECK(seen.size() == 2 + 2 * 2 + 2 * 4);

    const auto [within, outside] = session.run(weft::get<0>(nested), noise, numbers = Ints{1, 2});
    CHECK(std::set(within.begin(), within.end()) == std::set{outside});
}

}  // namespace flow_test::draws
