// The model, which the trainer and the library share: which arm of a spiral is a point on?
#pragma once

#include <weft/frozen.hpp>

namespace spiral {

constexpr int arms = 3;

constexpr auto points = weft::placeholder<"points", float, weft::dynamic, 2>();
constexpr auto model =
    weft::sequential(weft::dense<"first", 32>(weft::tanh), weft::dense<"second", 32>(weft::tanh),
                     weft::dense<"out", arms>());
constexpr auto logits = model(points);

}  // namespace spiral
