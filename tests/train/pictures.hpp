#pragma once

#include <algorithm>
#include <string>

#include <weft/weft.hpp>

#include "support/catch.hpp"

namespace picture_test {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 3>();
constexpr auto w = weft::variable<"w", float, 3, 2>(1_w);
constexpr auto calls = weft::variable<"calls", int>(0_w);
constexpr auto output = weft::softmax(weft::relu(weft::matmul(x, w) - 0.1_w));
constexpr auto count = calls.assign_add(1_w);

inline bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

TEST_CASE("a graph prints a line for each node") {
    CHECK(weft::graph_of(output).text() ==
          "%0 = placeholder 'x': float[batch, 3]\n"
          "%1 = variable 'w': float[3, 2]\n"
          "%2 = matmul(%0, %1): float[batch, 2]\n"
          "%3 = constant 0.1: float\n"
          "%4 = subtract(%2, %3): float[batch, 2]\n"
          "%5 = relu(%4): float[batch, 2]\n"
          "%6 = softmax(%5): float[batch, 2]  (fetched)\n");
}

TEST_CASE("a plan prints its fused steps, memory and locks") {
    CHECK(weft::PlanPicture(weft::plan_of(output, weft::group(count))).text() ==
          "locks to read: w\n"
          "locks to write: calls\n"
          "step 0: assign_add\n"
          "    reads variable 'calls': int\n"
          "    writes variable 'calls': int\n"
          "step 1: matmul, subtract, relu\n"
          "    reads placeholder 'x': float[batch, 3]\n"
          "    reads variable 'w': float[3, 2]\n"
          "    writes buffer 0: float[batch, 2]\n"
          "step 2: softmax\n"
          "    after step 1\n"
          "    reads buffer 0: float[batch, 2]\n"
          "    writes result 0: float[batch, 2]\n"
          "buffer 0: 8 * batch bytes\n");
}

TEST_CASE("a plan with queues shows each stage, and what it waits for") {
    constexpr auto requests = weft::fifo_queue<"requests", 1, int>();
    constexpr auto replies = weft::fifo_queue<"replies", 1, int>();
    const std::string text =
        weft::PlanPicture(weft::plan_of(requests.enqueue(count), replies.dequeue<"one">())).text();
    const auto second = text.find("== stage 1");
    REQUIRE(second != std::string::npos);
    CHECK(has(text.substr(0, second),
              "locks to write: calls\npublishes: enqueue on queue 'requests'"));
    CHECK(has(text.substr(second), "dequeue on queue 'replies'"));
}

TEST_CASE("names stay text in DOT") {
    constexpr auto odd = weft::placeholder<"a\"]; b -> c [\\N &lt;\n\xff", float>();
    const std::string label = R"(placeholder 'a\"]; b -> c [\\N &amp;lt;\\x0a)"
                              "\uFFFD'\\nfloat\"";
    CHECK(has(weft::graph_of(-odd).dot(), label));
    CHECK(has(weft::PlanPicture(weft::plan_of(-odd)).dot(), label));
}

TEST_CASE("a profile counts each step of the calls that ask for it, and changes no result") {
    weft::Session<output, count> session{{.threads = GENERATE(1, 3)}};
    const weft::Tensor<float, weft::dynamic, 3> rows(100'000);
    weft::Profile profile(5);
    const auto plain = std::get<0>(session.run(output, count, x = rows));
    for (int call = 2; call <= 4; ++call) {
        const auto [values, number] = session.run(output, count, x = rows, weft::profiled(profile));
        CHECK((values == plain));
        CHECK(number == call);
    }

    std::string ops;
    for (const weft::ProfiledStep& step : profile.steps()) {
        CHECK(step.runs == 3);
        ops += '[' + step.ops + ']';
    }
    for (const char* step : {"[matmul, subtract, relu]", "[softmax]", "[(waiting for variables)]"})
        CHECK(has(ops, step));
    CHECK(has(profile.table(), "softmax -> result 0: float[batch, 2]"));
    const std::string trace = profile.chrome_trace();
    CHECK(std::count(trace.begin(), trace.end(), '\n') == 5 + 2);

    profile.clear();
    CHECK(profile.steps().empty());
}

TEST_CASE("a profiled call that fails changes no variable, and consumes only its element") {
    constexpr auto divisors = weft::fifo_queue<"divisors", 2, int>();
    weft::Session<divisors, calls> session;
    session[divisors].enqueue_many({0, 2});
    weft::Profile profile;
    const auto divide = [&] {
        return session.run(calls.assign_add(6_w / divisors.dequeue<"next">()),
                           weft::profiled(profile));
    };
    CHECK_THROWS_AS(divide(), weft::InvalidArgumentError);
    CHECK(divide() == 3);
}

}  // namespace picture_test
