// Frozen models beside hand-written Eigen and a Session, on one core. Compare within one run.

#include <cstddef>
#include <memory>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/frozen.hpp>
#include <weft/frozen/freeze.hpp>

#include "eigen_inference.hpp"

namespace {

using by_hand::Product;
using by_hand::Vector;

// One example through 16-32-32-4 with tanh.

constexpr auto example = weft::placeholder<"example", float, weft::dynamic, 16>();
constexpr auto small =
    weft::sequential(weft::dense<"first", 32>(weft::tanh), weft::dense<"second", 32>(weft::tanh),
                     weft::dense<"out", 4>())(example);
using SmallSession = weft::Session<small>;

class WeftNetwork {
public:
    explicit WeftNetwork(SmallSession& session) : model_(weft::freeze<1>(session, small)) {}

    const float* operator()(const Vector<16>& input) { return model_(example = input).data(); }

private:
    weft::Frozen<1, small> model_;
};

template <Product Method>
class EigenNetwork {
public:
    explicit EigenNetwork(SmallSession& session)
        : first_(load<"first", 16, 32>(session)),
          second_(load<"second", 32, 32>(session)),
          out_(load<"out", 32, 4>(session)) {}

    [[gnu::flatten]] const float* operator()(const Vector<16>& input) {
        output_ = out_(by_hand::tanh(second_(by_hand::tanh(first_(input)))));
        return output_.data();
    }

private:
    template <weft::Name Label, int Inputs, int Units>
    static by_hand::Affine<Method, Inputs, Units> load(SmallSession& session) {
        return {session[weft::variable_named<Label + "/kernel">(small)].read().data(),
                session[weft::variable_named<Label + "/bias">(small)].read().data()};
    }

    by_hand::Affine<Method, 16, 32> first_;
    by_hand::Affine<Method, 32, 32> second_;
    by_hand::Affine<Method, 32, 4> out_;
    Vector<4> output_;
};

/// Calls follow each other back to back, and the processor overlaps them, unless each `Waits` for
/// its input to be made from the last result.
template <class Network, bool Waits>
void small_network(benchmark::State& state) {
    SmallSession session{{.threads = 1}};
    const auto network = std::make_unique<Network>(session);
    const Vector<16> start = Vector<16>::LinSpaced(-1, 1);
    const auto expected = session.run(small, example = start);
    if (!Vector<4>((*network)(start)).isApprox(Vector<4>(expected.data()), 1e-5F))
        return state.SkipWithError("the result differs from a Session's");

    Vector<16> input = start;
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(input.data());
        benchmark::ClobberMemory();
        const float* const output = (*network)(input);
        benchmark::DoNotOptimize(output);
        if constexpr (Waits) input = start.array() + output[0];
    }
}

BENCHMARK_TEMPLATE(small_network, WeftNetwork, false)->Name("frozen_mlp/weft")->UseRealTime();
BENCHMARK_TEMPLATE(small_network, EigenNetwork<Product::general>, false)
    ->Name("frozen_mlp/eigen/product:general")
    ->UseRealTime();
BENCHMARK_TEMPLATE(small_network, EigenNetwork<Product::columns>, false)
    ->Name("frozen_mlp/eigen/product:columns")
    ->UseRealTime();
BENCHMARK_TEMPLATE(small_network, EigenNetwork<Product::chains>, false)
    ->Name("frozen_mlp/eigen/product:chains")
    ->UseRealTime();

BENCHMARK_TEMPLATE(small_network, WeftNetwork, true)->Name("mlp_latency/weft")->UseRealTime();
BENCHMARK_TEMPLATE(small_network, EigenNetwork<Product::general>, true)
    ->Name("mlp_latency/eigen/product:general")
    ->UseRealTime();
BENCHMARK_TEMPLATE(small_network, EigenNetwork<Product::columns>, true)
    ->Name("mlp_latency/eigen/product:columns")
    ->UseRealTime();
BENCHMARK_TEMPLATE(small_network, EigenNetwork<Product::chains>, true)
    ->Name("mlp_latency/eigen/product:chains")
    ->UseRealTime();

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
