// The main job's input pipeline alone: how fast it delivers batches to a loop that only looks at
// them. tools/compare runs this beside tf.data.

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

/// An iteration is a whole epoch, with the start of its thread and the filling of its buffer. An
/// item is a batch.
void run_epochs(benchmark::State& state, const auto& batches) {
    std::int64_t delivered = 0;
    for ([[maybe_unused]] auto iteration : state) {
        std::int64_t label_sum = 0;
        for (const auto& [xs, ys] : batches) {
            if (xs(0, 783) != static_cast<float>(ys[0])) {
                return state.SkipWithError("an image lost its label");
            }
            label_sum = std::accumulate(ys.begin(), ys.end(), label_sum);
            ++delivered;
        }
        if (label_sum != std::int64_t{examples} * (examples - 1) / 2) {
            return state.SkipWithError("an epoch lost or repeated an example");
        }
    }
    state.SetItemsProcessed(delivered);
}

void pipeline_with_prefetch(benchmark::State& state) {
    run_epochs(state, shuffled_batches().prefetch(weft::autotune));
}

void pipeline_on_one_thread(benchmark::State& state) { run_epochs(state, shuffled_batches()); }

BENCHMARK(pipeline_with_prefetch)
    ->Name("pipeline/weft")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(pipeline_on_one_thread)
    ->Name("pipeline/weft_without_prefetch")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
