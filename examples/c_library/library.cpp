// A trained model as a shared library with a C interface. It is built without exceptions, RTTI or
// threads, and needs no file: its weights are compiled in.

#include <cstddef>
#include <memory>
#include <span>

#include "handle.hpp"
#include "spiral.h"

extern "C" SpiralModel* spiral_open() {
    auto model = std::make_unique<SpiralModel>();
    return model->classify.load(spiral::weights).ok() ? model.release() : nullptr;
}

extern "C" void spiral_close(SpiralModel* model) {
    const std::unique_ptr<SpiralModel> owned(model);
}

extern "C" int spiral_classify(SpiralModel* model, const float* points, std::size_t count,
                               int* arms) {
    const weft::Status status = model->classify(spiral::points = std::span(points, 2 * count),
                                                weft::into(spiral::arm, std::span(arms, count)));
    return status.ok() ? 0 : -1;
}
