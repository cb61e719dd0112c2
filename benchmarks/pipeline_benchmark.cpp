// How fast the main job's input pipeline delivers batches to a loop that only looks at them, which
// tools/compare sets beside tf.data, and to one with work of its own.

#include <cstdint>
#include <numeric>
#include <utility>

#include <benchmark/benchmark.h>

#include <weft/data/dataset.hpp>

namespace {

constexpr int examples = 60'000;

auto shuffled_batches() {
    weft::Tensor<float, weft::dynamic, 784> images(examples);
    weft::Tensor<int, weft::dynamic> labels(examples);
    std::iota(labels.begin(), labels.end(), 0);
    for (const int row : labels) images(row, 783) = static_cast<float>(row);
    return weft::data::from_tensor_slices(std::move(images), std::move(labels))
        .shuffle(10'000)
        .batch(32);
}

/// Summing the pixels one by one takes about as long as making the batch.
enum class Loop { looks, sums };

/// An iteration is a whole epoch, with the start of its thread and the filling of its buffer. An
/// item is a batch.
void run_epochs(benchmark::State& state, const auto& batches, Loop loop) {
    std::int64_t delivered = 0;
    for ([[maybe_unused]] auto iteration : state) {
        std::int64_t label_sum = 0;
        for (const auto& [xs, ys] : batches) {
            if (xs(0, 783) != static_cast<float>(ys[0])) {
                return state.SkipWithError("an image lost its label");
            }
            label_sum = std::accumulate(ys.begin(), ys.end(), label_sum);
            if (loop == Loop::sums)
                benchmark::DoNotOptimize(std::accumulate(xs.begin(), xs.end(), 0.0f));
            ++delivered;
        }
        if (label_sum != std::int64_t{examples} * (examples - 1) / 2) {
            return state.SkipWithError("an epoch lost or repeated an example");
        }
    }
    state.SetItemsProcessed(delivered);
}

template <Loop TheLoop>
void with_prefetch(benchmark::State& state) {
    run_epochs(state, shuffled_batches().prefetch(weft::autotune), TheLoop);
}

template <Loop TheLoop>
void on_one_thread(benchmark::State& state) {
    run_epochs(state, shuffled_batches(), TheLoop);
}

void by_epochs(benchmark::internal::Benchmark* row) {
    row->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(with_prefetch<Loop::looks>)->Name("pipeline/weft")->Apply(by_epochs);
BENCHMARK(on_one_thread<Loop::looks>)->Name("pipeline/weft_without_prefetch")->Apply(by_epochs);
BENCHMARK(with_prefetch<Loop::sums>)->Name("summing_loop/weft")->Apply(by_epochs);
BENCHMARK(on_one_thread<Loop::sums>)->Name("summing_loop/weft_without_prefetch")->Apply(by_epochs);

}  // namespace
