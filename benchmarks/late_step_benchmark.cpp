// Whether the Adam step slows down as training goes on. Where a pixel or a unit has died, the
// moments decay towards the denormal numbers, which many processors handle very slowly.

#include <algorithm>
#include <cstddef>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "models/batches.hpp"
#include "models/contest.hpp"
#include "models/nets.hpp"

namespace {

using Net = models::DenseNet<196, 64, 10>;
using Batches = models::Batches<Net>;
using Trainer = models::WeftTrainer<Net>;

constexpr int batch_size = 8;

/// The second moment shrinks by 0.999 a step, so this takes it from 1 to below 1e-43.
constexpr int many_steps = 100'000;

void kill_half_the_pixels(Batches& batches) {
    auto& pixels = batches.all_inputs();
    for (std::size_t i = 0; i < pixels.size(); i += 2) pixels[i] = 0;
}

void kill_half_the_units(Trainer& trainer) {
    const auto variable = trainer.session()[weft::variable_named<"0/bias">(Net::logits)];
    auto bias = variable.read();
    for (std::size_t i = 0; i < bias.size(); i += 2) bias[i] = -1e3f;
    variable.assign(bias);
}

void time_steps(benchmark::State& state, Trainer& trainer, const Batches& batches) {
    time_batches(state, batches, Net::operations.step(),
                 [&](std::size_t batch) { return trainer.step(batches, batch); });
}

/// What is dead from the start has moments of exactly zero.
void early(benchmark::State& state) {
    Batches batches(batch_size);
    Trainer trainer(1);
    kill_half_the_pixels(batches);
    kill_half_the_units(trainer);
    time_steps(state, trainer, batches);
}

struct Aged {
    Aged() {
        train_one_pass(trainer, batches);
        const std::size_t spent_before = spent_moments();
        kill_half_the_pixels(batches);
        kill_half_the_units(trainer);
        for (std::size_t step = 0; step < many_steps; ++step)
            trainer.step(batches, step % batches.count());
        has_decayed = spent_moments() > spent_before + Net::inputs * Net::sizes[1] / 4;
    }

    std::size_t spent_moments() {
        const auto moments =
            trainer.session()[weft::variable_named<"adam/0/kernel/v">(Net::train)].read();
        const auto is_spent = [](float moment) { return moment < 1e-30f; };
        return static_cast<std::size_t>(std::count_if(moments.begin(), moments.end(), is_spent));
    }

    Batches batches{batch_size};
    Trainer trainer{1};
    bool has_decayed = false;
};

void late(benchmark::State& state) {
    Aged& aged = models::prepared<Aged>();
    if (!aged.has_decayed) return state.SkipWithError("the moments did not decay");
    time_steps(state, aged.trainer, aged.batches);
}

BENCHMARK(late)->Name("late_step/weft")->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(early)->Name("late_step/early")->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
