#pragma once

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include "custom/support.hpp"
#include "support/allocations.hpp"

namespace custom_test {

/// The sum of all that it has been given.
struct Tally : weft::ops::Kernel<"tally", weft::ops::Domain::numbers> {
    struct State {
        int sum = 0;
    };

    static constexpr Dims shape(const Dims& in) { return in; }

    static void run(State& state, auto out, auto in) {
        const int before = state.sum;
        std::this_thread::yield();  // Invites an overlap.
        out[0] = state.sum = before + in[0];
    }
};

/// Another op on the same state.
struct Peek : weft::ops::Kernel<"peek"> {
    using State = Tally::State;

    template <class>
    using Signature = int();

    static constexpr Dims shape() { return {}; }
    static void run(const State& state, auto out) { out[0] = state.sum; }
};

constexpr auto tally = weft::stateful_op<"tally", Tally>();
constexpr auto peek = weft::stateful_op<"tally", Peek>();
constexpr auto scoped_tally = weft::scope<"inner">(tally)(number);
using TallySession = tested::Session<tally, scoped_tally>;

TEST_CASE("Each Session owns an op's state, and hands it out") {
    TallySession session;
    TallySession other;
    CHECK(session.run(tally(number), number = 2) == 2);
    CHECK(session.run(tally(number), number = 3) == 5);
    CHECK(other.run(tally(number), number = 1) == 1);
    tested::check_no_allocation(allocations_in([&] { other.run(tally(number), number = 1); }));

    CHECK(session[tally].read().sum == 5);
    session[tally].assign({10});
    CHECK(session[tally].execute([](Tally::State& state) { return ++state.sum; }) == 11);

    // A named use runs again, an op of the same name shares the state, and a scope has its own.
    constexpr auto twice = weft::after(tally(number), tally.call<"again">(number));
    CHECK(session.run(weft::after(twice, peek()), scoped_tally, number = 1) == std::tuple{13, 1});
    CHECK(session[weft::stateful_op<"inner/tally", Tally>()].read().sum == 1);
}

TEST_CASE("Calls never overlap in a state") {
    constexpr int threads = 4;
    constexpr int rounds = 300;
    TallySession session;
    std::vector<std::future<std::vector<int>>> callers;
    callers.reserve(threads);
    for (int t = 0; t < threads; ++t) {
        callers.push_back(in_background([&session, t] {
            std::vector<int> seen(rounds);
            for (int& each : seen) {
                each = t == 0 ? session[tally].execute([](auto& state) { return ++state.sum; })
                              : session.run(tally(number), number = 1);
            }
            return seen;
        }));
    }
    std::vector<int> all;
    for (auto& caller : callers) {
        for (const int each : caller.get()) all.push_back(each);
    }
    std::sort(all.begin(), all.end());
    std::vector<int> expected(threads * rounds);
    std::iota(expected.begin(), expected.end(), 1);
    CHECK(all == expected);
}

TEST_CASE("A wait for a state can time out, and re-entry is an error") {
    TallySession session;
    session[tally].execute([&](auto&) {
        CHECK_THROWS_MATCHES(session.run(tally(number), number = 1), weft::FailedPreconditionError,
                             MessageContains("the state of op 'tally'"));
        auto waiter =
            in_background([&] { session[tally].execute([](auto&) {}, weft::timeout(1ms)); });
        CHECK_THROWS_AS(waiter.get(), weft::DeadlineExceededError);
    });
    CHECK(session.run(tally(number), number = 1) == 1);
}

}  // namespace custom_test
