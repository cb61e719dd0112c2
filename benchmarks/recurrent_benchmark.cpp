// A frozen LSTM 1-32-1 beside the same model written by hand with Eigen, and training steps with
// and without padding.

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "eigen_inference.hpp"

namespace {

using by_hand::Product;

constexpr int units = 32;
constexpr auto effect =
    weft::sequential(weft::lstm<"lstm", units>(weft::return_sequences), weft::dense<"out", 1>());
constexpr auto sample = weft::placeholder<"sample", float, 1, 1, 1>();
constexpr auto block = weft::placeholder<"block", float, 1, weft::dim<"time">, 1>();
constexpr auto next_sample = effect(sample, weft::streaming);
constexpr auto next_block = effect(block, weft::streaming);

using EffectSession = weft::Session<next_sample>;

std::vector<float> tone(std::size_t length) {
    std::vector<float> samples(length);
    for (std::size_t i = 0; i < length; ++i) samples[i] = std::sin(0.1f * static_cast<float>(i));
    return samples;
}

class WeftEffect {
public:
    explicit WeftEffect(EffectSession& session) : model_(weft::freeze(session, next_sample)) {}

    float operator()(float input) { return model_(sample = std::array{input})[0]; }

private:
    weft::Frozen<1, next_sample> model_;
};

/// The same model and weights in Eigen's fixed-size types.
template <Product Method>
class EigenEffect {
public:
    explicit EigenEffect(EffectSession& session)
        : lstm_(read<"lstm/kernel">(session).data(), read<"lstm/recurrent_kernel">(session).data(),
                read<"lstm/bias">(session).data()),
          kernel_(read<"out/kernel">(session).data()),
          bias_(read<"out/bias">(session)[0]) {}

    [[gnu::flatten]] float operator()(float input) { return kernel_.dot(lstm_(input)) + bias_; }

private:
    template <weft::Name Label>
    static auto read(EffectSession& session) {
        return session[weft::variable_named<Label>(next_sample)].read();
    }

    by_hand::Lstm<Method, units> lstm_;
    by_hand::Vector<units> kernel_;
    float bias_;
};

/// Each call waits for the state that the last one left.
template <class Effect>
void one_sample(benchmark::State& state) {
    EffectSession session{{.threads = 1}};
    const auto process = std::make_unique<Effect>(session);
    const std::vector<float> samples = tone(1024);
    for (const float input : samples) {
        const float expected = session.run(next_sample, sample = std::array{input})[0];
        if (!(std::abs((*process)(input)-expected) < 1e-5f))
            return state.SkipWithError("the result differs from a Session's");
    }
    std::size_t turn = 0;
    for (auto _ : state) benchmark::DoNotOptimize((*process)(samples[turn++ % 1024]));
}

void block_of_64_weft(benchmark::State& state) {
    const EffectSession session{{.threads = 1}};
    auto frozen = weft::freeze<64>(session, next_block);
    const std::vector<float> samples = tone(64);
    for (auto _ : state) benchmark::DoNotOptimize(frozen(block = samples)[0]);
    state.SetItemsProcessed(state.iterations() * 64);
}

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 100, 32>();
constexpr auto lengths = weft::placeholder<"lengths", int, weft::dynamic>();
constexpr auto summary = weft::lstm<"lstm", 128>()(x, lengths, weft::training);
constexpr auto train = weft::adam().minimize(weft::mean(weft::square(summary)));

/// An Adam step on 32 sequences, whose lengths are spread evenly from the argument up to 100.
void training_step(benchmark::State& state) {
    const std::vector<float> inputs = tone(32 * 100 * 32);
    const auto shortest = static_cast<int>(state.range(0));
    std::vector<int> sizes;
    sizes.reserve(32);
    for (int i = 0; i < 32; ++i) sizes.push_back(shortest + i * 13 % 32 * (100 - shortest) / 31);

    weft::Session<train> session{{.threads = 1}};
    for (auto _ : state) session.run(train, x = inputs, lengths = sizes);
}

BENCHMARK_TEMPLATE(one_sample, WeftEffect)->Name("frozen_lstm/weft")->UseRealTime();
BENCHMARK_TEMPLATE(one_sample, EigenEffect<Product::general>)
    ->Name("frozen_lstm/eigen/product:general")
    ->UseRealTime();
BENCHMARK_TEMPLATE(one_sample, EigenEffect<Product::columns>)
    ->Name("frozen_lstm/eigen/product:columns")
    ->UseRealTime();
BENCHMARK(block_of_64_weft);
BENCHMARK(training_step)->Arg(100)->Arg(0)->Unit(benchmark::kMillisecond);

}  // namespace
