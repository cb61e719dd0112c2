#pragma once

// The classifiers that the benchmarks train and run, with the arithmetic that they need.

#include <array>
#include <cstddef>
#include <cstdint>

#include <weft/weft.hpp>

namespace models {

using namespace weft::literals;

/// Floating-point operations for one example, counting only those of products and convolutions.
struct Operations {
    double first_layer = 0;
    double inference = 0;

    /// Each layer has two gradients, but nothing needs that of the first one's input.
    constexpr double step() const { return 3 * inference - first_layer; }
};

/// Unlike zeros, it shows whether a contender adds its biases.
inline constexpr auto initial_bias = 0.01_w;

template <auto Input, auto Logits>
struct Classifier {
    static constexpr auto x = Input;
    static constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
    static constexpr auto logits = Logits;
    static constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
    static constexpr auto weights = weft::trainable_variables(logits);
    static constexpr auto train =
        weft::adam(1e-3_w).minimize(loss, weft::variable<"step", std::int64_t>(0_w));
};

/// Dense layers named "0", "1" and so on, with ReLU between them.
template <char Digit, int Units, int... Later>
constexpr auto dense_layers(auto input) {
    constexpr weft::Name label({Digit, '\0'});
    const auto output = weft::dense<label, Units>({}, weft::glorot_uniform, initial_bias)(input);
    if constexpr (sizeof...(Later) == 0) {
        return output;
    } else {
        return dense_layers<Digit + 1, Later...>(weft::relu(output));
    }
}

template <int Inputs>
inline constexpr auto features = weft::placeholder<"x", float, weft::dynamic, Inputs>();

template <int Inputs, int... Units>
struct DenseNet : Classifier<features<Inputs>, dense_layers<'0', Units...>(features<Inputs>)> {
    static constexpr std::array sizes{Inputs, Units...};
    static constexpr std::size_t inputs = Inputs;
    static constexpr std::size_t classes = sizes.back();
    static constexpr Operations operations = [] {
        double all = 0;
        for (std::size_t i = 1; i < sizes.size(); ++i) all += 2.0 * sizes[i - 1] * sizes[i];
        return Operations{2.0 * sizes[0] * sizes[1], all};
    }();
};

}  // namespace models
