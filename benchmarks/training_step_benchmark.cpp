// The main job's Adam step, 784-128-10, beside the same step written by hand with Eigen.

#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "eigen_step.hpp"

namespace {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto step = weft::variable<"step", std::int64_t>(0_w);
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(model(x), y));
constexpr auto train = weft::adam(1e-3_w).minimize(loss, step);

/// A few seeded batches, taken in turn.
class Batches {
public:
    static constexpr std::size_t count = 8;

    explicit Batches(std::size_t size)
        : size_(size), images_(count * size * 784), labels_(count * size) {
        std::mt19937 random(1);
        for (float& pixel : images_) pixel = std::uniform_real_distribution<float>()(random);
        for (int& label : labels_) label = std::uniform_int_distribution(0, 9)(random);
    }

    [[nodiscard]] std::span<const float> images(std::size_t turn) const {
        return std::span(images_).subspan(turn % count * size_ * 784, size_ * 784);
    }
    [[nodiscard]] std::span<const int> labels(std::size_t turn) const {
        return std::span(labels_).subspan(turn % count * size_, size_);
    }

private:
    std::size_t size_;
    std::vector<float> images_;
    std::vector<int> labels_;
};

/// The seconds that `take_step` needs for one pass over the batches.
double time_pass(const auto& take_step) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t turn = 0; turn < Batches::count; ++turn)
        benchmark::DoNotOptimize(take_step(turn));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The two take turns within each iteration, so that a change in the machine's load hits both.
void training_step(benchmark::State& state) {
    const int size = static_cast<int>(state.range(0));
    const Batches batches(static_cast<std::size_t>(size));
    weft::Session<train> session{{.threads = 1, .seed = 7}};
    const auto [w1, b1, w2, b2] = session.run(weft::trainable_variables(loss));
    EigenStep by_hand(w1, b1, w2, b2);

    const auto weft_step = [&](std::size_t turn) {
        return std::get<1>(
            session.run(train, loss, x = batches.images(turn), y = batches.labels(turn)));
    };
    const auto eigen_step = [&](std::size_t turn) {
        return by_hand.step(batches.images(turn).data(), batches.labels(turn).data(), size);
    };
    for (std::size_t turn = 0; turn < Batches::count; ++turn) {
        const float expected = eigen_step(turn);
        if (!(std::abs(weft_step(turn) - expected) <= 1e-3f * expected)) {
            return state.SkipWithError("weft and Eigen disagree on the loss");
        }
    }

    double weft_seconds = 0;
    double eigen_seconds = 0;
    for ([[maybe_unused]] auto iteration : state) {
        weft_seconds += time_pass(weft_step);
        eigen_seconds += time_pass(eigen_step);
    }
    const auto steps = static_cast<double>(state.iterations()) * Batches::count;
    state.counters["weft_us"] = 1e6 * weft_seconds / steps;
    state.counters["eigen_us"] = 1e6 * eigen_seconds / steps;
    state.counters["speedup"] = eigen_seconds / weft_seconds;
}

BENCHMARK(training_step)
    ->ArgName("batch")
    ->Arg(1)
    ->Arg(32)
    ->Arg(256)
    ->Unit(benchmark::kMillisecond);

}  // namespace
