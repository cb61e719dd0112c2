#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/graph/after.hpp>
#include <weft/nn/dense.hpp>
#include <weft/ops/conv.hpp>
#include <weft/ops/history.hpp>

namespace weft {
namespace detail {

/// A convolution layer tells its arguments apart by their types, so they come in any order.
enum class ConvArgument : std::uint8_t { activation, initializer, omitted_bias, option };

template <class A>
inline constexpr ConvArgument conv_argument = [] {
    if (is_window_option<A>) return ConvArgument::option;
    if (std::same_as<A, NoBias>) return ConvArgument::omitted_bias;
    if (std::is_base_of_v<Initializer, A> || Operand<A>) return ConvArgument::initializer;
    return ConvArgument::activation;
}();

template <class... Arguments>
struct ConvArguments {
    static constexpr std::array<ConvArgument, sizeof...(Arguments)> kinds{
        conv_argument<Arguments>...};

    static constexpr Index count(ConvArgument kind) noexcept {
        return std::count(kinds.begin(), kinds.end(), kind);
    }

    /// The position of a kind's argument number `wanted`, or else the end.
    static constexpr std::size_t find(ConvArgument kind, int wanted) noexcept {
        std::size_t position = 0;
        for (const ConvArgument each : kinds) {
            if (each == kind && wanted-- == 0) break;
            ++position;
        }
        return position;
    }
};

template <ConvArgument Kind, int Wanted, class Default, class... Arguments>
using ConvArgumentOr =
    TypeAt<ConvArguments<Arguments...>::find(Kind, Wanted), Arguments..., Default>;

template <class A>
using OnlyOption = std::conditional_t<is_window_option<A>, A, NoWindowOption>;

template <class A>
using UnlessCausal = std::conditional_t<std::same_as<A, WindowOption<WindowSetting::causal>>,
                                        NoWindowOption, OnlyOption<A>>;

/// `Filters` is a depthwise layer's multiplier.
template <Name Label, ConvKind Kind, auto Filters, class WindowShape, class... Arguments>
class ConvLayer {
    using Activation = ConvArgumentOr<ConvArgument::activation, 0, Linear, Arguments...>;
    using KernelInit = ConvArgumentOr<ConvArgument::initializer, 0, DefaultKernel, Arguments...>;
    using BiasInit = ConvArgumentOr<ConvArgument::initializer, 1, DefaultBias, Arguments...>;
    static constexpr bool has_bias = !(std::same_as<Arguments, NoBias> || ...);
    static constexpr int rank = WindowShape::rank;

    /// Where sizes do not fit, this is still a kernel, against which the op can say why.
    template <class In>
    static constexpr auto kernel_for() noexcept {
        constexpr Index count = WindowRule(Dims{}, rank, OnlyOption<Arguments>{}...).groups;
        constexpr Dim channels{layer_width<In::Shape::dims.from_back(0)>};
        constexpr Dim split = Kind == ConvKind::transposed ? Dim(Filters) : channels;
        constexpr Dim first =
            count > 0 && split.is_static() && split.size() % count == 0 ? split / count : split;
        constexpr Dim last = Kind == ConvKind::transposed ? channels : Dim(Filters);
        return [&]<auto... Sizes>(Shape<Sizes...>) {
            return variable<Label + "/kernel", typename In::Element, Sizes..., first, last>(
                KernelInit{});
        }(WindowShape{});
    }

    template <class Sums, class... Mode>
    static constexpr auto finish(Sums sums, Mode... mode) noexcept {
        if constexpr (has_bias && !is_poisoned<Sums>) {
            constexpr Dim filters = Sums::Shape::dims.from_back(0);
            return call_layer<Activation>(
                sums + variable<Label + "/bias", typename Sums::Element, filters>(BiasInit{}),
                mode...);
        } else {
            return call_layer<Activation>(sums, mode...);
        }
    }

