#pragma once

// Checks that contenders agree, and times them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "batches.hpp"
#include "problem_file.hpp"

namespace models {

/// Adam divides by a gradient's size, which magnifies the rounding of those near zero.
inline constexpr float loss_tolerance = 2e-3f;
inline constexpr float output_tolerance = 1e-4f;

/// The tolerance is relative for values above 1. A NaN agrees with nothing.
inline bool agree(std::span<const float> a, std::span<const float> b, float tolerance) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [=](float left, float right) {
        return std::abs(left - right) <= tolerance * std::max(std::abs(right), 1.0f);
    });
}

/// Google Benchmark calls a function several times to find its count of iterations. This builds
/// what they need once, and keeps only the latest.
template <class Contest, class... Keys>
Contest& prepared(Keys... keys) {
    static std::tuple<Keys...> latest;
    static std::unique_ptr<Contest> contest;
    if (!contest || latest != std::tuple(keys...)) contest = std::make_unique<Contest>(keys...);
    latest = {keys...};
    return *contest;
}

/// An iteration is `work(batch)`. The counter `flop` is its arithmetic.
template <class Net>
void time_batches(benchmark::State& state, const Batches<Net>& batches, double flop_per_example,
                  const auto& work) {
    std::size_t batch = 0;
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(work(batch));
        benchmark::ClobberMemory();
        batch = batches.after(batch);
    }
    state.counters["flop"] = flop_per_example * batches.size();
}

template <class Net>
class WeftTrainer {
public:
    explicit WeftTrainer(int threads) : session_({.threads = threads, .seed = 7}) {}

    weft::Session<Net::train>& session() { return session_; }

    float step(const Batches<Net>& batches, std::size_t batch) {
        return std::get<1>(session_.run(Net::train, Net::loss, Net::x = batches.inputs(batch),
                                        Net::y = batches.labels(batch)));
    }

private:
    weft::Session<Net::train> session_;
};

/// Starts from the weights that a `WeftTrainer` has now.
template <class Net, class ByHand>
class EigenTrainer {
public:
    explicit EigenTrainer(WeftTrainer<Net>& other)
        : net_(std::make_from_tuple<ByHand>(other.session().run(Net::weights))) {}

    ByHand& net() { return net_; }

    float step(const Batches<Net>& batches, std::size_t batch) {
        return net_.step(batches.inputs(batch).data(), batches.labels(batch).data(),
                         batches.size());
    }

private:
    ByHand net_;
};

/// The losses of one step on each batch.
template <class Net>
std::vector<float> train_one_pass(auto& trainer, const Batches<Net>& batches) {
    std::vector<float> losses;
    losses.reserve(batches.count());
    for (std::size_t batch = 0; batch < batches.count(); ++batch)
        losses.push_back(trainer.step(batches, batch));
    return losses;
}

template <class Net>
void offer_training_problem(int batch) {
    const char* path = wanted_problem_file();
    if (path == nullptr) return;
    const Batches<Net> batches(batch);
    WeftTrainer<Net> trainer(1);
    const auto initial = trainer.session().run(Net::weights);
    write_problem(path, batches, initial, train_one_pass(trainer, batches));
}

/// weft and Eigen after a pass from the same weights.
template <class Net, class ByHand>
struct StepContest {
    StepContest(int batch, int threads)
        : batches(batch),
          with_weft(threads),
          with_eigen(with_weft),
          agrees(agree(train_one_pass(with_eigen, batches), train_one_pass(with_weft, batches),
                       loss_tolerance)) {}

    void time(benchmark::State& state, auto& trainer) {
        if (!agrees) return state.SkipWithError("weft and Eigen disagree on the losses");
        time_batches(state, batches, Net::operations.step(),
                     [&](std::size_t batch) { return trainer.step(batches, batch); });
    }

    Batches<Net> batches;
    WeftTrainer<Net> with_weft;
    EigenTrainer<Net, ByHand> with_eigen;
    bool agrees;
};

template <class Net, class ByHand>
void weft_step(benchmark::State& state, int batch, int threads) {
    auto& contest = prepared<StepContest<Net, ByHand>>(batch, threads);
    contest.time(state, contest.with_weft);
}

template <class Net, class ByHand>
void eigen_step(benchmark::State& state, int batch) {
    auto& contest = prepared<StepContest<Net, ByHand>>(batch, 1);
    contest.time(state, contest.with_eigen);
}

/// Registers `run(state, arguments...)`, timed by the wall clock.
template <class... Arguments>
void add_benchmark(const std::string& name, void (*run)(benchmark::State&, Arguments...),
                   Arguments... arguments) {
    benchmark::RegisterBenchmark(name.c_str(), run, arguments...)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
}

}  // namespace models
