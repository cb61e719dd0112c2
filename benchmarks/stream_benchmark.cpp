// Frozen causal convolutions of 16 channels and three taps, beside hand-written Eigen.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/frozen.hpp>
#include <weft/frozen/freeze.hpp>

#include "eigen_inference.hpp"

namespace {

using by_hand::Product;

constexpr int channels = 16;
using Sample = by_hand::Vector<channels>;

constexpr auto frames = weft::placeholder<"frames", float, 1, weft::dim<"time">, channels>();

template <int Octave>
constexpr weft::Name layer_name({'a' + Octave, '\0'});

/// A layer for each `Octave`, whose dilation is 2 to that power.
template <int... Octave>
struct Stack {
    static constexpr auto next = weft::sequential(weft::conv1d<layer_name<Octave>, channels, 3>(
        weft::tanh, weft::causal_padding, weft::dilation<1 << Octave>)...)(frames, weft::streaming);
    using Session = weft::Session<next>;

    template <std::size_t Block>
    class InWeft {
    public:
        static constexpr std::size_t block = Block;

        explicit InWeft(Session& session) : model_(weft::freeze<Block>(session, next)) {}

        const float* operator()(const float* input) {
            return model_(frames = std::span(input, Block * channels)).data();
        }

    private:
        weft::Frozen<Block, next> model_;
    };

    template <Product Method>
    class InEigen {
    public:
        static constexpr std::size_t block = 1;

        explicit InEigen(Session& session) : layers_(load<Octave>(session)...) {}

        [[gnu::flatten]] const float* operator()(const float* input) {
            output_ = Sample(input);
            std::apply([&](auto&... layer) { ((output_ = by_hand::tanh(layer(output_))), ...); },
                       layers_);
            return output_.data();
        }

    private:
        template <int One>
        using Layer = by_hand::CausalConv<Method, channels, 1U << One>;

        template <int One>
        static Layer<One> load(Session& session) {
            return {session[weft::variable_named<layer_name<One> + "/kernel">(next)].read().data(),
                    session[weft::variable_named<layer_name<One> + "/bias">(next)].read().data()};
        }

        std::tuple<Layer<Octave>...> layers_;
        Sample output_;
    };
};

using Deep = Stack<0, 1, 2, 3, 4, 5, 6, 7>;
using Near = Stack<0>;
using Far = Stack<14>;

/// Checks a contender on a sound that is longer than the stack can hear, and gives it to `time`.
template <class Model, class Contender>
void checked(benchmark::State& state, const auto& time) {
    constexpr std::size_t length = 1024;
    typename Model::Session session{{.threads = 1}};
    const auto process = std::make_unique<Contender>(session);
    const Eigen::VectorXf sound =
        Eigen::VectorXf::LinSpaced(length * channels, 0, 9000).array().sin();
    const auto expected =
        session.run(Model::next, frames = std::span(sound.data(), length * channels));
    for (std::size_t at = 0; at < length * channels; at += Contender::block * channels) {
        if (!Sample((*process)(sound.data() + at)).isApprox(Sample(expected.data() + at), 1e-4F))
            return state.SkipWithError("the result differs from a Session's");
    }
    std::size_t turn = 0;
    time([&] { benchmark::DoNotOptimize((*process)(sound.data() + turn++ % 64 * channels)); });
}

template <class Model, class Contender>
void stream(benchmark::State& state) {
    checked<Model, Contender>(state, [&](const auto& call) {
        for ([[maybe_unused]] auto iteration : state) call();
        state.SetItemsProcessed(state.iterations() * benchmark::IterationCount{Contender::block});
    });
}

/// Times each call by itself, which adds the cost of reading the clock.
template <class Model>
void percentiles(benchmark::State& state) {
    checked<Model, typename Model::template InWeft<1>>(state, [&](const auto& call) {
        using Clock = std::chrono::steady_clock;
        std::vector<std::chrono::duration<double, std::nano>> times(1'000'000);
        for ([[maybe_unused]] auto iteration : state) {
            for (auto& time : times) {
                const Clock::time_point start = Clock::now();
                call();
                time = Clock::now() - start;
            }
        }
        std::ranges::sort(times);
        state.counters["median_ns"] = times[times.size() / 2].count();
        state.counters["p99.9_ns"] = times[times.size() / 1000 * 999].count();
    });
}

[[maybe_unused]] const bool registered = [] {
    const auto add = [](const std::string& name, void (*run)(benchmark::State&)) {
        benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime();
    };
    add("stream/weft", stream<Deep, Deep::InWeft<1>>);
    add("stream_block/weft", stream<Deep, Deep::InWeft<64>>);
    for (const std::string row : {"stream", "stream_block"}) {
        add(row + "/eigen/product:general", stream<Deep, Deep::InEigen<Product::general>>);
        add(row + "/eigen/product:chains", stream<Deep, Deep::InEigen<Product::chains>>);
    }
    add("stream_share/weft", stream<Deep, Deep::InWeft<1>>);
    add("stream_share/block", stream<Deep, Deep::InWeft<64>>);
    add("stream_dilation/weft", stream<Far, Far::InWeft<1>>);
    add("stream_dilation/undilated", stream<Near, Near::InWeft<1>>);
    add("percentiles/deep", percentiles<Deep>);
    add("percentiles/dilated", percentiles<Far>);
    add("percentiles/undilated", percentiles<Near>);
    return true;
}();

}  // namespace
