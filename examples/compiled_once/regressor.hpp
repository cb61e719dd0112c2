// A model's whole interface. It includes nothing of weft, so its users compile as fast as ever.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

/// Learns a function of two numbers. Thread-safe.
class Regressor {
public:
    static constexpr std::size_t features = 2;

    Regressor();
    Regressor(Regressor&& other) noexcept;
    Regressor& operator=(Regressor&& other) noexcept;
    ~Regressor();

    /// Takes one step, and gives the loss before it. `inputs` has `features` numbers for each
    /// target; other sizes throw a `std::runtime_error`.
    float train(std::span<const float> inputs, std::span<const float> targets);

    std::vector<float> predict(std::span<const float> inputs) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};
