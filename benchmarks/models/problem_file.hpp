#pragma once

// Hands a net's weights and batches to the frameworks of tools/compare, with weft's results.

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "batches.hpp"

namespace models {

/// The .npz file that tools/compare asks for, or null.
inline const char* wanted_problem_file() { return std::getenv("WEFT_PROBLEM_FILE"); }

/// `weights` is a tuple of tensors, and `results` what a first pass over the batches gives.
template <class Net>
void write_problem(const char* path, const Batches<Net>& batches, const auto& weights,
                   std::span<const float> results) {
    weft::Tensor<float, weft::dynamic> expected(results.size());
    std::copy(results.begin(), results.end(), expected.begin());

    std::vector<weft::io::NpzEntry> entries{
        {"inputs", batches.all_inputs()}, {"labels", batches.all_labels()}, {"expected", expected}};
    int index = 0;
    const auto add = [&](const auto&... each) {
        (entries.emplace_back("weight" + std::to_string(index++), each), ...);
    };
    std::apply(add, weights);
    weft::io::write_npz(path, entries);
}

}  // namespace models
