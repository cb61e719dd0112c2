// A frozen LSTM 1-32-1 and GRU 1-16-1 beside the same models written by hand with Eigen, and
// training steps with and without padding.

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "eigen_inference.hpp"

namespace {

using by_hand::Product;

constexpr auto samples = weft::placeholder<"samples", float, 1, weft::dim<"time">, 1>();

/// A recurrent layer called "cell", and a dense output.
template <auto Cell, template <Product, int> class ByHand, int Units>
struct Effect {
    static constexpr int units = Units;
    static constexpr auto next = weft::dense<"out", 1>()(Cell(samples, weft::streaming));
    using Session = weft::Session<next>;

    template <Product Method>
    using EigenCell = ByHand<Method, Units>;
};

using LstmEffect = Effect<weft::lstm<"cell", 32>(weft::return_sequences), by_hand::Lstm, 32>;
using GruEffect = Effect<weft::gru<"cell", 16>(weft::return_sequences), by_hand::Gru, 16>;

std::vector<float> tone(std::size_t length) {
    std::vector<float> values(length);
    for (std::size_t i = 0; i < length; ++i) values[i] = std::sin(0.1f * static_cast<float>(i));
    return values;
}

template <class Model>
class InWeft {
public:
    explicit InWeft(typename Model::Session& session)
        : model_(weft::freeze(session, Model::next)) {}

    float operator()(float input) { return model_(samples = std::array{input})[0]; }

private:
    weft::Frozen<1, Model::next> model_;
};

/// The same model and weights in Eigen's fixed-size types.
template <class Model, Product Method>
class InEigen {
public:
    explicit InEigen(typename Model::Session& session)
        : cell_(read<"cell/kernel">(session).data(), read<"cell/recurrent_kernel">(session).data(),
                read<"cell/bias">(session).data()),
          kernel_(read<"out/kernel">(session).data()),
          bias_(read<"out/bias">(session)[0]) {}

    [[gnu::flatten]] float operator()(float input) { return kernel_.dot(cell_(input)) + bias_; }

private:
    template <weft::Name Label>
    static auto read(typename Model::Session& session) {
        return session[weft::variable_named<Label>(Model::next)].read();
    }

    typename Model::template EigenCell<Method> cell_;
    by_hand::Vector<Model::units> kernel_;
    float bias_;
};

/// Each call waits for the state that the last one left.
template <class Model, class Contender>
void one_sample(benchmark::State& state) {
    typename Model::Session session{{.threads = 1}};
    const auto process = std::make_unique<Contender>(session);
    const std::vector<float> inputs = tone(1024);
    for (const float input : inputs) {
        const float expected = session.run(Model::next, samples = std::array{input})[0];
        if (!(std::abs((*process)(input)-expected) < 1e-5f))
            return state.SkipWithError("the result differs from a Session's");
    }
    std::size_t turn = 0;
    for (auto _ : state) benchmark::DoNotOptimize((*process)(inputs[turn++ % 1024]));
}

template <class Model>
void block_of_64(benchmark::State& state) {
    const typename Model::Session session{{.threads = 1}};
    auto frozen = weft::freeze<64>(session, Model::next);
    const std::vector<float> inputs = tone(64);
    for (auto _ : state) benchmark::DoNotOptimize(frozen(samples = inputs)[0]);
    state.SetItemsProcessed(state.iterations() * 64);
}

template <class Model>
bool add_row(const std::string& row) {
    const auto add = [&](const char* contender, void (*run)(benchmark::State&)) {
        benchmark::RegisterBenchmark((row + contender).c_str(), run)->UseRealTime();
    };
    add("/weft", one_sample<Model, InWeft<Model>>);
    add("/eigen/product:general", one_sample<Model, InEigen<Model, Product::general>>);
    add("/eigen/product:columns", one_sample<Model, InEigen<Model, Product::columns>>);
    add("/eigen/product:chains", one_sample<Model, InEigen<Model, Product::chains>>);
    add("_block_of_64", block_of_64<Model>);
    return true;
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

[[maybe_unused]] const bool registered =
    add_row<LstmEffect>("frozen_lstm") && add_row<GruEffect>("frozen_gru");
BENCHMARK(training_step)->Arg(100)->Arg(0)->Unit(benchmark::kMillisecond);

}  // namespace
