// Dense nets whose sizes fit no vector width, from a batch of 1 to 1024: the Adam step and a
// Session's inference, beside hand-written Eigen.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <weft/weft.hpp>

#include "models/batches.hpp"
#include "models/contest.hpp"
#include "models/eigen_net.hpp"
#include "models/nets.hpp"

namespace {

template <class Net, class ByHand>
class InferenceContest {
public:
    explicit InferenceContest(int batch)
        : batches_(batch), logits_(static_cast<std::size_t>(batch) * Net::classes) {}

    static void time_weft(benchmark::State& state, int batch) {
        models::prepared<InferenceContest>(batch).template time<&InferenceContest::in_weft>(state);
    }
    static void time_eigen(benchmark::State& state, int batch) {
        models::prepared<InferenceContest>(batch).template time<&InferenceContest::in_eigen>(state);
    }

private:
    template <auto Infer>
    void time(benchmark::State& state) {
        if (!models::agree(in_weft(0), in_eigen(0), models::output_tolerance)) {
            return state.SkipWithError("weft and Eigen disagree on the logits");
        }
        time_batches(state, batches_, Net::operations.inference,
                     [&](std::size_t batch) { return (this->*Infer)(batch).data(); });
    }

    std::span<const float> in_weft(std::size_t batch) {
        weft_.session().run(weft::into(Net::logits, logits_), Net::x = batches_.inputs(batch));
        return logits_;
    }
    std::span<const float> in_eigen(std::size_t batch) {
        return eigen_.net().infer(batches_.inputs(batch).data(), batches_.size());
    }

    models::Batches<Net> batches_;
    std::vector<float> logits_;
    models::WeftTrainer<Net> weft_{1};
    models::EigenTrainer<Net, ByHand> eigen_{weft_};
};

template <int Inputs, int... Units>
void add_net() {
    using Net = models::DenseNet<Inputs, Units...>;
    using ByHand = models::EigenNet<Inputs, Units...>;
    using Inference = InferenceContest<Net, ByHand>;

    std::string net = std::to_string(Inputs);
    for (const int units : {Units...}) net.append("-").append(std::to_string(units));
    const auto name = [&](const std::string& contender, const std::string& work, int batch) {
        return "sweep/" + contender + "/work:" + work + "/net:" + net +
               "/batch:" + std::to_string(batch);
    };
    for (const int batch : {1, 3, 10, 50, 250, 1024}) {
        models::add_benchmark(name("weft", "step", batch), models::weft_step<Net, ByHand>, batch,
                              1);
        models::add_benchmark(name("eigen", "step", batch), models::eigen_step<Net, ByHand>, batch);
        models::add_benchmark(name("weft", "inference", batch), Inference::time_weft, batch);
        models::add_benchmark(name("eigen", "inference", batch), Inference::time_eigen, batch);
    }
}

[[maybe_unused]] const bool registered = [] {
    add_net<13, 27, 5>();
    add_net<50, 75, 33, 3>();
    add_net<301, 157, 11>();
    add_net<999, 517, 261, 19>();
    return true;
}();

}  // namespace
