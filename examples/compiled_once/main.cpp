// Teaches a model exclusive or, through an interface that hides weft.

#include <array>
#include <cmath>
#include <iostream>

#include "regressor.hpp"

int main() {
    const std::array<float, 8> inputs{0, 0, 0, 1, 1, 0, 1, 1};
    const std::array<float, 4> targets{0, 1, 1, 0};
    Regressor model;
    for (int step = 0; step < 2000; ++step) model.train(inputs, targets);
    for (const float output : model.predict(inputs)) std::cout << std::lround(output) << '\n';
}
