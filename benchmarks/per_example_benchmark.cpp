// The gradients of 784-128-10 for each example of a batch, in double. JAX is the peer.

#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include <benchmark/benchmark.h>

#include "models/nets.hpp"
#include "models/problem_file.hpp"

namespace {

using Net = models::DenseNet<784, 128, 10>;
constexpr int batch = 32;

constexpr auto x = weft::placeholder<"x", double, weft::dynamic, 784>();
constexpr auto logits_of = [](auto input) { return models::dense_layers<'0', 128, 10>(input); };
constexpr auto weights = weft::trainable_variables(logits_of(x));
constexpr auto gradients = weft::vmap(
    [](auto example, auto label) {
        return weft::gradients(weft::sparse_softmax_cross_entropy(logits_of(example), label),
                               weights);
    },
    x, Net::y);

void with_weft(benchmark::State& state) {
    weft::Session<weights> session;
    auto model = weft::freeze<batch>(session, gradients);
    const models::Batches<Net> batches(batch);
    const std::vector<double> inputs(batches.all_inputs().begin(), batches.all_inputs().end());
    const auto run = [&](std::size_t i) -> auto& {
        constexpr std::size_t size = batch * Net::inputs;
        return model(x = std::span(inputs).subspan(i * size, size), Net::y = batches.labels(i));
    };

    if (const char* const path = models::wanted_problem_file()) {
        // The first row of each example's gradient for the first kernel.
        std::vector<float> rows;
        for (std::size_t i = 0; i < batches.count(); ++i) {
            const auto& kernels = std::get<0>(run(i));
            for (int example = 0; example < batch; ++example) {
                for (int unit = 0; unit < 128; ++unit)
                    rows.push_back(static_cast<float>(kernels(example, 0, unit)));
            }
        }
        models::write_problem(path, batches, session.run(weights), rows);
    }
    std::size_t next = 0;
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(&run(next));
        next = batches.after(next);
    }
}

BENCHMARK(with_weft)->Name("per_example/weft")->UseRealTime();

}  // namespace
