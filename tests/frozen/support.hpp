#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include <weft/frozen.hpp>
#include <weft/frozen/freeze.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace frozen_tests {

using namespace weft::literals;
using weft::detail::is_nan;
using Code = weft::Status::Code;

inline std::vector<float> noise(std::size_t count, unsigned seed) {
    std::mt19937 engine(seed);
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<float> values(count);
    for (float& value : values) value = uniform(engine);
    return values;
}

bool is_close(const auto& a, const auto& b, float tolerance = 1e-5F) {
    return std::ranges::equal(a, b, [=](float p, float q) { return std::abs(p - q) <= tolerance; });
}

// A small network.
constexpr auto features = weft::placeholder<"features", float, weft::dynamic, 3>();
constexpr auto logits = weft::dense<"out", 2>()(weft::dense<"hidden", 35>(weft::tanh)(features));
using Network = weft::Session<logits>;

// A stream: the running total of some entries of a table.
constexpr auto index = weft::placeholder<"index", int>();
constexpr auto entries = weft::variable<"entries", float, 4>(1_w);
constexpr auto total = weft::variable<"total", float>(100_w, weft::untrainable, weft::unsaved);
constexpr auto running = total.assign_add(weft::gather(entries, index));
constexpr auto unused = weft::variable<"unused", int>(0_w);
using Table = weft::Session<entries, unused>;
using Counter = weft::Frozen<1, running>;

}  // namespace frozen_tests
