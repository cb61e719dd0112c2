// A small convolutional net: its Adam step, and its frozen inference of one image. Here weft is
// checked against itself; tools/compare checks it against the frameworks.

#include <cstddef>
#include <span>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "models/batches.hpp"
#include "models/contest.hpp"
#include "models/conv_net.hpp"
#include "models/peak_memory.hpp"
#include "models/problem_file.hpp"

namespace {

using Net = models::ConvNet;
constexpr int batch_size = 64;

struct Training {
    explicit Training(int threads) : trainer(threads) {
        models::WeftTrainer<Net> alone(1);
        agrees = train_one_pass(alone, batches) == train_one_pass(trainer, batches);
    }

    models::Batches<Net> batches{batch_size};
    models::WeftTrainer<Net> trainer;
    bool agrees = false;
};

void step(benchmark::State& state, int threads) {
    models::offer_training_problem<Net>(batch_size);
    auto& training = models::prepared<Training>(threads);
    if (!training.agrees) return state.SkipWithError("one seed gave two series of losses");
    time_batches(state, training.batches, Net::operations.step(),
                 [&](std::size_t batch) { return training.trainer.step(training.batches, batch); });
}

void inference(benchmark::State& state) {
    const models::Batches<Net> images(1);
    models::WeftTrainer<Net> trainer(1);
    auto& session = trainer.session();
    auto model = weft::freeze<1>(session, Net::logits);
    const auto infer = [&](std::size_t image) {
        return std::span<const float>(model(Net::x = images.inputs(image)));
    };

    std::vector<float> outputs;
    for (std::size_t image = 0; image < images.count(); ++image) {
        const std::span<const float> logits = infer(image);
        const auto expected = session.run(Net::logits, Net::x = images.inputs(image));
        if (!models::agree(logits, expected, models::output_tolerance)) {
            return state.SkipWithError("the frozen model and its Session disagree");
        }
        outputs.insert(outputs.end(), logits.begin(), logits.end());
    }
    if (const char* path = models::wanted_problem_file()) {
        write_problem(path, images, session.run(Net::weights), outputs);
    }
    time_batches(state, images, Net::operations.inference, infer);
}

[[maybe_unused]] const bool registered = [] {
    models::add_benchmark("conv_step/weft/threads:1", step, 1);
    models::add_benchmark("conv_step/weft/threads:2", step, 2);
    models::add_benchmark("conv_inference/weft", inference);
    models::add_memory_benchmarks<Net>("conv", batch_size, 2);
    return true;
}();

}  // namespace
