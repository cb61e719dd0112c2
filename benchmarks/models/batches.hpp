#pragma once

#include <cstddef>
#include <random>
#include <span>

#include <weft/core/tensor.hpp>

namespace models {

/// A few seeded batches of noise and labels, which every contender takes in turn. The noise is
/// centred: otherwise most ReLUs would soon die, and their zeros would flatter weft.
template <class Net>
class Batches {
public:
    static constexpr std::size_t usual_count = 8;

    explicit Batches(int size, std::size_t count = usual_count)
        : inputs_(count, size, Net::inputs), labels_(count, size) {
        std::mt19937 random(1);
        for (float& value : inputs_) value = static_cast<float>(random() >> 8U) * 0x1p-23f - 1;
        for (int& label : labels_) label = static_cast<int>(random() % Net::classes);
    }

    std::size_t count() const { return labels_.extent(0); }
    int size() const { return static_cast<int>(labels_.extent(1)); }

    /// The batch after `batch`, going round. A remainder would show in the shortest calls.
    std::size_t after(std::size_t batch) const { return batch + 1 == count() ? 0 : batch + 1; }

    std::span<const float> inputs(std::size_t batch) const {
        return {&inputs_(batch, 0, 0), labels_.extent(1) * Net::inputs};
    }
    std::span<const int> labels(std::size_t batch) const {
        return {&labels_(batch, 0), labels_.extent(1)};
    }

    auto& all_inputs() { return inputs_; }
    const auto& all_inputs() const { return inputs_; }
    const auto& all_labels() const { return labels_; }

private:
    weft::Tensor<float, weft::dynamic, weft::dynamic, weft::dynamic> inputs_;
    weft::Tensor<int, weft::dynamic, weft::dynamic> labels_;
};

}  // namespace models
