// A frozen LSTM 1-32-1 beside the same model written by hand with Eigen, and training steps with
// and without padding.

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include <benchmark/benchmark.h>
#include <Eigen/Core>

#include <weft/weft.hpp>

namespace {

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

/// The same model and weights in Eigen's fixed-size types.
class EigenEffect {
public:
    explicit EigenEffect(EffectSession& session) {
        load<"lstm/kernel">(session, kernel_);
        load<"lstm/recurrent_kernel">(session, recurrent_);
        load<"lstm/bias">(session, bias_);
        load<"out/kernel">(session, out_);
    }

    float operator()(float input) {
        Gates z = bias_ + input * kernel_;
        z.noalias() += recurrent_ * h_;
        const auto gate = [&](int index) { return z.segment<units>(index * units).array(); };
        // The quickest of Eigen's ways to a sigmoid.
        const auto sigmoid = [&](int index) { return 0.5f * (0.5f * gate(index)).tanh() + 0.5f; };
        c_ = sigmoid(1) * c_.array() + sigmoid(0) * gate(2).tanh();
        h_ = sigmoid(3) * c_.array().tanh();
        return out_.dot(h_);
    }

private:
    using Gates = Eigen::Vector<float, 4 * units>;
    using State = Eigen::Vector<float, units>;

    template <weft::Name Label, class Matrix>
    static void load(EffectSession& session, Matrix& matrix) {
        const auto value = session[weft::variable_named<Label>(next_sample)].read();
        matrix = Eigen::Map<const Matrix>(value.data());
    }

    Eigen::Matrix<float, 4 * units, units> recurrent_;
    Gates kernel_;
    Gates bias_;
    State out_;
    State h_ = State::Zero();
    State c_ = State::Zero();
};

void stream_samples(benchmark::State& state, auto process) {
    const std::vector<float> samples = tone(1024);
    std::size_t turn = 0;
    for (auto _ : state) benchmark::DoNotOptimize(process(samples[turn++ % 1024]));
}

void one_sample_weft(benchmark::State& state) {
    EffectSession session{{.threads = 1}};
    auto frozen = weft::freeze(session, next_sample);
    const auto process = [&](float input) { return frozen(sample = std::array{input})[0]; };

    EigenEffect by_hand(session);
    for (const float input : tone(100)) {
        if (std::abs(process(input) - by_hand(input)) > 1e-5f)
            return state.SkipWithError("weft and Eigen disagree");
    }
    stream_samples(state, process);
}

void one_sample_eigen(benchmark::State& state) {
    EffectSession session{{.threads = 1}};
    stream_samples(state, EigenEffect(session));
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

BENCHMARK(one_sample_weft);
BENCHMARK(one_sample_eigen);
BENCHMARK(block_of_64_weft);
BENCHMARK(training_step)->Arg(100)->Arg(0)->Unit(benchmark::kMillisecond);

}  // namespace
