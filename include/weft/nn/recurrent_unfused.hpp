#pragma once

#include <concepts>
#include <cstddef>

#include <weft/flow/scan.hpp>
#include <weft/graph/substitute.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/recurrence.hpp>

// A recurrence as a scan of ordinary ops. The fused kernels give values and gradients, and this
// gives every other derivative.

namespace weft::detail {

template <class Cell, auto Width, class Steps, bool RunsBackwards, bool KeepsSequence>
class Unfused<Recurrence<Cell, Width, Steps, RunsBackwards, KeepsSequence>> {
    static constexpr Dim units{Width};
    static constexpr Dim batch = Steps::dims[0];

    template <Index Gate>
    static constexpr auto gate(auto a) noexcept {
        return window<decltype(a)::rank - 1, Gate * units, units, false>(a);
    }

    /// The next `h`, and then any `c`.
    static constexpr auto advance(auto state, auto x, auto kernel, auto bias) noexcept {
        const auto h = get<0>(state);
        if constexpr (std::same_as<Cell, kernels::rnn::Lstm>) {
            const auto z = x + matmul(h, kernel);
            const auto c =
                sigmoid(gate<1>(z)) * get<1>(state) + sigmoid(gate<0>(z)) * tanh(gate<2>(z));
            return list(sigmoid(gate<3>(z)) * tanh(c), c);
        } else if constexpr (Cell::has_recurrent_bias) {
            const auto recalled = matmul(h, kernel) + bias;
            const auto opened = sigmoid(x + recalled);
            const auto candidate = tanh(gate<2>(x) + gate<1>(opened) * gate<2>(recalled));
            return list(candidate + gate<0>(opened) * (h - candidate));
        } else {
            const auto opened = sigmoid(x + matmul(h, kernel));
            const auto candidate = tanh(gate<2>(x) + matmul(gate<1>(opened) * h, gate<2>(kernel)));
            return list(candidate + gate<0>(opened) * (h - candidate));
        }
    }

    /// Padding leaves the state as it is, and gives zeros.
    struct Step {
        template <class... State>
        constexpr auto operator()(List<State...> state, auto item, auto kernel,
                                  auto bias) const noexcept {
            const auto is_used = expand_dims<1>(get<1>(item));
            return [=]<class... Next>(List<Next...> next) {
                return list(list(where(is_used, Next{}, State{})...),
                            where(is_used, get<0>(next), 0_w));
            }(advance(state, get<0>(item), kernel, bias));
        }
    };

    template <class Lengths>
    static constexpr auto used_positions([[maybe_unused]] Lengths lengths) noexcept {
        if constexpr (Lengths::rank == 0) {
            return MakeNode<Constant<1>, bool, Steps>{};
        } else {
            return iota<Steps::dims[1]>() < expand_dims<1>(lengths);
        }
    }

    template <class T, class Initial>
    static constexpr auto first_state([[maybe_unused]] Initial initial) noexcept {
        using Rows = ShapeOf<Cell::states * batch, units>;
        const auto rows = [&] {
            if constexpr (Initial::rank == 0) {
                return MakeNode<Constant<0>, T, Rows>{};
            } else {
                return reshape_to<Rows>(initial);
            }
        }();
        return filter<true, (Cell::states > 1)>(
            list(window<0, 0, batch, false>(rows),
                 window<0, (Cell::states - 1) * batch, batch, false>(rows)));
    }

    /// What `Recurrence::outputs` gives.
    template <class Projected>
    static constexpr auto outputs(Projected projected, auto kernel, auto bias, auto lengths,
                                  auto initial) noexcept {
        using Results =
            decltype(build_scan<1, RunsBackwards, Step,
                                decltype(first_state<typename Projected::Element>(initial)),
                                decltype(list(projected, used_positions(lengths))),
                                decltype(list(kernel, bias))>());
        return []<class... A>(List<A...>) {
            return concat<0>(reshape_to<ShapeOf<dims_of<A>.element_count()>>(A{})...);
        }(join(filter<KeepsSequence>(list(get<1>(Results{}))), get<0>(Results{})));
    }

public:
    /// The gradient for operand `First` has the gradient `upstream`. This takes that on to `dy`,
    /// which is `Second` 0, or to an operand, from 1.
    template <std::size_t First, std::size_t Second>
    static constexpr auto second_derivative(auto upstream, auto dy, auto... operands) noexcept {
        const auto arguments = list(dy, operands..., upstream);
        const auto own = parameters_like(arguments);
        const auto y = outputs(get<1>(own), get<2>(own), get<3>(own), get<4>(own), get<5>(own));
        const auto first = gradient(y * get<0>(own), get<First>(own));
        return substituted(gradient(first * get<6>(own), get<Second>(own)), arguments);
    }
};

}  // namespace weft::detail
