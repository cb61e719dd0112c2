#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include <weft/graph/after.hpp>
#include <weft/graph/constant.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/orthogonal.hpp>
#include <weft/nn/recurrent_rules.hpp>
#include <weft/nn/recurrent_unfused.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/recurrence.hpp>

namespace weft {
namespace detail {

struct ReturnSequences {};
struct ReturnState {};
struct Backwards {};
struct ResetBefore {};

template <class A, class... Others>
inline constexpr bool is_among = (std::same_as<A, Others> || ...);

using LstmCell = kernels::rnn::Lstm;

template <class... Options>
using GruCell = std::conditional_t<is_among<ResetBefore, Options...>, kernels::rnn::GruResetBefore,
                                   kernels::rnn::Gru>;

/// Ones for an LSTM's forget gate, and zeros for the others.
struct UnitForgetBias : Initializer {
    template <Name, class T, class S>
    static constexpr auto build() noexcept {
        constexpr Dim size = S::dims[0];
        return cast<T>(iota<size>() / size_node<int, size / LstmCell::gates>() == 1_w);
    }
};

/// Weights that are the layer's own variables.
template <auto Units, bool HasBias>
struct OwnWeights {
    static constexpr Dim units{Units};

    template <Name Label, class Cell, class T, Dim Features>
    static constexpr auto nodes() noexcept {
        constexpr Dim width = Cell::gates * units;
        const auto matrices =
            list(variable<Label + "/kernel", T, Features, width>(glorot_uniform),
                 variable<Label + "/recurrent_kernel", T, units, width>(orthogonal));
        if constexpr (!HasBias) {
            return join(matrices, list(Omitted{}));
        } else if constexpr (Cell::has_recurrent_bias) {
            return join(matrices, list(variable<Label + "/bias", T, 2, width>(zeros)));
        } else {
            using Init =
                std::conditional_t<std::same_as<Cell, LstmCell>, UnitForgetBias, DefaultBias>;
            return join(matrices, list(variable<Label + "/bias", T, width>(Init{})));
        }
    }
};

template <class Kernel, class RecurrentKernel, class Bias>
struct GivenWeights {
    static constexpr Dim units{layer_width<dims_of<RecurrentKernel>[0]>};

    template <Name, class, class, Dim>
    static constexpr auto nodes() noexcept {
        return List<Kernel, RecurrentKernel,
                    std::conditional_t<std::same_as<Bias, NoBias>, Omitted, Bias>>{};
    }
};

template <std::size_t I, class... Nodes>
constexpr auto get_or_omit(List<Nodes...>) noexcept {
    return TypeAt<std::min(I, sizeof...(Nodes)), Nodes..., Omitted>{};
}

template <class Effect, class... Nodes>
constexpr List<WithEffects<Nodes, Effect>...> with_effect(List<Nodes...>, Effect) noexcept {
    return {};
}

template <Name Label, class Cell, class Weights, class... Options>
class Recurrent {
    static constexpr Dim units = Weights::units;
    static constexpr bool gives_sequence = is_among<ReturnSequences, Options...>;
    static constexpr bool runs_backwards = is_among<Backwards, Options...>;

    /// These also serve an input of the wrong rank.
    template <class In>
    static constexpr Dim batch_of = In::Shape::dims.from_back(std::max(In::rank - 1, 0));
    template <class In>
    using OutputShape =
        std::conditional_t<gives_sequence,
                           ShapeOf<batch_of<In>, In::Shape::dims.from_back(1), units>,
                           ShapeOf<batch_of<In>, units>>;

    /// The input's share of the gates, and the bias that is left for the recurrence.
    template <class In, class Bias>
    static constexpr auto project(In input, auto kernel, Bias bias) noexcept {
        const auto product = matmul(input, kernel);
        using Gates = ShapeOf<Cell::gates * units>;
        if constexpr (!Cell::has_recurrent_bias) {
            if constexpr (std::same_as<Bias, Omitted>) {
                return list(product, Omitted{});
            } else {
                return list(product + bias, Omitted{});
            }
        } else if constexpr (std::same_as<Bias, Omitted>) {
            return list(product, MakeNode<Constant<0>, typename In::Element, Gates>{});
        } else {
            return list(product + slice<0, 0, 1>(bias), reshape_to<Gates>(slice<0, 1>(bias)));
        }
    }

    template <Dim Time, class Lengths>
    static constexpr auto checked(Lengths lengths) noexcept {
        if constexpr (std::same_as<Lengths, Omitted>) {
            return lengths;
        } else {
            constexpr Name subject = Cell::name + " \"" + Label + "\": length";
            return cast<int>(checked_indices<subject, Time + 1>(lengths));
        }
    }

    /// The kernel's gradient multiplies the padding by zero, which does not remove a NaN.
    template <class In, class Lengths>
    static constexpr auto zeros_in_padding(In input, [[maybe_unused]] Lengths lengths) noexcept {
        if constexpr (std::same_as<Lengths, Omitted>) {
            return input;
        } else {
            const auto is_used = iota<In::Shape::dims[1]>() < expand_dims<1>(lengths);
            return where(expand_dims<2>(is_used), input, 0_w);
        }
    }

