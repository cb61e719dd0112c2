// A physics-informed fit. A mass on a spring obeys u'' + damping u' + stiffness u = 0. From ten
// measurements of u, this finds both constants, and a network for u that obeys the law between
// them.

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto position =
    weft::sequential(weft::dense<"first", 24>(weft::tanh), weft::dense<"second", 24>(weft::tanh),
                     weft::dense<"out", 1>());
constexpr auto damping = weft::variable<"damping", float>(0_w);
constexpr auto stiffness = weft::variable<"stiffness", float>(1_w);

// Each u depends on its own t alone, so the gradient of their sum holds every derivative.
constexpr auto t = weft::placeholder<"t", float, weft::dynamic, 1>();
constexpr auto u = position(t);
constexpr auto velocity = weft::gradient(u, t);
constexpr auto acceleration = weft::gradient(velocity, t);
constexpr auto imbalance = acceleration + damping * velocity + stiffness * u;

constexpr auto when = weft::placeholder<"when", float, weft::dim<"measurements">, 1>();
constexpr auto measured = weft::placeholder<"measured", float, weft::dim<"measurements">, 1>();
constexpr auto loss = weft::mean_squared_error(position(when), measured) +
                      0.02_w * weft::mean(weft::square(imbalance));

constexpr int steps = 5000;
constexpr auto step = weft::variable<"step", int>(0_w);
constexpr auto rate = weft::cosine_decay(0.01_w, step, weft::scalar<steps>);
constexpr auto train = weft::adam(rate).minimize(loss, step);

/// The motion for a damping of 0.5 and a stiffness of 4.
float true_position(float time) {
    return std::exp(-0.25F * time) * std::cos(std::sqrt(4 - 0.25F * 0.25F) * time);
}

std::vector<float> evenly_spaced(std::size_t count) {
    std::vector<float> times(count);
    for (std::size_t i = 0; i < count; ++i) {
        times[i] = -2.5F + 5 * static_cast<float>(i) / static_cast<float>(count - 1);
    }
    return times;
}

int main() {
    const std::vector<float> grid = evenly_spaced(64);
    const std::vector<float> times = evenly_spaced(10);
    std::vector<float> positions = times;
    for (float& value : positions) value = true_position(value);

    weft::Session<train> session;
    for (int i = 0; i < steps; ++i)
        session.run(train, t = grid, when = times, measured = positions);

    std::cout << std::fixed << std::setprecision(2) << "damping " << session[damping].read()
              << "\nstiffness " << session[stiffness].read() << '\n';
}
