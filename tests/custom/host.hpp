#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <thread>
#include <tuple>
#include <vector>

#include "custom/state.hpp"
#include "custom/support.hpp"
#include "support/allocations.hpp"

namespace custom_test {

using Split = std::tuple<Tensor<bool, dynamic>, std::int64_t, Tensor<double, dynamic, 2>>;

constexpr auto produce = weft::host_op<"produce", int()>();
constexpr auto convert = weft::host_op<"convert", int(int)>();
constexpr auto report = weft::host_op<"report", void(int)>();
constexpr auto split = weft::host_op<"split", Split(const Ints&)>();
constexpr auto queued = weft::fifo_queue<"queued", 2, int>();
constexpr auto filler = weft::queue_runner<2>(queued, queued.enqueue(produce() + total));
constexpr auto divide = weft::host_op<"divide", std::tuple<int, int>(int)>();
using HostSession = tested::Session<filler, convert, report, split, divide, tally>;

/// Derived from nothing, so that only its own type catches it.
struct Trouble {
    int code = 0;
};

/// A callable before the locks, one among them, and one after them.
inline int add_produced(HostSession& session) { return session.run(total.assign_add(produce())); }
inline int convert_total(HostSession& session) { return session.run(total.assign(convert(total))); }
inline void report_total(HostSession& session) { session.run(report(total)); }

TEST_CASE("A host op needs a callable, which can be replaced") {
    HostSession session;
    CHECK_THROWS_MATCHES(add_produced(session), weft::FailedPreconditionError,
                         MessageContains("host op 'produce' has no callable"));
    CHECK_THROWS_AS(session[produce].bind(std::function<int()>()), weft::InvalidArgumentError);

    session[produce].bind([next = std::make_unique<int>(0)] { return ++*next; });
    CHECK(add_produced(session) == 1);
    tested::check_no_allocation(allocations_in([&] { add_produced(session); }));
    CHECK(session.run(produce() + produce(), produce.call<"again">()) == std::tuple{6, 4});

    session[produce].bind([&session, kept = std::make_unique<int>(100)] {
        session[produce].bind([] { return 1000; });
        return *kept;
    });
    CHECK(add_produced(session) == 103);
    CHECK(add_produced(session) == 1103);
}

TEST_CASE("A host op takes Tensors, and gives several results whose sizes are checked") {
    HostSession session;
    int extra_rows = 0;
    session[split].bind([&](const Ints& given) {
        const auto rows = static_cast<int>(given.size());
        Split parts{Tensor<bool, dynamic>(rows), rows,
                    Tensor<double, dynamic, 2>(rows + extra_rows)};
        for (int i = 0; i < rows; ++i) {
            std::get<0>(parts)[i] = given[i] > 0;
            std::get<2>(parts)(i, 1) = given[i] / 2.0;
        }
        return parts;
    });
    const auto run = [&](const std::vector<int>& fed) {
        return session.run(split(numbers), numbers = fed);
    };

    CHECK(run({1, -2, 3}) == Split{{true, false, true}, 3, {{0, 0.5}, {0, -1}, {0, 1.5}}});
    CHECK(run({}) == Split{});
    // The results follow the argument, and not the call's batch.
    STATIC_REQUIRE(std::is_same_v<decltype(weft::get<2>(split(weft::iota<5>())))::Shape,
                                  weft::Shape<Index{5}, Index{2}>>);
    extra_rows = 1;
    CHECK_THROWS_MATCHES(run({1}), weft::InvalidArgumentError,
                         MessageContains("'split' has sizes [2, 2], but this call needs [1, 2]"));
}

TEST_CASE("A callable with several results runs once, whichever of them a call uses") {
    HostSession session;
    int calls = 0;
    session[divide].bind([&](int value) {
        ++calls;
        return std::tuple{value / 10, value % 10};
    });
    constexpr auto parts = divide(weft::scalar<42>);
    constexpr auto tens = weft::get<0>(parts);
    constexpr auto ones = weft::get<1>(parts);

    SECTION("one") { CHECK(session.run(ones) == 2); }
    SECTION("inside and outside an after") {
        constexpr auto placed = weft::after(total.assign(1_w), tens + ones);
        CHECK(session.run(placed, ones, tens) == std::tuple{6, 2, 4});
    }
    SECTION("before and after a wait for a queue") {
        constexpr auto head = weft::after(queued.enqueue(tens), queued.dequeue<"head">());
        CHECK(session.run(10_w * head + ones) == 42);
    }
    CHECK(calls == 1);
}

TEST_CASE("An exception passes through run with its own type, and changes no variable") {
    HostSession session;
    session[produce].bind([]() -> int { throw Trouble{1}; });
    session[convert].bind([](int) -> int { throw Trouble{2}; });
    session[report].bind([](int seen) { throw Trouble{seen}; });
    CHECK_THROWS_AS(add_produced(session), Trouble);
    CHECK_THROWS_AS(convert_total(session), Trouble);

    int code = 0;
    try {
        session.run(report(total.assign_add(7_w)));
    } catch (const Trouble& trouble) {
        code = trouble.code;
    }
    CHECK(code == 7);
    CHECK(session[total].read() == 0);
}

TEST_CASE("An element that makes a callable throw is consumed, unless it only gave up") {
    HostSession session;
    session[queued].enqueue(1);
    session[queued].enqueue(2);
    const auto run = [&] { return session.run(convert(queued.dequeue<"head">())); };

    session[convert].bind([](int) -> int { throw weft::CancelledError("stopped"); });
    CHECK_THROWS_AS(run(), weft::CancelledError);
    session[convert].bind([](int head) { return head == 1 ? throw Trouble{} : head; });
    CHECK_THROWS_AS(run(), Trouble);
    CHECK(run() == 2);
}

TEST_CASE("Host ops and stateful ops run only in a taken branch, and in each iteration") {
    HostSession session;
    std::vector<int> reported;
    session[report].bind([&](int seen) { reported.push_back(seen); });
    session[convert].bind([](int step) { return step == 5 ? throw Trouble{} : step + 1; });
    constexpr auto loop = weft::while_loop(
        [](auto i) { return i < number; },
        [](auto i) { return weft::after(weft::cond(i > 1_w, report(tally(i))), convert(i)); }, 0_w);
    const auto run = [&](int limit) { return session.run(total.assign(loop), number = limit); };

    CHECK(run(4) == 4);
    CHECK(reported == std::vector{2, 5});
    CHECK_THROWS_AS(run(9), Trouble);
    CHECK(session[total].read() == 4);
}

TEST_CASE("In a large call a callable runs on the calling thread, in its floating-point mode") {
    constexpr auto inputs = weft::placeholder<"inputs", float, dynamic>();
    constexpr auto count = weft::sum(weft::cast<int>(weft::exp(inputs) > 1_w));
    constexpr auto shifted = weft::exp(inputs + weft::cast<float>(convert(count)));
    HostSession session{{.threads = 3}};
    std::thread::id thread;
    int counted = 0;
    bool keeps_denormals = false;
    session[convert].bind([&](int given) {
        const volatile float least = std::numeric_limits<float>::min();
        const volatile float half = least / 2;
        keeps_denormals = half > 0;
        thread = std::this_thread::get_id();
        counted = given;
        return -2;
    });

    const std::vector<float> twos(300'001, 2);
    const auto ones = session.run(shifted, inputs = twos);
    CHECK(std::accumulate(ones.begin(), ones.end(), 0.0) == 300'001);
    CHECK(counted == 300'001);
    CHECK(thread == std::this_thread::get_id());
    CHECK(keeps_denormals);
}

}  // namespace custom_test
