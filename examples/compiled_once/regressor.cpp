// The only file that sees the graph, and so the only one that is slow to compile.

#include "regressor.hpp"

#include <weft/weft.hpp>

namespace {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, Regressor::features>();
constexpr auto y = weft::placeholder<"y", float, weft::dynamic, 1>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 16>(weft::tanh), weft::dense<"out", 1>());
constexpr auto prediction = model(x);
constexpr auto loss = weft::mean_squared_error(prediction, y);
constexpr auto step = weft::sgd(0.1_w).minimize(loss);

}  // namespace

struct Regressor::State {
    weft::Session<step> session;
};

Regressor::Regressor() : state_(std::make_unique<State>()) {}
Regressor::Regressor(Regressor&& other) noexcept = default;
Regressor& Regressor::operator=(Regressor&& other) noexcept = default;
Regressor::~Regressor() = default;

float Regressor::train(std::span<const float> inputs, std::span<const float> targets) {
    return std::get<1>(state_->session.run(step, loss, x = inputs, y = targets));
}

std::vector<float> Regressor::predict(std::span<const float> inputs) const {
    const auto outputs = state_->session.run(prediction, x = inputs);
    return {outputs.begin(), outputs.end()};
}
