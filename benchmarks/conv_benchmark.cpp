// The Adam step of a small convolutional network, and single convolutions with their gradients.

#include <cstddef>
#include <random>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;
using weft::dynamic;

template <class Tensor>
Tensor noise(auto... sizes) {
    std::mt19937 random(1);
    Tensor tensor(sizes...);
    for (float& value : tensor) value = std::uniform_real_distribution<float>()(random);
    return tensor;
}

void conv_net_step(benchmark::State& state) {
    constexpr auto x = weft::placeholder<"x", float, dynamic, 28, 28, 1>();
    constexpr auto y = weft::placeholder<"y", int, dynamic>();
    constexpr auto model =
        weft::sequential(weft::conv2d<"first", 32, 3, 3>(weft::relu), weft::max_pool2d<2, 2>(),
                         weft::conv2d<"second", 64, 3, 3>(weft::relu), weft::max_pool2d<2, 2>(),
                         weft::flatten(), weft::dense<"out", 10>());
    constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(model(x), y));
    constexpr auto train = weft::adam(1e-3_w).minimize(loss);

    constexpr std::size_t batch = 64;
    const auto images = noise<weft::Tensor<float, dynamic, 28, 28, 1>>(batch);
    weft::Tensor<int, dynamic> labels(batch);
    for (int next = 0; int& label : labels) label = next++ % 10;

    weft::Session<train> session{{.threads = 1}};
    for ([[maybe_unused]] auto iteration : state) session.run(train, x = images, y = labels);
}

BENCHMARK(conv_net_step)->Unit(benchmark::kMillisecond);

/// A 3x3 convolution of 8 images with the same padding, and both of its gradients.
template <int Side, int Inputs, int Outputs, int Groups>
void three_passes(benchmark::State& state) {
    constexpr auto x = weft::placeholder<"x", float, 8, Side, Side, Inputs>();
    constexpr auto dy = weft::placeholder<"dy", float, 8, Side, Side, Outputs>();
    constexpr auto w = weft::variable<"w", float, 3, 3, Inputs / Groups, Outputs>(weft::he_normal);
    constexpr auto y = weft::conv2d(x, w, weft::same_padding, weft::groups<Groups>);
    constexpr auto passes = weft::group(y, weft::gradient(y * dy, x), weft::gradient(y * dy, w));

    const auto images = noise<weft::Tensor<float, 8, Side, Side, Inputs>>();
    const auto upstream = noise<weft::Tensor<float, 8, Side, Side, Outputs>>();
    weft::Session<w> session{{.threads = 1}};
    for ([[maybe_unused]] auto iteration : state) session.run(passes, x = images, dy = upstream);
    constexpr double operations = 3 * 2.0 * 8 * Side * Side * 9 * Inputs * Outputs / Groups;
    state.counters["flops"] = {operations, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(three_passes<28, 64, 64, 1>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<14, 256, 256, 1>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<28, 128, 128, 128>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<32, 32, 3, 1>)->Unit(benchmark::kMillisecond);

}  // namespace
