// The main job's Adam step, 784-128-10, beside the same step written by hand with Eigen.

#include <benchmark/benchmark.h>

#include "eigen_step.hpp"
#include "models/contest.hpp"
#include "models/nets.hpp"
#include "models/peak_memory.hpp"
#include "models/problem_file.hpp"

namespace {

using Net = models::DenseNet<784, 128, 10>;
constexpr int batch = 32;

void with_weft(benchmark::State& state) {
    models::offer_training_problem<Net>(batch);
    models::weft_step<Net, EigenStep>(state, batch, 1);
}

[[maybe_unused]] const bool registered = [] {
    models::add_benchmark("dense_step/weft", with_weft);
    models::add_benchmark("dense_step/eigen", models::eigen_step<Net, EigenStep>, batch);
    models::add_memory_benchmarks<Net>("dense", batch, 1);
    return true;
}();

}  // namespace
