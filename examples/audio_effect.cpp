// An LSTM learns an audio effect from recordings of it, and then stands in for it in an audio
// callback, whose blocks vary in size.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <exception>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;

using Audio = std::vector<float>;

constexpr auto model =
    weft::sequential(weft::lstm<"lstm", 16>(weft::return_sequences), weft::dense<"out", 1>());

constexpr int clips = 12;
constexpr int clip_length = 96;
constexpr int steps = 1200;
constexpr auto dry = weft::placeholder<"dry", float, clips, clip_length, 1>();
constexpr auto wet = weft::placeholder<"wet", float, clips, clip_length, 1>();
constexpr auto step = weft::variable<"step", int>(0_w);
constexpr auto loss = weft::mean_squared_error(model(dry, weft::training), wet);
constexpr auto train =
    weft::adam(weft::cosine_decay(0.02_w, step, weft::scalar<steps>)).minimize(loss, step);

constexpr std::size_t largest_block = 256;
constexpr auto block = weft::placeholder<"block", float, 1, weft::dim<"time">, 1>();
constexpr auto processed = model(block, weft::streaming);

/// Plucked notes of random pitch and loudness.
Audio play(std::size_t length, std::mt19937& random) {
    std::uniform_real_distribution<float> unit;
    Audio audio(length);
    float pitch = 0;
    float level = 0;
    float phase = 0;
    for (std::size_t i = 0; i < length; ++i) {
        if (i % 80 == 0) {
            pitch = 0.05f + 0.4f * unit(random);
            level = unit(random);
        }
        phase = std::fmod(phase + pitch, 2 * std::numbers::pi_v<float>);
        level *= 0.99f;
        audio[i] = level * (std::sin(phase) + 0.3f * std::sin(3 * phase));
    }
    return audio;
}

/// The effect: an overdrive into a tone filter. Each clip starts from silence.
Audio overdrive(Audio audio, std::size_t samples_per_clip) {
    float tone = 0;
    for (std::size_t i = 0; i < audio.size(); ++i) {
        if (i % samples_per_clip == 0) tone = 0;
        tone += 0.25f * (std::tanh(4 * audio[i]) - tone);
        audio[i] = tone;
    }
    return audio;
}

/// The energy of the difference, as a percentage of the target's.
double error_to_signal(const Audio& actual, const Audio& target) {
    double error = 0;
    double signal = 0;
    for (std::size_t i = 0; i < target.size(); ++i) {
        error += std::pow(actual[i] - target[i], 2);
        signal += std::pow(target[i], 2);
    }
    return 100 * error / signal;
}

void learn_and_stream() {
    std::mt19937 random(1);
    weft::Session<train> session{{.threads = 1}};
    for (int i = 0; i < steps; ++i) {
        const Audio recording = play(clips * clip_length, random);
        session.run(train, dry = recording, wet = overdrive(recording, clip_length));
    }

    auto effect = weft::freeze<largest_block>(session, processed);
    Audio audio = play(48'000, random);
    const Audio target = overdrive(audio, audio.size());
    std::cout << std::fixed << std::setprecision(2)
              << "error without the model: " << error_to_signal(audio, target) << "%\n";

    // The callback works in place, takes no lock and allocates nothing.
    int blocks = 0;
    for (std::span rest(audio); !rest.empty(); ++blocks) {
        const std::span samples =
            rest.first(std::min<std::size_t>(rest.size(), 1 + random() % largest_block));
        const auto status = effect(block = samples, weft::into(processed, samples));
        if (!status.ok()) throw std::runtime_error(status.message());
        rest = rest.subspan(samples.size());
    }
    std::cout << "error when streamed in " << blocks
              << " blocks: " << error_to_signal(audio, target) << "%\n";
}

}  // namespace

int main() try { learn_and_stream(); } catch (const std::exception& error) {
    std::cerr << "audio_effect: " << error.what() << '\n';
    return 1;
}
