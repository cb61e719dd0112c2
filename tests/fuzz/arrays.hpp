#pragma once

#include <algorithm>
#include <filesystem>

#include <weft/core/tensor.hpp>

#include "support.hpp"

namespace fuzz {

/// Has `read` fill tensors of two types and shapes from one array, and compares them.
void read_two_ways(const std::filesystem::path& path, const auto& read) {
    using weft::dynamic;
    weft::Tensor<double, dynamic, dynamic> wide;
    weft::Tensor<int, dynamic, dynamic, dynamic> narrow;
    const bool has_wide = accepts(path, [&] { read(wide); });
    const bool has_narrow = accepts(path, [&] { read(narrow); });
    if (!has_narrow || narrow.empty()) return;
    require(has_wide, "what fits int fits double, and three axes flatten to two");
    require(std::equal(wide.begin(), wide.end(), narrow.begin(), narrow.end()),
            "the elements do not depend on the type or the shape");
}

}  // namespace fuzz