    /// The state that a call starts from, as one node.
    template <bool Streams, class In, class... Given>
    static constexpr auto initial_state(List<Given...>) noexcept {
        if constexpr (Streams) {
            return variable<Label + "/state", typename In::Element, Cell::states,
                            In::Shape::dims[0], units>(zeros, untrainable, unsaved);
        } else if constexpr (sizeof...(Given) > 1) {
            return concat<0>(Given{}...);
        } else if constexpr (sizeof...(Given) == 0 && !units.is_static()) {
            return MakeNode<Constant<0>, typename In::Element,
                            ShapeOf<Cell::states, In::Shape::dims[0], units>>{};
        } else {
            return get_or_omit<0>(List<Given...>{});
        }
    }

    /// The list of the output and the final state.
    template <bool Taped, bool Streams, class In, class Lengths>
    static constexpr auto run(In input, auto weights, Lengths lengths, auto state) noexcept {
        constexpr const Dims& dims = In::Shape::dims;
        // The sequence of a single step is the final state, and need not be stored twice.
        constexpr bool is_one_step = dims[1] == 1 && std::same_as<Lengths, Omitted>;
        using Ops = Recurrence<Cell, legible<units>, ShapeOf<dims[0], dims[1]>, runs_backwards,
                               gives_sequence && !is_one_step>;

        const auto initial = initial_state<Streams, In>(state);
        const auto ends = checked<dims[1]>(lengths);
        const auto projection =
            project(zeros_in_padding(input, ends), get<0>(weights), get<2>(weights));
        const auto packed = Ops::template outputs<Taped>(get<0>(projection), get<1>(weights),
                                                         get<1>(projection), ends, initial);

        // Through a reshape, the last output is not the node `h`: no call fetches effects twice.
        constexpr Dim steps = gives_sequence ? dims[1] : Dim(1);
        const auto output = reshape_to<OutputShape<In>>(
            Ops::template output<ShapeOf<dims[0], steps, units>>(packed));
        const auto all = join(list(output), Ops::final_states(packed));
        if constexpr (Streams) {
            return with_effect(all, initial.assign(Ops::final_state(packed)));
        } else {
            return all;
        }
    }

    /// Poison values for what `run` would give.
    template <class In>
    static constexpr auto mistaken() noexcept {
        using T = typename In::Element;
        using State = Poison<T, ShapeOf<batch_of<In>, units>>;
        return filter<true, true, (Cell::states > 1)>(
            List<Poison<T, OutputShape<In>>, State, State>{});
    }

