// The most arithmetic that a core can do in the target's widest registers. An item is one
// floating-point operation, so a multiply-add is two for each lane.

#include <cstddef>
#include <cstdint>
#include <utility>

#include <benchmark/benchmark.h>

#include <weft/backend/cpu/simd/target.hpp>

namespace {

using Register [[gnu::vector_size(weft::detail::kernels::register_bytes)]] = float;

/// Enough to hide the latency of a multiplication and an addition, and few enough for 16 registers.
constexpr std::size_t chain_count = 14;
constexpr int chain_length = 10'000;

/// Each chain converges on `offset / (1 - factor)`. Gives their mean.
template <std::size_t... Chain>
float run_chains(Register factor, Register offset, std::index_sequence<Chain...>) {
    Register chains[]{offset * static_cast<float>(Chain)...};
    for (int i = 0; i < chain_length; ++i) ((chains[Chain] = chains[Chain] * factor + offset), ...);

    const Register sums = (chains[Chain] + ...);
    float total = 0;
    for (int lane = 0; lane < weft::detail::kernels::lanes_of<float>; ++lane) total += sums[lane];
    return total / (chain_count * weft::detail::kernels::lanes_of<float>);
}

void fma_peak(benchmark::State& state) {
    Register factor = Register{} + 0.5f;
    Register offset = Register{} + 1.0f;
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(factor);
        benchmark::DoNotOptimize(offset);
        if (run_chains(factor, offset, std::make_index_sequence<chain_count>{}) != 2) {
            return state.SkipWithError("the chains did not converge");
        }
    }
    constexpr std::int64_t operations =
        2 * chain_count * chain_length * weft::detail::kernels::lanes_of<float>;
    state.SetItemsProcessed(state.iterations() * operations);
}

BENCHMARK(fma_peak)->Threads(1)->Threads(2)->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
