// Trains the model while the library is being built, and writes its weights as source code.

#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include <weft/frozen/save_as_source.hpp>
#include <weft/nn/optimizers.hpp>

#include "model.hpp"

using namespace weft::literals;

constexpr auto labels = weft::placeholder<"labels", int, weft::dynamic>();
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(spiral::logits, labels));
constexpr auto train = weft::adam(1e-2_w).minimize(loss);

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: spiral_train OUTPUT.cpp\n";
        return 2;
    }
    std::vector<float> coordinates;
    std::vector<int> arms;
    for (int i = 0; i < 300; ++i) {
        const int arm = i % spiral::arms;
        const double radius = 0.1 + 0.003 * i;
        const double angle = 5 * radius + 2 * std::numbers::pi * arm / spiral::arms;
        coordinates.push_back(static_cast<float>(radius * std::cos(angle)));
        coordinates.push_back(static_cast<float>(radius * std::sin(angle)));
        arms.push_back(arm);
    }

    weft::Session<train> session{{.threads = 1}};
    for (int step = 0; step < 500; ++step)
        session.run(train, spiral::points = coordinates, labels = arms);

    // Naming the fetch leaves the optimizer's variables out.
    weft::save_as_source(session, argv[1], "spiral::weights", spiral::logits);
}
