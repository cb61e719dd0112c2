#pragma once

#include <cstddef>
#include <random>
#include <vector>

namespace recurrent_support {

inline std::vector<float> noise(std::size_t count) {
    std::mt19937 random(20);
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>(-2, 2)(random);
    return values;
}

}  // namespace recurrent_support
