// The program of weft_step.cpp, with the step written by hand in Eigen.

#include "../eigen_step.hpp"

#include <cstddef>
#include <cstdio>
#include <vector>

namespace {

/// Weights of either sign, scattered over a range like Glorot's.
std::vector<float> kernel(std::size_t size) {
    std::vector<float> weights(size);
    for (std::size_t i = 0; i < size; ++i)
        weights[i] = static_cast<float>(i * i % 211) / 1e3f - 0.1f;
    return weights;
}

}  // namespace

int main() {
    constexpr std::size_t batch = 32;
    std::vector<float> images(batch * 784);
    std::vector<int> labels(batch);
    for (std::size_t i = 0; i < batch; ++i) {
        labels[i] = static_cast<int>(i % 10);
        images[i * 784 + i % 10] = 1;
    }

    EigenStep by_hand(kernel(784 * 128), std::vector<float>(128), kernel(128 * 10),
                      std::vector<float>(10));
    float last = 0;
    for (int turn = 0; turn < 200; ++turn) last = by_hand.step(images.data(), labels.data(), batch);
    std::printf("loss %g\n", static_cast<double>(last));
    return last < 1 ? 0 : 1;
}
