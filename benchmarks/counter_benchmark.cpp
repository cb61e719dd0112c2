// What a call costs by itself: `session.run` of an increment, beside an increment under a mutex.

#include <cstdint>
#include <mutex>
#include <thread>

#include <benchmark/benchmark.h>

#include <weft/runtime/session.hpp>

namespace {

using namespace weft::literals;

/// `increment` gives the new count.
void count(benchmark::State& state, auto increment) {
    // Until a process has had a second thread, glibc locks a mutex with no atomic instruction.
    std::thread([] {}).join();
    std::int64_t last = 0;
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(last = increment());
    if (last != state.iterations()) state.SkipWithError("an increment was lost");
}

void with_weft(benchmark::State& state) {
    static constexpr auto counter = weft::variable<"counter", std::int64_t>(0_w);
    weft::Session<counter> session;
    count(state, [&] { return session.run(counter.assign_add(1_w)); });
}

void with_mutex(benchmark::State& state) {
    std::mutex mutex;
    std::int64_t counter = 0;
    benchmark::DoNotOptimize(&counter);
    count(state, [&] {
        const std::lock_guard guard(mutex);
        return ++counter;
    });
}

BENCHMARK(with_weft)->Name("counter/weft")->UseRealTime();
BENCHMARK(with_mutex)->Name("counter/mutex")->UseRealTime();

}  // namespace
