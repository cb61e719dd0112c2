// Frozen models beside hand-written Eigen and a Session, on one core. Compare within one run.

#include <cstddef>
#include <vector>

#include <benchmark/benchmark.h>

#include <Eigen/Core>

#include <weft/frozen.hpp>
#include <weft/frozen/freeze.hpp>

namespace {

/// With an argument of 1, the thread already flushes denormals, as audio hosts arrange.
void measure(benchmark::State& state, auto& input, auto call) {
    const auto mode = weft::detail::kernels::FloatMode::current();
    if (state.range(0) == 1) mode.flushing().make_current();
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(input);
        benchmark::DoNotOptimize(call());
        benchmark::ClobberMemory();
    }
    mode.make_current();
}

// One example through 16-32-32-4 with tanh.

constexpr auto example = weft::placeholder<"example", float, weft::dynamic, 16>();
constexpr auto small =
    weft::sequential(weft::dense<"first", 32>(weft::tanh), weft::dense<"second", 32>(weft::tanh),
                     weft::dense<"out", 4>())(example);

void small_frozen(benchmark::State& state) {
    auto model = weft::freeze<1>(weft::Session<small>{}, small);
    Eigen::Vector<float, 16> input = Eigen::Vector<float, 16>::Random();
    measure(state, input, [&] { return model(example = input).data(); });
}

/// At these sizes, adding up columns is far quicker than Eigen's own product.
template <bool ByColumns, int Inputs, int Units>
struct EigenLayer {
    Eigen::Matrix<float, Units, Inputs> kernel = Eigen::Matrix<float, Units, Inputs>::Random() / 4;
    Eigen::Vector<float, Units> bias = Eigen::Vector<float, Units>::Random();

    Eigen::Vector<float, Units> operator()(const Eigen::Vector<float, Inputs>& input) const {
        Eigen::Vector<float, Units> sums = bias;
        if constexpr (ByColumns) {
            for (int i = 0; i < Inputs; ++i) sums += kernel.col(i) * input[i];
        } else {
            sums.noalias() += kernel * input;
        }
        return sums;
    }
};

template <bool ByColumns>
void small_eigen(benchmark::State& state) {
    EigenLayer<ByColumns, 16, 32> first;
    EigenLayer<ByColumns, 32, 32> second;
    EigenLayer<ByColumns, 32, 4> out;
    Eigen::Vector<float, 16> input = Eigen::Vector<float, 16>::Random();
    Eigen::Vector<float, 4> output;
    benchmark::DoNotOptimize(first);
    benchmark::DoNotOptimize(second);
    benchmark::DoNotOptimize(out);
    measure(state, input, [&] {
        output = out(second(first(input).array().tanh()).array().tanh());
        return output.data();
    });
}

BENCHMARK(small_frozen)->ArgName("flushing")->Arg(0)->Arg(1);
BENCHMARK_TEMPLATE(small_eigen, false)->Name("small_eigen")->ArgName("flushing")->Arg(0);
BENCHMARK_TEMPLATE(small_eigen, true)->Name("small_eigen_by_columns")->ArgName("flushing")->Arg(0);

// What packing gains: 512-1024 with batch normalisation.

constexpr auto batch = weft::placeholder<"batch", float, weft::dynamic, 512>();
constexpr auto wide = weft::relu(weft::batch_norm<"norm">()(weft::dense<"wide", 1024>()(batch)));

template <bool IsFrozen>
void wide_layer(benchmark::State& state) {
    weft::Session<wide> session{{.threads = 1}};
    auto model = weft::freeze<256>(session, wide);
    const auto rows = static_cast<std::size_t>(state.range(0));
    const std::vector<float> input(rows * 512, 0.5F);
    std::vector<float> output(rows * 1024);
    for ([[maybe_unused]] auto iteration : state) {
        if constexpr (IsFrozen) {
            benchmark::DoNotOptimize(model(batch = input, weft::into(wide, output)));
        } else {
            session.run(weft::into(wide, output), batch = input);
        }
        benchmark::ClobberMemory();
    }
}

void row_counts(benchmark::internal::Benchmark* benchmark) {
    benchmark->ArgName("rows")->Arg(1)->Arg(4)->Arg(16)->Arg(256)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_TEMPLATE(wide_layer, true)->Name("wide_frozen")->Apply(row_counts);
BENCHMARK_TEMPLATE(wide_layer, false)->Name("wide_session")->Apply(row_counts);

}  // namespace
