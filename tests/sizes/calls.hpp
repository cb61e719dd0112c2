#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "sizes/support.hpp"

namespace sizes_test {

inline constexpr auto first = weft::variable<"first", int, width>(weft::iota<width>());
inline constexpr auto second = weft::variable<"second", int, width>(7_w);
inline constexpr auto gaps = weft::variable<"gaps", int, width - 2>(0_w);

using Vectors = tested::Session<first, second, gaps>;

TEST_CASE("sizes that are not those of the variables are refused") {
    const auto refusal = [](std::vector<weft::NamedSize> sizes) -> std::string {
        try {
            const Vectors session{{.sizes = std::move(sizes)}};
        } catch (const weft::InvalidArgumentError& error) {
            return error.what();
        }
        return "none";
    };
    CHECK_THAT(refusal({}), ContainsSubstring("'width' is missing"));
    CHECK_THAT(refusal({{"widht", 3}}), ContainsSubstring("'widht'; they have 'width'"));
    CHECK_THAT(refusal({{"width", 3}, {"width", 3}}), ContainsSubstring("'width' is given twice"));
    CHECK_THAT(refusal({{"width", 0}}), ContainsSubstring("'width' cannot be 0"));
    CHECK_THAT(refusal({{"width", 1}}), ContainsSubstring("[width - 2] of variable 'gaps'"));
    CHECK_THROWS_AS((Vectors{{.sizes = {{"width", std::int64_t{1} << 61}}}}),
                    weft::ResourceExhaustedError);
    CHECK_THROWS_MATCHES((tested::Session<>{{.sizes = {{"width", 3}}}}), weft::InvalidArgumentError,
                         MessageContains("'width'"));
}

TEST_CASE("a Session's sizes hold in every call") {
    static constexpr auto rows = weft::placeholder<"rows", int, weft::dynamic, 2 * width>();
    Vectors session{{.sizes = {{"width", 3}}}};
    reference::check_elements(session.run(weft::one_hot<width>(1_w)), {0, 1, 0});
    CHECK(session.run(weft::extent<weft::dynamic * width>(), rows = std::vector<int>(24)) == 12);

    session.run(first.assign(second), second.assign(first));
    reference::check_elements(session[first].read(), {7, 7, 7});
    reference::check_elements(session[second].read(), {0, 1, 2});
    CHECK_THROWS_MATCHES(session[first].assign(std::vector{1, 2}), weft::InvalidArgumentError,
                         MessageContains("'width' is 3, but the feed of 'first' makes it 2"));
    session.initialize();
    reference::check_elements(session[first].read(), {0, 1, 2});
}

TEST_CASE("a loop and a queue's stages see a Session's sizes") {
    static constexpr auto q = weft::fifo_queue<"q", 4, int>();
    static constexpr auto add = first.assign_add(weft::one_hot<width, int>(q.dequeue<"which">()));
    static constexpr auto doubled = weft::while_loop([](auto a) { return weft::sum(a) < 10_w; },
                                                     [](auto a) { return a * 2_w; }, first);
    tested::Session<add> session{{.sizes = {{"width", 3}}}};
    session[q].enqueue(0);
    reference::check_elements(session.run(add), {1, 1, 2});
    reference::check_elements(session.run(doubled), {4, 4, 8});
}

TEST_CASE("a pool takes an image without channels") {
    static constexpr auto image =
        weft::placeholder<"image", float, 1, 4, 4, weft::dim<"channels">>();
    CHECK(tested::eval(weft::max_pool2d<2, 2>(image), image = std::vector<float>{}).empty());
}

}  // namespace sizes_test
