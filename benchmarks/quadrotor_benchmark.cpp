// A quadrotor's step with its Jacobians, beside the C that CasADi writes for it. tools/compare has
// that written, and names it to CMake.

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <benchmark/benchmark.h>

#include "models/dynamics.hpp"

extern "C" int quadrotor(const double** inputs, double** results, long long*, double*, int);
extern "C" const long long* quadrotor_sparsity_out(long long result);

namespace {

constexpr std::size_t states = 13;
constexpr std::size_t controls = 4;

template <std::size_t Rows>
struct Inputs {
    std::array<double, Rows * states> x = dynamics::some_numbers<Rows * states>();
    std::array<double, Rows * controls> u = dynamics::some_numbers<Rows * controls>();
};

/// It stores only the elements that are not always zero, column by column.
template <std::size_t Rows>
struct Casadi {
    std::array<std::array<std::array<double, states * states>, 3>, Rows> results{};

    void operator()(const Inputs<Rows>& in) {
        for (std::size_t row = 0; row < Rows; ++row) {
            const double* from[] = {&in.x[row * states], &in.u[row * controls]};
            double* to[] = {results[row][0].data(), results[row][1].data(), results[row][2].data()};
            quadrotor(from, to, nullptr, nullptr, 0);
        }
    }

    [[nodiscard]] std::vector<double> dense(std::size_t result) const {
        // The sizes, where each column starts, and then each element's row. Or a 1, if it is dense.
        const long long* const pattern = quadrotor_sparsity_out(static_cast<long long>(result));
        const auto at = [&](std::size_t i) { return static_cast<std::size_t>(pattern[i]); };
        const std::size_t columns = at(1);
        const bool is_dense = at(2) == 1;
        const auto start = [&](std::size_t j) { return is_dense ? j * states : at(2 + j); };
        std::vector<double> all(Rows * states * columns);
        for (std::size_t row = 0; row < Rows; ++row) {
            for (std::size_t j = 0; j < columns; ++j) {
                for (std::size_t k = start(j); k < start(j + 1); ++k) {
                    const std::size_t i = is_dense ? k % states : at(3 + columns + k);
                    all[(row * states + i) * columns + j] = results[row][result][k];
                }
            }
        }
        return all;
    }
};

template <std::size_t Rows>
void with_casadi(benchmark::State& state) {
    const Inputs<Rows> in;
    const auto step = std::make_unique<Casadi<Rows>>();
    for ([[maybe_unused]] auto iteration : state) {
        (*step)(in);
        benchmark::ClobberMemory();
    }
}

/// With a limit of one row, this is the function without a batch.
constexpr auto x = weft::placeholder<"x", double, weft::dynamic, states>();
constexpr auto u = weft::placeholder<"u", double, weft::dynamic, controls>();
constexpr auto steps = weft::vmap(dynamics::linearized_step, x, u);

template <std::size_t Rows>
void with_weft(benchmark::State& state) {
    const Inputs<Rows> in;
    weft::Frozen<Rows, steps> model;
    const auto peer = std::make_unique<Casadi<Rows>>();
    (*peer)(in);
    const auto& [next, by_state, by_controls] = model(x = in.x, u = in.u);
    if (!dynamics::agree(next, peer->dense(0)) || !dynamics::agree(by_state, peer->dense(1)) ||
        !dynamics::agree(by_controls, peer->dense(2)))
        return state.SkipWithError("CasADi gives other results");
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(&model(x = in.x, u = in.u));
        benchmark::ClobberMemory();
    }
}

BENCHMARK(with_weft<1>)->Name("quadrotor/weft/states:1")->UseRealTime();
BENCHMARK(with_casadi<1>)->Name("quadrotor/casadi/states:1")->UseRealTime();
BENCHMARK(with_weft<64>)->Name("quadrotor/weft/states:64")->UseRealTime();
BENCHMARK(with_casadi<64>)->Name("quadrotor/casadi/states:64")->UseRealTime();

}  // namespace
