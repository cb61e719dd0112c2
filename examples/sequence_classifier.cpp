// A GRU learns to tell whether a noisy tone rises, holds or falls. The recordings differ in length,
// so a queue pads each batch to its longest, and the layer skips the padding.

#include <cmath>
#include <exception>
#include <iomanip>
#include <iostream>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;

using Recording = weft::Tensor<float, weft::dim<"samples">, 1>;

constexpr auto recording = weft::placeholder<"recording", float, weft::dim<"samples">, 1>();
constexpr auto label = weft::placeholder<"label", int>();

constexpr auto examples = weft::padding_fifo_queue<"examples", 256, Recording, int, int>();
constexpr auto runner =
    weft::queue_runner<1>(examples, examples.enqueue(recording, weft::extent<0>(recording), label));

constexpr auto batch = examples.dequeue_many<"batch", 24>();
constexpr auto padded = weft::get<0>(batch);
constexpr auto lengths = weft::get<1>(batch);
constexpr auto labels = weft::get<2>(batch);

constexpr auto summary = weft::gru<"gru", 32>()(padded, lengths, weft::training);
constexpr auto logits = weft::dense<"out", 3>()(summary);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, labels));
constexpr auto accuracy = weft::mean(weft::cast<float>(weft::argmax<1>(logits) == labels));
constexpr auto train = weft::adam(0.01_w).minimize(loss);

/// Tones of 20 to 60 samples, whose pitch falls (0), holds (1) or rises (2).
std::vector<std::tuple<Recording, int>> record(int count) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> unit;
    std::vector<std::tuple<Recording, int>> all;
    for (int i = 0; i < count; ++i) {
        const int kind = static_cast<int>(random() % 3);
        Recording tone(20 + random() % 41);
        const float slide = 0.6f * static_cast<float>(kind - 1) / static_cast<float>(tone.size());
        float pitch = 0.8f + 0.6f * unit(random);
        float phase = 6 * unit(random);
        for (float& sample : tone) {
            sample = std::sin(phase) + 0.2f * (unit(random) - 0.5f);
            phase += pitch;
            pitch += slide;
        }
        all.emplace_back(std::move(tone), kind);
    }
    return all;
}

void classify() {
    constexpr int steps_per_report = 200;
    const auto tones = weft::data::from_range(record(4 * steps_per_report * 24));

    weft::Session<train, runner> session{{.threads = 1}};
    weft::Coordinator coord;
    session.start_queue_runners(coord, runner.from(tones, recording, label));

    // Each tone is seen once, and is scored before it is learned from.
    coord.stop_on_exception([&] {
        for (int done = steps_per_report;; done += steps_per_report) {
            float total = 0;
            for (int i = 0; i < steps_per_report; ++i)
                total += std::get<1>(session.run(train, accuracy));
            std::cout << "step " << done << ": accuracy on new tones " << std::fixed
                      << std::setprecision(1) << 100 * total / steps_per_report << "%\n";
        }
    });
    coord.join();  // The end of the tones was a clean stop.
}

}  // namespace

int main() try { classify(); } catch (const std::exception& error) {
    std::cerr << "sequence_classifier: " << error.what() << '\n';
    return 1;
}
