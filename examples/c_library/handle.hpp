// What lies behind the C interface's handle.
#pragma once

#include <string_view>

#include "model.hpp"
#include "spiral.h"

namespace spiral {

extern const std::string_view weights;  // In the file that train.cpp writes.

constexpr auto arm = weft::argmax<1>(logits);

}  // namespace spiral

struct SpiralModel {
    weft::Frozen<SPIRAL_MAX_POINTS, spiral::arm> classify;
};
