#pragma once

// The most memory that training keeps resident, beside what its data, variables and plan need.

#include <cstddef>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <tuple>

#include <benchmark/benchmark.h>

#if defined(__GLIBC__)
#include <malloc.h>
#endif

#include <weft/weft.hpp>

#include "batches.hpp"
#include "contest.hpp"

namespace models {

/// A line of Linux's account of this process, in bytes. 0 elsewhere.
inline double status_bytes(std::string_view key) {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
    }
    return 0;
}

/// Counts heap and stacks, but not the program's code.
class PeakMemory {
public:
    PeakMemory() {
#if defined(__GLIBC__)
        malloc_trim(0);  // Memory that was freed earlier would be reused unseen.
#endif
        std::ofstream("/proc/self/clear_refs") << 5;  // Restarts the peak.
        before_ = status_bytes("RssAnon:");
    }

    double growth() const { return status_bytes("VmHWM:") - status_bytes("RssFile:") - before_; }

private:
    double before_ = 0;
};

/// Adds up the lines of a printed plan that read like `buffer 2: 512 * batch bytes`.
inline double buffer_bytes(const std::string& plan, int batch) {
    double total = 0;
    std::istringstream lines(plan);
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("buffer ")) continue;
        const double bytes = std::stod(line.substr(line.find(':') + 1));
        total += line.ends_with(" * batch bytes") ? bytes * batch : bytes;
    }
    return total;
}

/// One batch, the weights with Adam's two moments, and the plan's buffers.
template <class Net>
double planned_bytes(WeftTrainer<Net>& trainer, int batch) {
    const std::size_t weights = std::apply([](const auto&... each) { return (each.size() + ...); },
                                           trainer.session().run(Net::weights));
    const std::size_t example = Net::inputs * sizeof(float) + sizeof(int);
    std::ostringstream plan;
    plan << weft::plan_of(Net::train, Net::loss);
    return static_cast<double>(example) * batch + static_cast<double>(3 * weights * sizeof(float)) +
           buffer_bytes(plan.str(), batch);
}

template <class Net>
void peak_memory(benchmark::State& state, int batch, int threads) {
    for ([[maybe_unused]] auto iteration : state) {
        const PeakMemory peak;
        const Batches<Net> batches(batch, 1);
        WeftTrainer<Net> trainer(threads);
        for (int step = 0; step < 3; ++step) trainer.step(batches, 0);
        const double bytes = peak.growth();
        if (bytes <= 0) return state.SkipWithError("this system does not report peak memory");
        state.counters["bytes"] = bytes;
        state.counters["planned_bytes"] = planned_bytes(trainer, batch);
    }
}

/// At a batch and at ten times that.
template <class Net>
void add_memory_benchmarks(const std::string& net, int batch, int threads) {
    for (const int size : {batch, 10 * batch}) {
        const std::string name = "memory/weft/net:" + net + "/batch:" + std::to_string(size) +
                                 "/threads:" + std::to_string(threads);
        benchmark::RegisterBenchmark(name.c_str(), peak_memory<Net>, size, threads)
            ->Iterations(1)
            ->UseRealTime();
    }
}

}  // namespace models
