// One thread against two: Adam steps. The two Sessions take turns
// within each iteration, and the counters are medians, so that other load on the machine hits both.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;
using Clock = std::chrono::steady_clock;

std::vector<float> noise(std::size_t count) {
    std::mt19937 random(1);
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>()(random);
    return values;
}

/// The microseconds that a call takes, over a turn of several milliseconds.
double time_turn(const auto& call) {
    const Clock::time_point start = Clock::now();
    int calls = 0;
    do {
        for (int i = 0; i < 4; ++i, ++calls) benchmark::DoNotOptimize(call());
    } while (Clock::now() - start < std::chrono::milliseconds(5));
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls;
}

double quantile(std::vector<double> values, double share) {
    std::sort(values.begin(), values.end());
    return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

template <auto Root>
void compare(benchmark::State& state, const auto& call) {
    weft::Session<Root> one{{.threads = 1}};
    weft::Session<Root> two{{.threads = 2}};
    call(one);
    call(two);

    std::vector<double> alone;
    std::vector<double> together;
    std::vector<double> ratios;
    for ([[maybe_unused]] auto iteration : state) {
        alone.push_back(time_turn([&] { return call(one); }));
        together.push_back(time_turn([&] { return call(two); }));
        ratios.push_back(alone.back() / together.back());
    }
    state.counters["one_us"] = quantile(alone, 0.5);
    state.counters["two_us"] = quantile(together, 0.5);
    state.counters["speedup"] = quantile(ratios, 0.5);
    state.counters["speedup_p10"] = quantile(ratios, 0.1);
    state.counters["speedup_p90"] = quantile(ratios, 0.9);
}

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();

template <auto Model>
void adam_step(benchmark::State& state) {
    static constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(Model(x), y));
    static constexpr auto train = weft::adam(1e-3_w).minimize(loss);
    const auto images = noise(static_cast<std::size_t>(state.range(0)) * 784);
    std::vector<int> labels(static_cast<std::size_t>(state.range(0)));
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<int>(i % 10);
    compare<train>(state, [&](auto& session) {
        return std::get<1>(session.run(train, loss, x = images, y = labels));
    });
}

constexpr auto small =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto large = weft::sequential(weft::repeat<2>(weft::dense<"hidden", 1024>(weft::relu)),
                                        weft::dense<"out", 10>());

BENCHMARK(adam_step<small>)
    ->ArgName("batch")
    ->Arg(1)
    ->Arg(32)
    ->Arg(256)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(adam_step<large>)
    ->ArgName("batch")
    ->Arg(256)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
