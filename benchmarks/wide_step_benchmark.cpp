// The Adam step of 784-1024-1024-10, which is nearly all large products.

#include <benchmark/benchmark.h>

#include "models/contest.hpp"
#include "models/eigen_net.hpp"
#include "models/nets.hpp"
#include "models/peak_memory.hpp"
#include "models/problem_file.hpp"

namespace {

using Net = models::DenseNet<784, 1024, 1024, 10>;
using ByHand = models::EigenNet<784, 1024, 1024, 10>;
constexpr int batch = 256;

void with_weft(benchmark::State& state, int threads) {
    models::offer_training_problem<Net>(batch);
    models::weft_step<Net, ByHand>(state, batch, threads);
}

[[maybe_unused]] const bool registered = [] {
    models::add_benchmark("wide_step/weft/threads:1", with_weft, 1);
    models::add_benchmark("wide_step/eigen/threads:1", models::eigen_step<Net, ByHand>, batch);
    models::add_benchmark("wide_step/weft/threads:2", with_weft, 2);
    models::add_memory_benchmarks<Net>("wide", batch, 2);
    return true;
}();

}  // namespace
