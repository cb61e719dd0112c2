// A trained model as a shared library with a C interface. It is built without exceptions, RTTI or
// threads, and needs no file: its weights are compiled in.

#include <cstddef>
#include <memory>
#include <span>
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
