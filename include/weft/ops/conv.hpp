#pragma once

#include <cstdint>

#include <weft/ops/conv_ops.hpp>
#include <weft/ops/patches.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/window_rule.hpp>

namespace weft {
namespace detail {

enum class ConvKind : std::uint8_t { plain, depthwise, transposed };

constexpr Direction direction_of(ConvKind kind) noexcept {
    return kind == ConvKind::transposed ? Direction::backward : Direction::forward;
}

constexpr WindowRule fit_kernel(WindowRule rule, ConvKind kind, const Dims& kernel) noexcept {
    const Dim channels = rule.result.from_back(0);
    const Dim first = kernel.from_back(1);
    const Dim last = kernel.from_back(0);
    rule.require(kernel.rank == rule.rank + 2 &&
                     kernel.between(0, rule.rank).dynamic_count() == 0 && is_width(first) &&
                     is_width(last),
                 WindowProblem::kernel);
    Dim filters = last;
    if (kind == ConvKind::depthwise) {
        rule.require(!rule.has(WindowSetting::groups), WindowProblem::unknown_option);
        rule.require(channels == first, WindowProblem::channels);
        rule.require(last.is_static(), WindowProblem::filters);
        rule.groups = first.size();
        filters = first * last;
    } else if (rule.fits()) {
        const bool is_plain = kind == ConvKind::plain;
        const bool is_static = channels.is_static() && kernel.dynamic_count() == 0;
        rule.require(rule.groups == 1 || (is_static && channels.size() % rule.groups == 0 &&
                                          last.size() % rule.groups == 0),
                     WindowProblem::filters);
        rule.require(channels == (is_plain ? first * rule.groups : last), WindowProblem::channels);
        if (!is_plain) filters = first * rule.groups;
    }
    rule.place(kernel, direction_of(kind));
    if (rule.result.rank > 0) rule.result.at[rule.result.rank - 1] = filters;
    return rule;
}

template <ConvKind Kind, int Rank, class InputShape, class KernelShape, class... Options>
inline constexpr WindowRule conv_rule = fit_kernel(
    WindowRule(InputShape::dims, Rank, OptionOrNot<Options>{}...), Kind, KernelShape::dims);

/// Each channel `Copies` times in a row.
template <Index Copies, class In>
constexpr auto repeat_channels(In in) noexcept {
    if constexpr (Copies == 1) {
        return in;
    } else {
        constexpr const Dims& dims = In::Shape::dims;
        const auto copies = stretch_to<ShapeFrom<dims.followed_by({Copies})>>(expand_dims<-1>(in));
        return reshape_to<ShapeFrom<dims.with(In::rank - 1, dims.from_back(0) * Copies)>>(copies);
    }
}

template <ConvKind Kind, int Rank, class Input, class Kernel, class... Options>
constexpr auto convolution(Input, Kernel, Options...) noexcept {
    check_domain<Domain::reals, Input, Kernel>();
    using T = CommonReal<Input, Kernel>;
    using In = AsNode<T, Input>;
    using W = AsNode<T, Kernel>;
    constexpr WindowRule rule =
        conv_rule<Kind, Rank, typename In::Shape, typename W::Shape, Options...>;
    constexpr bool sound =
        fits_domain<Domain::reals, Input, Kernel> && !is_poisoned<In> && !is_poisoned<W>;
    check_windows<sound ? rule.problem : WindowProblem::fits, typename In::Shape,
                  typename W::Shape>();

    using Out = ShapeFrom<rule.result>;
    using Sliding = typename SlidesOf<rule.down(), rule.across()>::Type;
    if constexpr (!sound || !rule.fits()) {
        return Poison<T, Out>{};
    } else if constexpr (is_static_shape<typename W::Shape>) {
        // A depthwise kernel is a grouped one with a single input in each group.
        constexpr Dims grouped =
            Kind == ConvKind::depthwise
                ? W::Shape::dims.with(Rank, 1).with(Rank + 1, rule.result.from_back(0))
                : W::Shape::dims;
        // A few filters for each channel would fill few lanes. Each gets its own copy instead.
        constexpr Index filters = grouped.from_back(0).size() / rule.groups;
        constexpr bool repeats = Kind != ConvKind::transposed && rule.groups > 1 &&
                                 grouped.from_back(1) == 1 && filters <= 4;
        constexpr Index copies = repeats ? filters : 1;
        using Op = Conv<Sliding, rule.groups * copies, direction_of(Kind)>;
        return make_node<Op, T, Out>(repeat_channels<copies>(In{}),
                                     reshape_to<ShapeFrom<grouped>>(W{}));
    } else if constexpr (Kind == ConvKind::plain) {
        return conv_by_patches<Sliding, Out>(In{}, W{});
    } else if constexpr (Kind == ConvKind::transposed) {
        return transposed_conv_by_patches<Sliding, Out>(In{}, W{});
    } else {
        return depthwise_conv_by_patches<Sliding, Out>(
            repeat_channels<W::Shape::dims.from_back(0).size()>(In{}), W{});
    }
}

}  // namespace detail

/// Convolves [batch, time, in] with a kernel [width, in / groups, out], which is not flipped. The
/// options are `stride`, `dilation`, `groups` and a padding, in any order.
template <class Input, class Kernel, class... Options>
constexpr auto conv1d(Input input, Kernel kernel, Options... options) noexcept {
    return detail::convolution<detail::ConvKind::plain, 1>(input, kernel, options...);
}

/// The same for [batch, height, width, in], with a kernel [height, width, in / groups, out].
template <class Input, class Kernel, class... Options>
constexpr auto conv2d(Input input, Kernel kernel, Options... options) noexcept {
    return detail::convolution<detail::ConvKind::plain, 2>(input, kernel, options...);
}

/// Convolves each channel by itself, with a kernel [width, in, multiplier]. Channel `c` gives the
/// outputs from `c * multiplier` on.
template <class Input, class Kernel, class... Options>
constexpr auto depthwise_conv1d(Input input, Kernel kernel, Options... options) noexcept {
    return detail::convolution<detail::ConvKind::depthwise, 1>(input, kernel, options...);
}

/// The same with a kernel [height, width, in, multiplier].
template <class Input, class Kernel, class... Options>
constexpr auto depthwise_conv2d(Input input, Kernel kernel, Options... options) noexcept {
    return detail::convolution<detail::ConvKind::depthwise, 2>(input, kernel, options...);
}

/// The transpose of `conv1d` with the same options, so a stride enlarges and padding crops. The
/// kernel is [width, out / groups, in].
template <class Input, class Kernel, class... Options>
constexpr auto conv1d_transpose(Input input, Kernel kernel, Options... options) noexcept {
    return detail::convolution<detail::ConvKind::transposed, 1>(input, kernel, options...);
}

/// The same with a kernel [height, width, out / groups, in].
template <class Input, class Kernel, class... Options>
constexpr auto conv2d_transpose(Input input, Kernel kernel, Options... options) noexcept {
    return detail::convolution<detail::ConvKind::transposed, 2>(input, kernel, options...);
}

}  // namespace weft
