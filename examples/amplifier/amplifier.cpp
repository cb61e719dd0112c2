// A WaveNet learns a synthetic amplifier, and then plays a sound file through what it has learnt.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <exception>
#include <iomanip>
#include <iostream>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <sndfile.hh>

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;

using Audio = std::vector<float>;

constexpr int width = 8;
constexpr int layers = 6;

/// The sum of the skip connections of this gated layer and the later ones. Each doubles the
/// dilation.
template <int Layer>
constexpr auto skips(auto input, auto mode) {
    constexpr auto name = weft::Name("layer") + weft::Name({'0' + Layer, '\0'});
    const auto both = weft::conv1d<name + "/dilated", 2 * width, 3>(
        weft::causal_padding, weft::dilation<1 << Layer>)(input, mode);
    const auto gated =
        weft::tanh(weft::slice<2, 0, width>(both)) * weft::sigmoid(weft::slice<2, width>(both));
    if constexpr (Layer + 1 == layers) {
        return gated;
    } else {
        const auto mixed = weft::conv1d<name + "/mix", width, 1>()(gated);
        return gated + skips<Layer + 1>(input + mixed, mode);
    }
}

constexpr auto wavenet(auto sound, auto mode) {
    return weft::conv1d<"out", 1, 1>()(skips<0>(weft::conv1d<"in", width, 1>()(sound), mode));
}

constexpr int clips = 8;
constexpr int clip_length = 256;
constexpr int steps = 1500;
constexpr auto dry = weft::placeholder<"dry", float, clips, clip_length, 1>();
constexpr auto wet = weft::placeholder<"wet", float, clips, clip_length, 1>();
constexpr auto step = weft::variable<"step", int>(0_w);
constexpr auto loss = weft::mean_squared_error(wavenet(dry, weft::training), wet);
constexpr auto train =
    weft::adam(weft::cosine_decay(0.01_w, step, weft::scalar<steps>)).minimize(loss, step);

constexpr std::size_t block_length = 64;
constexpr auto block = weft::placeholder<"block", float, 1, weft::dim<"time">, 1>();
constexpr auto amplified = wavenet(block, weft::streaming);
using Amplifier = weft::Frozen<block_length, amplified>;

/// Records a chord of random loudness through an overdrive and a tone filter.
void record(std::span<float> input, std::span<float> output, std::mt19937& random) {
    std::uniform_real_distribution<float> unit;
    std::ranges::fill(input, 0.F);
    for (int note = 0; note < 3; ++note) {
        const float level = 0.5F * unit(random);
        const float pitch = 0.005F * std::pow(200.F, unit(random));
        float phase = 7 * unit(random);
        for (float& sample : input) sample += level * std::sin(phase += pitch);
    }
    float tone = 0;
    std::ranges::transform(input, output.begin(), [&](float sample) {
        return tone += 0.2F * (0.7F * std::tanh(5 * sample) - tone);
    });
}

Amplifier learn() {
    std::mt19937 random(1);
    weft::Session<train> session{{.threads = 1}};
    Audio inputs(std::size_t{clips} * clip_length);
    Audio outputs(inputs.size());
    for (int i = 0; i < steps; ++i) {
        for (std::size_t at = 0; at < inputs.size(); at += clip_length) {
            record(std::span(inputs).subspan(at, clip_length),
                   std::span(outputs).subspan(at, clip_length), random);
        }
        session.run(train, dry = inputs, wet = outputs);
    }
    return weft::freeze<block_length>(session, amplified);
}

/// Works in place, as an audio callback would.
void play(Amplifier& amplifier, std::span<float> audio) {
    for (std::size_t at = 0; at < audio.size(); at += block_length) {
        const std::span samples = audio.subspan(at, std::min(block_length, audio.size() - at));
        const weft::Status status = amplifier(block = samples, weft::into(amplified, samples));
        if (!status.ok()) throw std::runtime_error(status.message());
    }
}

void check(const SndfileHandle& file, const std::string& path) {
    if (file.error() != 0) throw std::runtime_error(path + ": " + file.strError());
}

void amplify(const std::string& from, const std::string& to) {
    SndfileHandle input(from);
    check(input, from);
    const auto channels = static_cast<std::size_t>(input.channels());
    const auto frames = static_cast<std::size_t>(input.frames());
    Audio audio(frames * channels);
    if (input.readf(audio.data(), input.frames()) != input.frames())
        throw std::runtime_error(from + " ends early");

    Amplifier amplifier = learn();
    Audio track(frames);
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t channel = 0; channel < channels; ++channel) {
        for (std::size_t i = 0; i < frames; ++i) track[i] = audio[i * channels + channel];
        amplifier.reset();
        play(amplifier, track);
        for (std::size_t i = 0; i < frames; ++i) audio[i * channels + channel] = track[i];
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    SndfileHandle output(to, SFM_WRITE, input.format(), input.channels(), input.samplerate());
    check(output, to);
    output.command(SFC_SET_CLIPPING, nullptr, SF_TRUE);
    output.writef(audio.data(), input.frames());
    check(output, to);

    const double seconds = static_cast<double>(frames) / input.samplerate();
    std::cout << std::fixed << std::setprecision(1) << seconds << " s of sound, at "
              << seconds / taken.count() << " times real time\n";
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: amplifier INPUT.wav OUTPUT.wav\n";
        return 2;
    }
    amplify(argv[1], argv[2]);
} catch (const std::exception& error) {
    std::cerr << "amplifier: " << error.what() << '\n';
    return 1;
}
