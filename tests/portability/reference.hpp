// The smoke test's two networks as plain loops in double, which know nothing of weft.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace smoke {

using Numbers = std::vector<double>;
using Weights = std::vector<Numbers>;

inline constexpr std::size_t examples = 5;
inline constexpr std::size_t side = 10;
inline constexpr std::size_t classes = 7;
inline constexpr std::size_t steps = 6;
inline constexpr std::size_t features = 4;
inline constexpr std::size_t units = 9;

/// `bias + in * kernel`.
inline Numbers affine(const Numbers& in, const Numbers& kernel, Numbers bias) {
    for (std::size_t i = 0; i < in.size(); ++i) {
        for (std::size_t j = 0; j < bias.size(); ++j)
            bias[j] += in[i] * kernel[i * bias.size() + j];
    }
    return bias;
}

/// A 3 x 3 convolution of a square image, and tanh.
inline Numbers convolve(const Numbers& image, std::size_t width, const Numbers& kernel,
                        const Numbers& bias) {
    const std::size_t channels = image.size() / (width * width);
    Numbers out;
    for (std::size_t row = 0; row + 2 < width; ++row) {
        for (std::size_t column = 0; column + 2 < width; ++column) {
            Numbers window;
            for (std::size_t line = row; line < row + 3; ++line) {
                const double* first = &image[(line * width + column) * channels];
                window.insert(window.end(), first, first + 3 * channels);
            }
            for (const double sum : affine(window, kernel, bias)) out.push_back(std::tanh(sum));
        }
    }
    return out;
}

inline Numbers max_pool(const Numbers& image, std::size_t width) {
    const std::size_t channels = image.size() / (width * width);
    Numbers out(image.size() / 4, -HUGE_VAL);
    for (std::size_t i = 0; i < image.size(); ++i) {
        const std::size_t row = i / channels / width;
        const std::size_t column = i / channels % width;
        double& most = out[(row / 2 * (width / 2) + column / 2) * channels + i % channels];
        most = std::max(most, image[i]);
    }
    return out;
}

inline Numbers piece(const Numbers& all, std::size_t index, std::size_t count) {
    const std::size_t size = all.size() / count;
    return {all.data() + index * size, all.data() + (index + 1) * size};
}

inline Numbers logits_of(const Numbers& image, const Weights& w) {
    const Numbers first = convolve(image, side, w[0], w[1]);
    return affine(max_pool(convolve(first, side - 2, w[2], w[3]), side - 4), w[4], w[5]);
}

/// The mean cross-entropy, when example `i` is of class `i`.
inline double image_loss(const Numbers& images, const Weights& w) {
    double total = 0;
    for (std::size_t i = 0; i < examples; ++i) {
        const Numbers logits = logits_of(piece(images, i, examples), w);
        double sum = 0;
        for (const double logit : logits) sum += std::exp(logit);
        total += std::log(sum) - logits[i];
    }
    return total / examples;
}

/// The sum of the squares of an LSTM's last outputs. Its gates are in the order i, f, c, o.
inline double sequence_loss(const Numbers& sequences, const Weights& w) {
    const auto sigmoid = [](double a) { return 1 / (1 + std::exp(-a)); };
    double total = 0;
    for (std::size_t i = 0; i < examples; ++i) {
        Numbers h(units);
        Numbers c(units);
        for (std::size_t t = 0; t < steps; ++t) {
            const Numbers in = piece(sequences, i * steps + t, examples * steps);
            const Numbers z = affine(h, w[1], affine(in, w[0], w[2]));
            for (std::size_t u = 0; u < units; ++u) {
                c[u] = sigmoid(z[units + u]) * c[u] + sigmoid(z[u]) * std::tanh(z[2 * units + u]);
                h[u] = sigmoid(z[3 * units + u]) * std::tanh(c[u]);
            }
        }
        for (const double output : h) total += output * output;
    }
    return total;
}

}  // namespace smoke
