// Swings a pole up on a cart by iterative LQR. One iteration is one frozen graph, so the loop
// around it allocates nothing.

#include <array>
#include <cstdio>
#include <numbers>

#include <weft/frozen.hpp>

using namespace weft::literals;
using weft::list, weft::matmul;

constexpr int horizon = 60;

/// A state is the cart's position, the pole's angle from upright, and the rates of both.
constexpr auto advance = [](auto state, auto force) {
    const auto sine = weft::sin(weft::slice<0, 1, 2>(state));
    const auto cosine = weft::cos(weft::slice<0, 1, 2>(state));
    const auto spin = weft::slice<0, 3>(state);
    // The cart weighs 1 kg, and the pole has 0.2 kg at 0.5 m.
    const auto cart = (force + 0.2_w * sine * (0.5_w * spin * spin - 9.81_w * cosine)) /
                      (1_w + 0.2_w * sine * sine);
    const auto pole = (9.81_w * sine - cart * cosine) / 0.5_w;
    const auto rates = weft::slice<0, 2>(state) + 0.04_w * weft::concat<0>(cart, pole);
    return weft::concat<0>(weft::slice<0, 0, 2>(state) + 0.04_w * rates, rates);
};

constexpr auto start = weft::placeholder<"start", double, 4>();
constexpr auto forces = weft::placeholder<"forces", double, horizon, 1>();

// The cost is half of `effort` times the squared forces, and of `miss` times the squared last
// state.
constexpr auto effort = 0.01_w;
constexpr auto miss = 1000_w;

constexpr auto rollout = weft::scan(
    [](auto state, auto force) { return list(advance(state, force), state); }, start, forces);
constexpr auto states = weft::get<1>(rollout);

constexpr auto jacobians = weft::vmap(
    [](auto state, auto force) {
        const auto next = advance(state, force);
        return list(weft::jacobian(next, state), weft::jacobian(next, force));
    },
    states, forces);

/// From the end backwards: the slope and curvature of the cost to come, and the best correction.
constexpr auto corrections = weft::get<1>(weft::reverse_scan(
    [](auto value, auto item) {
        const auto [slope, curvature] = value;
        const auto [a, b, force] = item;
        const auto quu = effort + weft::einsum<"iu,ij,jv->uv">(b, curvature, b);
        const auto qux = weft::einsum<"iu,ij,jx->ux">(b, curvature, a);
        const auto shift = -weft::solve(quu, effort * force + matmul(slope, b));
        const auto gain = -weft::solve(quu, qux);
        return list(list(matmul(slope, a) + matmul(shift, qux),
                         weft::einsum<"ix,ij,jy->xy">(a, curvature, a) +
                             weft::einsum<"ux,uy->xy">(qux, gain)),
                    list(shift, gain));
    },
    list(miss* weft::get<0>(rollout), miss* weft::one_hot<4, double>(weft::iota<4>())),
    weft::join(jacobians, list(forces))));

/// Eight lengths of the step are tried at once.
constexpr auto trials = weft::vmap(
    [](auto length) {
        const auto [last, used] = weft::scan(
            [=](auto state, auto item) {
                const auto [shift, gain, old_state, old_force] = item;
                const auto force = old_force + length * shift + matmul(gain, state - old_state);
                return list(advance(state, force), force);
            },
            start, weft::join(corrections, list(states, forces)));
        return list(effort * weft::sum(used * used) + miss * weft::sum(last * last), used, last);
    },
    weft::pow(0.5_w, weft::iota<8, double>()));

constexpr auto best = weft::argmin<0>(weft::get<0>(trials));
constexpr auto better = weft::gather(weft::get<1>(trials), best);
constexpr auto reached = weft::gather(weft::get<2>(trials), best);

int main() {
    const std::array hanging{0.0, std::numbers::pi, 0.0, 0.0};
    std::array<double, horizon> plan{};
    plan.fill(0.1);
    std::array<double, 4> end{};

    weft::Frozen<1, better, reached> iterate;
    for (int iteration = 0; iteration < 100; ++iteration) {
        if (!iterate(start = hanging, forces = plan, weft::into(better, plan),
                     weft::into(reached, end))
                 .ok())
            return 1;
    }
    std::printf("the pole ends %.2f rad from upright, at %.2f m\n", end[1], end[0]);
}
