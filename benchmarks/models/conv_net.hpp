#pragma once

#include <cstddef>

#include <weft/weft.hpp>

#include "nets.hpp"

namespace models {

inline constexpr auto images = weft::placeholder<"x", float, weft::dynamic, 28, 28, 1>();
inline constexpr auto conv_layers =
    weft::sequential(weft::conv2d<"0", 32, 3, 3>(weft::relu, weft::glorot_uniform, initial_bias),
                     weft::max_pool2d<2, 2>(),
                     weft::conv2d<"1", 64, 3, 3>(weft::relu, weft::glorot_uniform, initial_bias),
                     weft::max_pool2d<2, 2>(), weft::flatten());

struct ConvNet : Classifier<images, dense_layers<'2', 10>(conv_layers(images))> {
    static constexpr std::size_t inputs = 28 * 28;
    static constexpr std::size_t classes = 10;
    static constexpr double first_layer = 2.0 * 26 * 26 * 9 * 32;
    static constexpr Operations operations{
        first_layer, first_layer + 2.0 * 11 * 11 * 9 * 32 * 64 + 2.0 * 5 * 5 * 64 * 10};
};

}  // namespace models
