// A training step through an embedding, with and without lazy rows, and the layers around a
// transformer.

#include <cstddef>
#include <type_traits>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

namespace layers_benchmark {

using namespace weft::literals;

constexpr auto ids = weft::placeholder<"ids", int, 1024>();
constexpr auto sequences = weft::placeholder<"sequences", float, 16, 64, 128>();

template <int Rows, bool IsLazy>
void embedding_step(benchmark::State& state) {
    static constexpr auto table = weft::variable<"table", float, Rows, 64>(1_w);
    static constexpr auto train =
        std::conditional_t<IsLazy, decltype(weft::adam().lazy_rows()), decltype(weft::adam())>{}
            .minimize(weft::square(weft::embedding_lookup(table, ids)));

    weft::Session<train> session{{.threads = 1}};
    weft::detail::Draws draws(1, 1);
    weft::Tensor<int, 1024> batch;
    for ([[maybe_unused]] auto _ : state) {
        for (int& id : batch) id = static_cast<int>(draws.below(Rows));
        session.run(train, ids = batch);
    }
}

/// The layer in training, and its gradients for the input and the weights.
template <class Layer>
void forward_and_back(benchmark::State& state, Layer layer) {
    static constexpr auto result = decltype(weft::sequential(layer)(sequences, weft::training)){};
    static constexpr auto gradients = weft::gradients(
        weft::square(result), weft::join(weft::list(sequences), weft::trainable_variables(result)));

    weft::Session<result> session{{.threads = 1}};
    weft::Tensor<float, 16, 64, 128> input;
    std::size_t position = 0;
    for (float& element : input) element = static_cast<float>(position++ % 37) / 37;
    for ([[maybe_unused]] auto _ : state) {
        benchmark::DoNotOptimize(session.run(gradients, sequences = input));
    }
}

BENCHMARK(embedding_step<10'000, true>);
BENCHMARK(embedding_step<200'000, true>);
BENCHMARK(embedding_step<200'000, false>);
BENCHMARK_CAPTURE(forward_and_back, dropout, weft::dropout(0.1_w));
BENCHMARK_CAPTURE(forward_and_back, batch_norm, weft::batch_norm<"norm">());
BENCHMARK_CAPTURE(forward_and_back, layer_norm, weft::layer_norm<"norm">());
BENCHMARK_CAPTURE(forward_and_back, attention,
                  (weft::multi_head_attention<"attend", 4, 32>(weft::causal_mask)));

}  // namespace layers_benchmark
