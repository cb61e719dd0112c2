// Predictions of 784-128-10 from one Session: `weft` from two calling threads, and `one_thread`
// from one. Each call stays on its caller's thread. An item is a call.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <random>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

namespace {

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto logits = model(x);

std::vector<float> noise(std::size_t count) {
    std::mt19937 random(1);
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>()(random);
    return values;
}

/// This thread's calls are timed, while the others call for as long as it does.
void predict(benchmark::State& state, int callers) {
    weft::Session<logits> session{{.threads = 1}};
    const std::vector<float> images = noise(static_cast<std::size_t>(state.range(0)) * 784);
    const auto expected = session.run(logits, x = images);
    const auto is_right = [&] {
        return std::ranges::equal(session.run(logits, x = images), expected);
    };

    std::atomic<bool> all_right = true;
    std::atomic<benchmark::IterationCount> other_calls = 0;
    std::vector<std::jthread> others;
    const auto keep_calling = [&](const std::stop_token& stop) {
        benchmark::IterationCount calls = 0;
        for (; !stop.stop_requested(); ++calls) {
            if (!is_right()) all_right = false;
        }
        other_calls += calls;
    };
    benchmark::IterationCount own_calls = 0;
    for ([[maybe_unused]] auto iteration : state) {
        // The others start and end inside the loop, so that none of their calls goes untimed.
        while (std::ssize(others) < callers - 1) others.emplace_back(keep_calling);
        if (!is_right()) all_right = false;
        if (++own_calls == state.max_iterations) others.clear();
    }
    if (!all_right) state.SkipWithError("a prediction differs from the first");
    state.SetItemsProcessed(own_calls + other_calls);
}

void at_two_batches(benchmark::internal::Benchmark* row) {
    row->ArgName("batch")->Arg(1)->Arg(32)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(predict, two, 2)->Name("predictions/weft")->Apply(at_two_batches);
BENCHMARK_CAPTURE(predict, one, 1)->Name("predictions/one_thread")->Apply(at_two_batches);

}  // namespace