    template <class In, class... Arguments>
    static constexpr auto results() noexcept {
        using Sorted = RecurrentCall<Cell::states, runs_backwards, In, Arguments...>;
        check_recurrent_call<Label, typename In::Shape, Sorted::problem>();
        if constexpr (Sorted::problem != CallProblem::fine) {
            return mistaken<In>();
        } else {
            constexpr auto weights =
                Weights::template nodes<Label, Cell, typename In::Element, In::Shape::dims[2]>();
            constexpr auto lengths = get_or_omit<0>(typename Sorted::Lengths{});
            constexpr typename Sorted::State state;
            using Fits = decltype(check_recurrent_shapes<Label, Cell, legible<units>, In>(
                weights, lengths, get_or_omit<0>(state), get_or_omit<1>(state)));
            if constexpr (!Fits::value) {
                return mistaken<In>();
            } else {
                return run<is_among<Training, Arguments...>, Sorted::streams>(In{}, weights,
                                                                              lengths, state);
            }
        }
    }

public:
    template <class Input, class... Arguments>
    constexpr auto operator()(Input input, Arguments...) const noexcept {
        using Results =
            decltype(results<decltype(operand_in<Domain::reals>(input)), Arguments...>());
        if constexpr (is_among<ReturnState, Options...>) {
            return Results{};
        } else {
            return get<0>(Results{});
        }
    }
};

template <Name Label, class Cell, class Weights, class... Options>
constexpr auto recurrent_layer() noexcept {
    static_assert(
        detail::holds<(((is_among<Options, ReturnSequences, ReturnState, Backwards, NoBias> ||
                         (std::same_as<Options, ResetBefore> && !std::same_as<Cell, LstmCell>)) &&
                        ...))>,
        "weft: a recurrent layer's options are return_sequences, return_state, backwards, "
        "no_bias and, for gru, reset_before");
    return Recurrent<Label, Cell, Weights, Options...>{};
}

template <Name Label, class Cell, Dim Units, class... Options>
constexpr auto layer_with_variables() noexcept {
    static_assert(detail::holds<is_width(Units)>,
                  "weft: a recurrent layer needs at least one unit");
    using Weights = OwnWeights<layer_width<Units>, !is_among<NoBias, Options...>>;
    return recurrent_layer<Label, Cell, Weights, Options...>();
}

template <Name Label, class Cell, class Kernel, class RecurrentKernel, class Bias, class... Options>
constexpr auto layer_on_nodes() noexcept {
    static_assert(detail::holds<(!is_among<NoBias, Options...>)>,
                  "weft: write no_bias in place of the bias");
    return recurrent_layer<Label, Cell, GivenWeights<Kernel, RecurrentKernel, Bias>, Options...>();
}

template <class Bias>
concept BiasOrNone = AnyNode<Bias> || std::same_as<Bias, NoBias>;

template <class Forward, class Backward>
struct Bidirectional {
    template <class... Arguments>
    constexpr auto operator()(Arguments...) const noexcept {
        // Backwards first, since it alone refuses to stream, and one error is enough.
        using Second = decltype(as_list(Applied<Backward, Arguments...>{}));
        using First = decltype(as_list(
            Applied<std::conditional_t<is_poisoned<decltype(get<0>(Second{}))>, Backward, Forward>,
                    Arguments...>{}));
        return []<class A, class... StateA, class B, class... StateB>(List<A, StateA...>,
                                                                      List<B, StateB...>) {
            if constexpr (sizeof...(StateA) == 0) {
                return concat<-1>(A{}, B{});
            } else {
                return list(concat<-1>(A{}, B{}), StateA{}..., StateB{}...);
            }
        }(First{}, Second{});
    }
};

}  // namespace detail

/// A recurrent layer gives the output of every step, [batch, time, units], and not only the last.
inline constexpr detail::ReturnSequences return_sequences{};

/// A recurrent layer gives a list: its output, then its final `h` and, for an LSTM, `c`.
inline constexpr detail::ReturnState return_state{};

/// A recurrent layer reads each sequence from its end. Every output stays at its input's position.
inline constexpr detail::Backwards backwards{};

/// A GRU resets its state before the product, and has one bias: Keras's `reset_after=False`.
inline constexpr detail::ResetBefore reset_before{};

/// A long short-term memory over [batch, time, features]. It owns "name/kernel" [features, 4 *
/// units], "name/recurrent_kernel" [units, 4 * units] and "name/bias" [4 * units], whose blocks are
/// the input, forget, candidate and output gates.
///
/// Apply it as `layer(x, [lengths], [h, c], [mode])`. The integer `lengths`, [batch], say where the
/// padding starts; one outside [0, time] raises `InvalidArgumentError`. `h` and `c`, [batch,
/// units], are the initial state. `weft::training` makes a gradient cheaper, and changes no value.
template <Name Label, Dim Units, class... Options>
constexpr auto lstm(Options...) noexcept {
    return detail::layer_with_variables<Label, detail::LstmCell, Units, Options...>();
}

/// The same layer on weights that are any nodes. `no_bias` may stand for the bias.
template <Name Label, AnyNode Kernel, AnyNode RecurrentKernel, detail::BiasOrNone Bias,
          class... Options>
constexpr auto lstm(Kernel, RecurrentKernel, Bias, Options...) noexcept {
    return detail::layer_on_nodes<Label, detail::LstmCell, Kernel, RecurrentKernel, Bias,
                                  Options...>();
}

/// A gated recurrent unit, used like `lstm` but with `h` for its whole state. Its weights have
/// three blocks: update, reset and candidate. "name/bias" is [2, 3 * units], for the input and for
/// the state, or [3 * units] with `reset_before`.
template <Name Label, Dim Units, class... Options>
constexpr auto gru(Options...) noexcept {
    return detail::layer_with_variables<Label, detail::GruCell<Options...>, Units, Options...>();
}

/// The same layer on weights that are any nodes. `no_bias` may stand for the bias.
template <Name Label, AnyNode Kernel, AnyNode RecurrentKernel, detail::BiasOrNone Bias,
          class... Options>
constexpr auto gru(Kernel, RecurrentKernel, Bias, Options...) noexcept {
    return detail::layer_on_nodes<Label, detail::GruCell<Options...>, Kernel, RecurrentKernel, Bias,
                                  Options...>();
}

/// Two copies of an `lstm` or a `gru`, "name/forward" and "name/backward", with their outputs
/// joined along the last axis. Both take the same arguments. `return_state` lists the forward state
/// first.
template <Name Label, class Cell, auto Units, bool HasBias, class... Options>
constexpr auto bidirectional(
    detail::Recurrent<Label, Cell, detail::OwnWeights<Units, HasBias>, Options...>) noexcept {
    static_assert(detail::holds<(!detail::is_among<detail::Backwards, Options...>)>,
                  "weft: bidirectional takes a layer that runs forwards");
    using Weights = detail::OwnWeights<Units, HasBias>;
    return detail::Bidirectional<
        detail::Recurrent<Label + "/forward", Cell, Weights, Options...>,
        detail::Recurrent<Label + "/backward", Cell, Weights, detail::Backwards, Options...>>{};
}

}  // namespace weft
