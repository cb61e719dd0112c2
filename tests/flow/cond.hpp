#pragma once

#include <chrono>
#include <cmath>
#include <cstddef>
#include <tuple>

#include "flow/support.hpp"

namespace flow_test {

TEST_CASE("an untaken branch cannot fail, however deeply it is nested") {
    const auto guarded = [](int number) {
        constexpr auto table = weft::constant<int>(10_w, 20_w, 30_w);
        constexpr auto inner = cond(12_w / n > 3_w, weft::gather(table, n), 12_w / (n - 1_w));
        return tested::eval(cond(n != 0_w, inner, -1_w), n = number);
    };
    CHECK(guarded(0) == -1);
    CHECK(guarded(1) == 20);
    CHECK(guarded(5) == 3);
    CHECK_THROWS_AS(guarded(3), weft::InvalidArgumentError);
}

TEST_CASE("branches may be lists or callables, of run-time sizes") {
    const auto pair = [](int number) {
        return tested::eval(cond(
                                n > 0_w, [] { return list(numbers * 2_w, 1_w); },
                                [] { return std::tuple(0_w, weft::sum(numbers)); }),
                            n = number, numbers = Ints{1, 2, 3});
    };
    CHECK(pair(1) == std::tuple(Ints{2, 4, 6}, 1));
    CHECK(pair(0) == std::tuple(Ints{0, 0, 0}, 6));
}

TEST_CASE("only the taken branch writes, and later reads see it") {
    Session session;
    const auto run = [&](int number) {
        constexpr auto either =
            cond(n > 0_w, cond(n > 5_w, b.assign(60_w / n), increment), b.assign(a - 100_w));
        return session.run(either, weft::after(either, a * 1000_w + b), n = number);
    };
    CHECK(run(1) == std::tuple(1, 1000));
    CHECK(run(6) == std::tuple(10, 1010));
    CHECK(run(0) == std::tuple(-99, 901));
    CHECK(run(2) == std::tuple(2, 1901));
}

TEST_CASE("a branch comes after its condition's writes") {
    Session session;
    for (int call = 1; call <= 7; ++call) {
        session.run(cond(increment == 3_w, weft::group(b.assign_add(a + increment), descend)));
        CHECK(session[a].read() == call);
        CHECK(session[b].read() == (call < 3 ? 0 : 6));
        CHECK(session[w].read() == (call < 3 ? 0 : 4));
    }
}

TEST_CASE("a dequeue that is also used outside a branch runs once") {
    constexpr auto head = q.dequeue<"head">();
    Session session;
    session[q].enqueue_many({0, 4});
    const auto run = [&] { return session.run(cond(head != 0_w, a.assign(8_w / head), -1_w)); };
    CHECK(run() == -1);
    CHECK(run() == 2);
    CHECK(session[q].size() == 0);
}

TEST_CASE("an untaken branch neither waits on a queue nor changes it") {
    constexpr auto head = q.dequeue<"head">();
    constexpr auto no_wait = weft::timeout(std::chrono::seconds(0));
    Session session;

    SECTION("a dequeue") {
        const auto poll = [&] {
            return session.run(cond(q.size() > 0_w, a.assign_add(12_w / head), -1_w), no_wait);
        };
        CHECK(poll() == -1);
        session[q].enqueue_many({3, 4});
        for (const int expected : {4, 7, -1}) CHECK(poll() == expected);
    }
    SECTION("an enqueue, which uses the room that its dequeue leaves, or a close") {
        session[q].enqueue_many({2, 1, 1, 0});
        const auto count_down = [&] {
            const auto last = cond(q.size() == 0_w, q.close());
            return std::get<0>(
                session.run(head, cond(head > 0_w, q.enqueue(head - 1_w), last), no_wait));
        };
        for (const int expected : {2, 1, 1, 0, 1, 0, 0}) CHECK(count_down() == expected);
        CHECK_FALSE(session[q].is_closed());
        CHECK(count_down() == 0);
        CHECK_THROWS_AS(count_down(), weft::OutOfRangeError);
    }
    SECTION("an enqueue on a full queue") {
        session[q].enqueue_many({1, 2, 3, 4});
        const auto offer = [&](int number) {
            session.run(cond(n != 0_w, q.enqueue(12_w / n)), n = number, no_wait);
        };
        CHECK_NOTHROW(offer(0));
        CHECK_THROWS_AS(offer(1), weft::DeadlineExceededError);
        CHECK(session[q].size() == 4);
    }
}

TEST_CASE("an untaken branch gives no gradient, not even a NaN") {
    constexpr auto x = weft::placeholder<"x", double>();
    constexpr auto shared = x * 3_w;
    constexpr auto y = cond(x > 0_w, weft::log(shared) * x, weft::square(shared));
    constexpr auto slope = weft::gradient(y, x);
    const auto at = [&](double point) {
        return tested::eval(slope, weft::gradient(slope, x), x = point);
    };
    CHECK(at(0) == std::tuple(0.0, 18.0));
    CHECK(at(-1) == std::tuple(-18.0, 18.0));
    CHECK(std::get<0>(at(2)) == Approx(std::log(6.0) + 1));
    CHECK(std::get<1>(at(2)) == Approx(0.5));
}

TEST_CASE("large branches give the same bits on several threads") {
    constexpr auto series = weft::placeholder<"series", float, dynamic>();
    constexpr auto y = cond(weft::sum(series) > 0_w, weft::exp(weft::sin(series)), -series);
    Tensor<float, dynamic> values(400'003);
    const float sign = GENERATE(1.0f, -1.0f);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = sign * static_cast<float>(i % 7);
    const auto shared = tested::Session<>{{.threads = 3}}.run(y, series = values);
    CHECK((shared == tested::Session<>{{.threads = 1}}.run(y, series = values)));
    CHECK(shared[400'002] == Approx(sign > 0 ? std::exp(std::sin(1.0)) : 1.0));
}

}  // namespace flow_test
