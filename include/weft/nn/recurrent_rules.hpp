#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/graph/variable.hpp>
#include <weft/nn/layer.hpp>
#include <weft/ops/recurrence.hpp>

// What a recurrent layer accepts. Only the first mistake is reported, by a function whose template
// arguments show the layer's name and the shapes.

namespace weft::detail {

template <class A>
concept IntegerArgument = AnyNode<A> && Integer<typename A::Element>;

template <class A>
concept StateArgument = AnyNode<A> && !IntegerArgument<A>;

enum class CallProblem : std::uint8_t {
    fine,
    reported,
    input,
    arguments,
    streamed_batch,
    streamed_state,
    streamed_backwards,
};

/// Sorts the arguments after the input by their types.
template <int States, bool RunsBackwards, class In, class... Arguments>
struct RecurrentCall {
    using Lengths = decltype(filter<IntegerArgument<Arguments>...>(List<Arguments...>{}));
    using State = decltype(filter<StateArgument<Arguments>...>(List<Arguments...>{}));
    static constexpr bool streams = (std::same_as<Arguments, Streaming> || ...);

    static constexpr CallProblem problem = [] {
        constexpr const Dims& dims = In::Shape::dims;
        constexpr std::size_t modes = (std::size_t{LayerMode<Arguments>} + ... + 0);
        constexpr bool arguments_fit =
            Lengths::size() <= 1 && (State::size() == 0 || State::size() == States) && modes <= 1 &&
            Lengths::size() + State::size() + modes == sizeof...(Arguments);
        if (is_poisoned<In>) return CallProblem::reported;
        if (dims.rank != 3 || !outlasts_calls(dims[2])) return CallProblem::input;
        if (!arguments_fit) return CallProblem::arguments;
        if (streams && RunsBackwards) return CallProblem::streamed_backwards;
        if (streams && State::size() > 0) return CallProblem::streamed_state;
        if (streams && !dims[0].is_static()) return CallProblem::streamed_batch;
        return CallProblem::fine;
    }();
};

template <Name Layer, class Input, CallProblem Problem>
constexpr auto check_recurrent_call() noexcept {
    static_assert(
        detail::holds<(Problem != CallProblem::input)>,
        "weft: a recurrent layer takes [batch, time, features], whose features are not the batch");
    static_assert(detail::holds<(Problem != CallProblem::arguments)>,
                  "weft: after its input a recurrent layer takes integer lengths, an initial state "
                  "(h and c for lstm, h for gru) and a mode, each at most once");
    static_assert(detail::holds<(Problem != CallProblem::streamed_backwards)>,
                  "weft: a layer that runs backwards cannot stream");
    static_assert(detail::holds<(Problem != CallProblem::streamed_state)>,
                  "weft: a streaming layer keeps its own state, and takes no initial one");
    static_assert(detail::holds<(Problem != CallProblem::streamed_batch)>,
                  "weft: a streaming layer needs a static batch size, for its state");
}

enum class RecurrentPart : std::uint8_t { kernel, recurrent_kernel, bias, lengths, state };

template <Name Layer, RecurrentPart Part, class Given, class Wanted, bool TypeFits>
constexpr auto report_misfit() noexcept {
    static_assert(detail::holds<TypeFits>,
                  "weft: a recurrent layer's weights and state have the element type of its input");
    static_assert(detail::holds<(!TypeFits || Part != RecurrentPart::kernel)>,
                  "weft: a recurrent layer's kernel is [features, gates * units]");
    static_assert(detail::holds<(!TypeFits || Part != RecurrentPart::recurrent_kernel)>,
                  "weft: a recurrent kernel is [units, gates * units], with 4 gates for lstm and 3 "
                  "for gru");
    static_assert(detail::holds<(!TypeFits || Part != RecurrentPart::bias)>,
                  "weft: a recurrent layer's bias is [gates * units], or [2, 3 * units] for a gru "
                  "without reset_before");
    static_assert(detail::holds<(!TypeFits || Part != RecurrentPart::lengths)>,
                  "weft: a recurrent layer's lengths are [batch]");
    static_assert(detail::holds<(!TypeFits || Part != RecurrentPart::state)>,
                  "weft: a recurrent layer's initial state is [batch, units]");
}

/// Whether all has fitted so far, and `Given` does too.
template <Name Layer, RecurrentPart Part, class T, class Wanted, bool SoFar, class Given>
constexpr auto check_part(std::bool_constant<SoFar>, Given) noexcept {
    if constexpr (!SoFar || std::same_as<Given, Omitted>) {
        return std::bool_constant<SoFar>{};
    } else {
        using S = typename Given::Shape;
        constexpr bool type_fits =
            Part == RecurrentPart::lengths || std::same_as<typename Given::Element, T>;
        constexpr bool fits = type_fits && std::same_as<S, Wanted>;
        if constexpr (!fits && !is_poisoned<Given>)
            report_misfit<Layer, Part, S, Wanted, type_fits>();
        return std::bool_constant<fits>{};
    }
}

/// Gives `std::true_type` if everything fits.
template <Name Layer, class Cell, auto Units, class In>
constexpr auto check_recurrent_shapes(auto weights, auto lengths, auto h, auto c) noexcept {
    using Part = RecurrentPart;
    using T = typename In::Element;
    constexpr const Dims& dims = In::Shape::dims;
    constexpr Dim units{Units};
    constexpr Dim width = Cell::gates * units;
    using Bias = std::conditional_t<Cell::has_recurrent_bias, ShapeOf<2, width>, ShapeOf<width>>;
    using State = ShapeOf<dims[0], units>;

    const auto square = check_part<Layer, Part::recurrent_kernel, T, ShapeOf<units, width>>(
        std::true_type{}, get<1>(weights));
    const auto matrices =
        check_part<Layer, Part::kernel, T, ShapeOf<dims[2], width>>(square, get<0>(weights));
    const auto all_weights = check_part<Layer, Part::bias, T, Bias>(matrices, get<2>(weights));
    const auto with_lengths =
        check_part<Layer, Part::lengths, T, ShapeOf<dims[0]>>(all_weights, lengths);
    const auto with_h = check_part<Layer, Part::state, T, State>(with_lengths, h);
    return check_part<Layer, Part::state, T, State>(with_h, c);
}

}  // namespace weft::detail