    /// The last inputs of the earlier blocks take the place of causal padding.
    template <class In, class Kernel>
    static constexpr auto stream(In block, Kernel kernel) noexcept {
        constexpr const Dims& dims = In::Shape::dims;
        constexpr WindowRule rule = conv_rule<Kind, 1, typename In::Shape, typename Kernel::Shape,
                                              OnlyOption<Arguments>...>;
        constexpr bool alone = rule.is_blockwise(dims[1], direction_of(Kind));
        constexpr bool continues = rule.padding == WindowSetting::causal &&
                                   rule.result[1] * rule.across().stride == dims[1];
        static_assert(alone || continues,
                      "weft: to stream, a convolution needs causal_padding, and blocks that are a "
                      "multiple of its stride");
        static_assert(detail::holds<(alone || !continues || dims[0].is_static())>,
                      "weft: to stream, a convolution needs a static batch size for its state");

        if constexpr (!alone && continues && dims[0].is_static()) {
            constexpr Index history = rule.across().before;
            const auto state =
                variable<Label + "/state", typename In::Element, dims[0], history, dims[2]>(
                    zeros, untrainable, unsaved);
            const auto joined = make_node<WithHistory<rule.across().dilation>, typename In::Element,
                                          ShapeFrom<dims.with(1, dims[1] + history)>>(state, block);
            using Streamed = decltype(finish(
                convolution<Kind, 1>(joined, kernel, UnlessCausal<Arguments>{}...), streaming));
            return WithEffects<Streamed, decltype(state.assign(slice<1, -history>(joined)))>{};
        } else {
            return finish(convolution<Kind, 1>(block, kernel, OnlyOption<Arguments>{}...),
                          streaming);
        }
    }

public:
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode... mode) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        using Kernel = decltype(kernel_for<In>());
        using Sums = decltype(convolution<Kind, rank>(In{}, Kernel{}, OnlyOption<Arguments>{}...));
        if constexpr (rank == 1 && (std::same_as<Mode, Streaming> || ...) && !is_poisoned<Sums>) {
            return stream(In{}, Kernel{});
        } else {
            return finish(Sums{}, mode...);
        }
    }
};

template <Name Label, ConvKind Kind, Dim Filters, Index... Sizes, class... Arguments>
constexpr auto conv_layer(Arguments...) noexcept {
    using Given = ConvArguments<Arguments...>;
    constexpr bool has_sizes = is_width(Filters) && ((Sizes > 0) && ...);
    static_assert(has_sizes,
                  "weft: a convolution needs at least one filter, and a window of at "
                  "least one cell");
    static_assert(detail::holds<(!has_sizes || (Given::count(ConvArgument::activation) <= 1 &&
                                                Given::count(ConvArgument::initializer) +
                                                        Given::count(ConvArgument::omitted_bias) <=
                                                    2))>,
                  "weft: beside its options, a convolution layer takes one activation, the "
                  "kernel's initializer, and the bias's or no_bias");
    return ConvLayer<Label, Kind, layer_width<Filters>, Shape<(Sizes > 0 ? Sizes : 1)...>,
                     Arguments...>{};
}

}  // namespace detail

/// The layer `activation(conv1d(x, kernel, options...) + bias)`. It owns the variables
/// "name/kernel" [width, in / groups, filters] and "name/bias" [filters]. Its arguments are all
/// optional: an activation, options, the kernel's initializer, and then the bias's or `no_bias`.
///
/// In streaming, a causal layer keeps its last inputs in "name/state".
template <Name Label, Dim Filters, detail::Index Width, class... Arguments>
constexpr auto conv1d(Arguments... arguments) noexcept {
    return detail::conv_layer<Label, detail::ConvKind::plain, Filters, Width>(arguments...);
}

/// The same for images, with "name/kernel" [height, width, in / groups, filters].
template <Name Label, Dim Filters, detail::Index Height, detail::Index Width, class... Arguments>
constexpr auto conv2d(Arguments... arguments) noexcept {
    return detail::conv_layer<Label, detail::ConvKind::plain, Filters, Height, Width>(arguments...);
}

/// The same for `depthwise_conv1d`, with "name/kernel" [width, in, multiplier].
template <Name Label, detail::Index Width, detail::Index Multiplier = 1, class... Arguments>
constexpr auto depthwise_conv1d(Arguments... arguments) noexcept {
    return detail::conv_layer<Label, detail::ConvKind::depthwise, Multiplier, Width>(arguments...);
}

/// The same for `depthwise_conv2d`, with "name/kernel" [height, width, in, multiplier].
template <Name Label, detail::Index Height, detail::Index Width, detail::Index Multiplier = 1,
          class... Arguments>
constexpr auto depthwise_conv2d(Arguments... arguments) noexcept {
    return detail::conv_layer<Label, detail::ConvKind::depthwise, Multiplier, Height, Width>(
        arguments...);
}

/// The same for `conv1d_transpose`, with "name/kernel" [width, filters / groups, in].
template <Name Label, Dim Filters, detail::Index Width, class... Arguments>
constexpr auto conv1d_transpose(Arguments... arguments) noexcept {
    return detail::conv_layer<Label, detail::ConvKind::transposed, Filters, Width>(arguments...);
}

/// The same for `conv2d_transpose`, with "name/kernel" [height, width, filters / groups, in].
template <Name Label, Dim Filters, detail::Index Height, detail::Index Width, class... Arguments>
constexpr auto conv2d_transpose(Arguments... arguments) noexcept {
    return detail::conv_layer<Label, detail::ConvKind::transposed, Filters, Height, Width>(
        arguments...);
}

}  // namespace weft
