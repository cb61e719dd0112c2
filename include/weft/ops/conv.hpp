#pragma once

#include <cstdint>
#include <string_view>

#include <weft/kernels/convolution.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/window_rule.hpp>

// A convolution ties together its input, its kernel and its output. Each of three ops gives one of
// these from the other two, so their gradients are each other, to any order.

namespace weft {
namespace detail {

template <class S, Index Groups>
inline constexpr kernels::convolution::Weights conv_weights{
    S::dims.between(0, S::rank - 2).static_size(), Groups, S::dims.from_back(1).size(),
    S::dims.from_back(0).size() / Groups};

template <class Op, class Like>
constexpr auto conv_node(auto... operands) noexcept {
    return make_node<Op, typename Like::Element, typename Like::Shape>(operands...);
}

template <class Sliding, Index Groups>
struct ConvKernelGradient;

/// Forward, from an input and a kernel. Backward, from an output and a kernel.
template <class Sliding, Index Groups, Direction D>
struct Conv : OpBase {
    static constexpr bool is_forward = D == Direction::forward;
    static constexpr std::string_view name = is_forward ? "conv" : "conv_transpose";
    static constexpr Role role = Role::product;

    template <class A, bool, class W, bool>
    struct Kernel {
        using T = typename A::Element;
        static constexpr auto weights = conv_weights<typename W::Shape, Groups>;
        static constexpr Index scratch_bytes =
            Index{sizeof(T)} * kernels::convolution_scratch<T, weights, D>;

        static constexpr kernels::Cycles cycles(const auto& out, const A& a, const W&) noexcept {
            return kernels::convolution_cost<T>(Sliding::template toward<D>(a, out), weights);
        }

        static void run(const auto& out, const A& a, const W& w, void* scratch,
                        const auto& epilogue, kernels::Part part) noexcept {
            kernels::convolve<weights, D>(Sliding::template toward<D>(a, out), a.data, w.data,
                                          static_cast<T*>(scratch), epilogue, part);
        }
    };

    template <int I, class A, class W>
    static constexpr auto gradient(auto dy, auto, A a, W w) noexcept {
        if constexpr (I == 0) {
            return conv_node<Conv<Sliding, Groups, opposite(D)>, A>(dy, w);
        } else if constexpr (is_forward) {
            return conv_node<ConvKernelGradient<Sliding, Groups>, W>(a, dy);
        } else {
            return conv_node<ConvKernelGradient<Sliding, Groups>, W>(dy, a);
        }
    }
};

/// From an input and an output.
template <class Sliding, Index Groups>
struct ConvKernelGradient : OpBase {
    static constexpr std::string_view name = "conv_kernel_gradient";
    static constexpr Role role = Role::product;

    template <class In, bool, class Out, bool>
    struct Kernel {
        using T = typename In::Element;
        static constexpr kernels::convolution::Weights weights{
            Sliding::taps, Groups, In::Shape::dims.from_back(0).size() / Groups,
            Out::Shape::dims.from_back(0).size() / Groups};
        static constexpr Index scratch_bytes =
            Index{sizeof(T)} * kernels::correlation_scratch<T, weights>;

        static constexpr kernels::Cycles cycles(const auto&, const In& in,
                                                const Out& out) noexcept {
            return kernels::convolution_cost<T>(Sliding::between(in, out), weights);
        }

        static void run(const auto&, const In& in, const Out& out, void* scratch,
                        const auto& epilogue, kernels::Part part) noexcept {
            kernels::correlate<weights>(Sliding::between(in, out), in.data, out.data,
                                        static_cast<T*>(scratch), epilogue, part);
        }
    };

    template <int I, class In, class Out>
    static constexpr auto gradient(auto dw, auto, In in, Out out) noexcept {
        if constexpr (I == 0) {
            return conv_node<Conv<Sliding, Groups, Direction::backward>, In>(out, dw);
        } else {
            return conv_node<Conv<Sliding, Groups, Direction::forward>, Out>(in, dw);
        }
    }
};

enum class ConvKind : std::uint8_t { plain, depthwise, transposed };

constexpr Direction direction_of(ConvKind kind) noexcept {
    return kind == ConvKind::transposed ? Direction::backward : Direction::forward;
}

constexpr WindowRule fit_kernel(WindowRule rule, ConvKind kind, const Dims& kernel) noexcept {
    const Index channels = rule.result.from_back(0).size();
    const Index first = kernel.from_back(1).size();
    const Index last = kernel.from_back(0).size();
    rule.require(kernel.rank == rule.rank + 2 && kernel.dynamic_count() == 0 && first * last > 0,
                 WindowProblem::kernel);
    Index filters = last;
    if (kind == ConvKind::depthwise) {
        rule.require(!rule.has(WindowSetting::groups), WindowProblem::unknown_option);
        rule.require(channels == first, WindowProblem::channels);
        rule.groups = first;
        filters = first * last;
    } else if (rule.fits()) {
        const bool is_plain = kind == ConvKind::plain;
        rule.require(channels % rule.groups == 0 && last % rule.groups == 0,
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

template <ConvKind Kind, int Rank, class Input, class Kernel, class... Options>
constexpr auto convolution(Input, Kernel, Options...) noexcept {
    check_domain<Domain::reals, Input, Kernel>();
    using T = CommonReal<Input, Kernel>;
    using In = AsNode<T, Input>;
    using W = AsNode<T, Kernel>;
    constexpr WindowRule rule =
        conv_rule<Kind, Rank, typename In::Shape, typename W::Shape, Options...>;
    constexpr bool sound =
        fits_domain<Domain::reals, Input, Kernel> && !has_mistake<In> && !has_mistake<W>;
    check_windows<sound ? rule.problem : WindowProblem::fits>();

    if constexpr (sound && rule.fits()) {
        // A depthwise kernel is a grouped one with a single input in each group.
        constexpr Dims grouped =
            Kind == ConvKind::depthwise
                ? W::Shape::dims.with(Rank, 1).with(Rank + 1, rule.result.from_back(0))
                : W::Shape::dims;
        using Op = Conv<typename SlidesOf<rule.down(), rule.across()>::Type, rule.groups,
                        direction_of(Kind)>;
        return make_node<Op, T, ShapeFrom<rule.result>>(In{}, reshape_to<ShapeFrom<grouped>>(W{}));
    } else {
        return StandIn<T, ShapeFrom<rule.result>>{};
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
