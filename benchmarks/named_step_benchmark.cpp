// The Adam step of 784-128-10 with its three sizes given at run time, beside the static form.

#include <cstddef>
#include <tuple>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "models/batches.hpp"
#include "models/contest.hpp"
#include "models/nets.hpp"

namespace {

using Static = models::DenseNet<784, 128, 10>;

constexpr auto features = weft::placeholder<"x", float, weft::dynamic, weft::dim<"inputs">>();
constexpr auto layers = weft::sequential(
    weft::dense<"0", weft::dim<"width">>(weft::relu, weft::glorot_uniform, models::initial_bias),
    weft::dense<"1", weft::dim<"classes">>({}, weft::glorot_uniform, models::initial_bias));
using Named = models::Classifier<features, layers(features)>;

void with_static_sizes(benchmark::State& state, int batch_size) {
    const models::Batches<Static> batches(batch_size);
    models::WeftTrainer<Static> trainer(1);
    time_batches(state, batches, Static::operations.step(),
                 [&](std::size_t batch) { return trainer.step(batches, batch); });
}

void with_named_sizes(benchmark::State& state, int batch_size) {
    const models::Batches<Static> batches(batch_size);
    weft::Session<Named::train> session{
        {.threads = 1, .seed = 7, .sizes = {{"inputs", 784}, {"width", 128}, {"classes", 10}}}};
    const auto step = [&](std::size_t batch) {
        return std::get<1>(session.run(Named::train, Named::loss, Named::x = batches.inputs(batch),
                                       Named::y = batches.labels(batch)));
    };
    models::WeftTrainer<Static> peer(1);
    for (std::size_t batch = 0; batch < batches.count(); ++batch) {
        const float losses[] = {step(batch), peer.step(batches, batch)};
        if (!models::agree({losses, 1}, {losses + 1, 1}, models::loss_tolerance))
            return state.SkipWithError("the static form gives other losses");
    }
    time_batches(state, batches, Static::operations.step(), step);
}

[[maybe_unused]] const bool registered = [] {
    models::add_benchmark("named_step/weft/batch:1", with_named_sizes, 1);
    models::add_benchmark("named_step/static/batch:1", with_static_sizes, 1);
    models::add_benchmark("named_step/weft/batch:32", with_named_sizes, 32);
    models::add_benchmark("named_step/static/batch:32", with_static_sizes, 32);
    return true;
}();

}  // namespace
