#pragma once

#include <algorithm>
#include <cstdlib>

/// The environment variable WEFT_SOAK, or 1. Stress tests multiply their rounds and seeds by it.
inline int soak_factor() {
    static const int factor = [] {
        const char* text = std::getenv("WEFT_SOAK");
        const long value = text == nullptr ? 1 : std::strtol(text, nullptr, 10);
        return static_cast<int>(std::clamp(value, 1L, 100'000L));
    }();
    return factor;
}
