#pragma once

// Elements of several components and of run-time sizes, and the other kinds of queue.

#include <algorithm>
#include <cstdint>
#include <map>

#include "runtime/support.hpp"

namespace runtime_test {

TEST_CASE("components travel together, and wrong sizes store nothing (Q19)") {
    constexpr auto pairs = weft::fifo_queue<"pairs", 8, Tensor<float, 3>, bool>();
    constexpr auto rows = weft::placeholder<"rows", float, dynamic, weft::dim<"width">>();
    constexpr auto flags = weft::placeholder<"flags", bool, weft::dim<"flags">>();
    using Rows = Tensor<float, dynamic, dynamic>;
    using Flags = Tensor<bool, dynamic>;
    tested::Session<pairs> session;
    const auto enqueue = [&](const Rows& some_rows, const Flags& some_flags) {
        session.run(pairs.enqueue_many(rows, flags), rows = some_rows, flags = some_flags);
    };

    CHECK_THROWS_MATCHES(enqueue({{1, 2}}, {true}), weft::InvalidArgumentError,
                         MessageContains("'pairs'") && MessageContains("[3]"));
    CHECK_THROWS_MATCHES(enqueue({{1, 2, 3}}, {true, false}), weft::InvalidArgumentError,
                         MessageContains("1 rows of one component, and 2"));
    CHECK(session[pairs].size() == 0);

    enqueue({{1, 2, 3}, {4, 5, 6}}, {true, false});
    session[pairs].enqueue(std::vector<float>{7, 8, 9}, true);
    constexpr auto pair = pairs.dequeue<"pair">();
    CHECK(session.run(weft::where(weft::get<1>(pair), weft::sum(weft::get<0>(pair)), 0_w)) == 6);
    const auto [values, marks] = session[pairs].dequeue_many<2>();
    CHECK(values == Rows{{4, 5, 6}, {7, 8, 9}});
    CHECK(marks == Flags{false, true});
}

TEST_CASE("a padding queue pads each batch to its own longest (Q24, Q25)") {
    using Grid = Tensor<int, weft::dim<"height">, weft::dim<"width">>;
    constexpr auto grids = weft::padding_fifo_queue<"grids", 8, Grid>();
    tested::Session<grids> session;
    const auto queue = session[grids];
    for (const Grid& grid : {Grid{{1, 2, 3}}, Grid{{4}, {5}}, Grid(0, 1), Grid{{6, 7}}, Grid{{8}}})
        queue.enqueue(grid);

    const auto batch = queue.dequeue_many(3);
    REQUIRE(std::tuple(batch.extent(0), batch.extent(1), batch.extent(2)) == std::tuple(3, 2, 3));
    CHECK(std::ranges::equal(batch, Ints{1, 2, 3, 0, 0, 0, 4, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 0}));
    CHECK(queue.dequeue_many(0).extent(2) == 0);
    queue.close();
    CHECK_THROWS_AS(queue.dequeue_many(3), weft::OutOfRangeError);
    CHECK(queue.dequeue() == Grid{{6, 7}});
    CHECK(queue.dequeue() == Grid{{8}});
}

TEST_CASE("run-time sizes of elements") {
    constexpr auto lines = weft::padding_fifo_queue<"lines", 4, Ints, Ints>();
    constexpr auto triples = weft::fifo_queue<"triples", 4, Tensor<int, 3>>();
    constexpr auto first = weft::get<0>(lines.dequeue<"first">());
    tested::Session<lines, triples> session;
    session[lines].enqueue(Ints{1, 2}, Ints{0, 0});
    session[lines].enqueue(Ints{3, 4, 5}, Ints{0, 0, 0});

    SECTION("sizes of one name must agree, and a call that mixes them up loses nothing") {
        CHECK_THROWS_AS(session[lines].enqueue(Ints{1}, Ints{1, 2}), weft::InvalidArgumentError);
        CHECK_THROWS_MATCHES(session.run(first + weft::get<0>(lines.dequeue<"second">())),
                             weft::InvalidArgumentError, MessageContains("'batch'"));
        session[lines].close();
        const auto rest = session.run(weft::get<0>(lines.dequeue_up_to<"rest", 9>()));
        CHECK(rest == Tensor<int, 2, 3>{{1, 2, 0}, {3, 4, 5}});
    }
    SECTION("an element that does not fit the next queue is consumed") {
        CHECK_THROWS_AS(session.run(triples.enqueue(first)), weft::InvalidArgumentError);
        session.run(triples.enqueue(first));
        CHECK(session[triples].dequeue() == Ints{3, 4, 5});
    }
}

constexpr auto bag = weft::random_shuffle_queue<"bag", 6, 3, int>();

TEST_CASE("a shuffle queue keeps its floor until it is closed (Q20 to Q22)") {
    tested::Session<bag> session;
    const auto queue = session[bag];
    queue.enqueue_many({1, 2, 3, 4, 5});
    CHECK_THROWS_AS(queue.dequeue_many(3, no_wait), weft::DeadlineExceededError);
    CHECK_THROWS_AS(queue.set_capacity(3), weft::InvalidArgumentError);
    CHECK(queue.size() == 5);

    auto batch = in_background([&] { return queue.dequeue_many(10); });
    await_waiters(queue, 1, 0);
    CHECK(queue.size() == 3);
    queue.enqueue_many({6, 7, 8, 9, 10}, patiently);  // More than the floor ever leaves room for.
    queue.close();
    Ints all = batch.get();
    std::ranges::sort(all);
    CHECK(all == Ints{1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
}

TEST_CASE("a shuffle queue's order follows the seed, and favours none (Q23)") {
    const auto order = [](int seed) {
        tested::Session<bag> session{{.threads = 1, .seed = seed}};
        session[bag].enqueue_many({1, 2, 3});
        session[bag].close();
        const Ints drawn = drained(session[bag]);
        return drawn[0] * 10 + drawn[1];
    };
    std::map<int, int> counts;
    for (int seed = 0; seed < 1200; ++seed) ++counts[order(seed)];
    CHECK(counts.size() == 6);
    for (const auto& [_, count] : counts) CHECK(count == Approx(200).margin(50));
    for (int seed = 0; seed < 10; ++seed) CHECK(order(seed) == order(seed));
}

TEST_CASE("a priority queue sorts, keeps ties in order and loses nothing (Q26 to Q28)") {
    constexpr auto tasks = weft::priority_queue<"tasks", 4, int>();
    tested::Session<tasks> session;
    const auto queue = session[tasks];
    using Keys = std::vector<std::int64_t>;
    queue.enqueue_many(Keys{5, -1, 5, 5}, Ints{0, 1, 2, 3});
    CHECK_THROWS_AS(queue.dequeue_many(5, no_wait), weft::DeadlineExceededError);

    auto above_capacity = in_background([&] { return queue.dequeue_many(6); });
    queue.enqueue_many(Keys{5, 0, 9, 8}, Ints{4, 5, 6, 7});
    CHECK(std::get<1>(above_capacity.get()) == Ints{1, 5, 0, 2, 3, 4});
    queue.close();
    CHECK_THROWS_AS(queue.dequeue_many(3), weft::OutOfRangeError);
    CHECK(std::get<1>(queue.dequeue_up_to(3)) == Ints{7, 6});
}

}  // namespace runtime_test
