// Single convolutions with their gradients, and the inference of a frozen ResNet-18.

#include <random>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

namespace {

using weft::padding, weft::relu, weft::stride;

template <class Tensor>
Tensor noise(auto... sizes) {
    std::mt19937 random(1);
    Tensor tensor(sizes...);
    for (float& value : tensor) value = std::uniform_real_distribution<float>()(random);
    return tensor;
}

/// A convolution of 8 images with the same padding, and both of its gradients. The operations are
/// counted as the direct algorithm does them.
template <int Side, int Window, int Inputs, int Outputs, int Groups = 1>
void three_passes(benchmark::State& state) {
    constexpr auto x = weft::placeholder<"x", float, 8, Side, Side, Inputs>();
    constexpr auto dy = weft::placeholder<"dy", float, 8, Side, Side, Outputs>();
    constexpr auto w =
        weft::variable<"w", float, Window, Window, Inputs / Groups, Outputs>(weft::he_normal);
    constexpr auto y = weft::conv2d(x, w, weft::same_padding, weft::groups<Groups>);
    constexpr auto passes = weft::group(y, weft::gradient(y * dy, x), weft::gradient(y * dy, w));

    const auto images = noise<weft::Tensor<float, 8, Side, Side, Inputs>>();
    const auto upstream = noise<weft::Tensor<float, 8, Side, Side, Outputs>>();
    weft::Session<w> session{{.threads = 1}};
    for ([[maybe_unused]] auto iteration : state) session.run(passes, x = images, dy = upstream);
    constexpr double operations =
        3 * 2.0 * 8 * Side * Side * Window * Window * Inputs * Outputs / Groups;
    state.counters["flops"] = {operations, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(three_passes<28, 3, 64, 64>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<14, 3, 256, 256>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<28, 5, 20, 50>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<28, 1, 64, 128>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<32, 3, 32, 3>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<28, 3, 128, 128, 128>)->Unit(benchmark::kMillisecond);
BENCHMARK(three_passes<28, 3, 32, 64, 32>)->Unit(benchmark::kMillisecond);

template <weft::Name Label, int Filters, int Stride>
constexpr auto residual_block(auto input) {
    constexpr auto branch = weft::sequential(
        weft::conv2d<Label + "/first", Filters, 3, 3>(relu, stride<Stride>, padding<1>),
        weft::conv2d<Label + "/second", Filters, 3, 3>(padding<1>));
    if constexpr (Stride == 1) {
        return relu(branch(input) + input);
    } else {
        return relu(branch(input) + weft::conv2d<Label + "/skip", Filters, 1, 1>(stride<2>)(input));
    }
}

template <weft::Name Label, int Filters, int Stride>
constexpr auto stage(auto input) {
    return residual_block<Label + "/b", Filters, 1>(
        residual_block<Label + "/a", Filters, Stride>(input));
}

/// Its normalisations are left out, since freezing folds them into the biases.
void resnet18(benchmark::State& state) {
    constexpr auto x = weft::placeholder<"x", float, 1, 224, 224, 3>();
    constexpr auto stem =
        weft::sequential(weft::conv2d<"stem", 64, 7, 7>(relu, stride<2>, padding<3>),
                         weft::max_pool2d<3, 3>(stride<2>, padding<1>));
    constexpr auto features =
        stage<"4", 512, 2>(stage<"3", 256, 2>(stage<"2", 128, 2>(stage<"1", 64, 1>(stem(x)))));
    constexpr auto logits = weft::dense<"out", 1000>()(weft::global_average_pool2d(features));

    weft::Session<logits> session{{.threads = 1}};
    auto frozen = weft::freeze(session, logits);
    const auto image = noise<weft::Tensor<float, 1, 224, 224, 3>>();
    for ([[maybe_unused]] auto iteration : state)
        benchmark::DoNotOptimize(frozen(x = image).data());
}

BENCHMARK(resnet18)->Unit(benchmark::kMillisecond);

}  // namespace
