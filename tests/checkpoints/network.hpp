// The graph whose state is stored in tests/data/safetensors/version1.safetensors. That file never
// changes, so neither may the variables here.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include <weft/graph/variables_of.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/random.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/runtime/session.hpp>

namespace checkpoint_test::network {

using namespace weft::literals;

inline constexpr auto input = weft::random_normal<"input", float, 4, 3>();
inline constexpr auto hidden = weft::dense<"hidden", 2>()(input);
inline constexpr auto loss = weft::mean(weft::square(weft::dense<"out", 1>()(hidden) - 1_w));
inline constexpr auto step = weft::variable<"step", std::int64_t>(0_w);

template <weft::Name Label>
inline constexpr weft::List<std::remove_const_t<decltype(weft::variable_named<Label>(loss))>>
    only{};

inline constexpr auto train = weft::group(
    weft::adam(0.1_w).minimize(loss, only<"hidden/kernel">, step),
    weft::adamw(0.1_w).minimize(loss, only<"hidden/bias">),
    weft::rmsprop(0.01_w, 0.9_w, 0.5_w, 1e-7_w, weft::centered).minimize(loss, only<"out/kernel">),
    weft::sgd(0.01_w, 0.9_w).minimize(loss, only<"out/bias">),
    weft::adagrad(0.01_w).minimize(loss, only<"out/bias">));

using Session = weft::Session<train>;

/// Gives the last step's loss.
inline float take_steps(Session& session, int count) {
    float last = 0;
    for (int i = 0; i < count; ++i) last = std::get<1>(session.run(train, loss));
    return last;
}

}  // namespace checkpoint_test::network
