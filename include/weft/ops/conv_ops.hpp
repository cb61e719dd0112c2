#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/conv.hpp>
#include <weft/graph/make_node.hpp>
#include <weft/ops/window_rule.hpp>

// A convolution ties together its input, its kernel and its output. Each of three ops gives one of
// these from the other two, so their gradients are each other, to any order. conv.hpp has the
// builders.

namespace weft::detail {

template <class S, Index Groups>
inline constexpr kernels::conv::Weights conv_weights{S::dims.between(0, S::rank - 2).static_size(),
                                                     Groups, S::dims.from_back(1).size(),
                                                     S::dims.from_back(0).size() / Groups};

/// Stands for every run-time size where a kernel is chosen.
inline constexpr Index likely_size = 64;

template <class S>
inline constexpr Extents<S> likely_extents = [] {
    typename Extents<S>::Array sizes{};
    sizes.fill(likely_size);
    return Extents<S>(sizes);
}();

/// An op's kernel knows only the shapes of its operands, so the padding is taken to be even.
template <class Sliding, Direction D, class Source>
inline constexpr kernels::sliding::Windows likely_windows = [] {
    auto windows = Sliding::between(likely_extents<Source>, likely_extents<Source>);
    for (kernels::sliding::Axis* axis : {&windows.down, &windows.across}) {
        const Index loss = (axis->window - 1) * axis->dilation - 2 * axis->before;
        if (D == Direction::forward) {
            axis->outputs = std::max(axis->inputs - loss - 1, Index{0}) / axis->stride + 1;
        } else {
            axis->inputs = std::max((axis->outputs - 1) * axis->stride + loss, Index{0}) + 1;
        }
    }
    return windows;
}();

template <class Op, class Like>
constexpr auto conv_node(auto... operands) noexcept {
    return make_node<Op, typename Like::Element, typename Like::Shape>(operands...);
}

template <class Sliding, Index Groups, class W, class In, class Out>
constexpr auto kernel_gradient(In in, Out out) noexcept;

/// Forward, from an input and a kernel. Backward, from an output and a kernel.
template <class Sliding, Index Groups, Direction D>
struct Conv : OpBase {
    static constexpr bool is_forward = D == Direction::forward;
    static constexpr std::string_view name = is_forward ? "conv" : "conv_transpose";
    static constexpr Role role = Role::gemm;
    static constexpr BatchRule batch_rule = BatchRule::first_axis;
    static constexpr unsigned shared_operands = 0b10;

    template <class A, bool, class W, bool>
    struct Kernel {
        using T = typename A::Element;
        static constexpr auto weights = conv_weights<typename W::Shape, Groups>;
        static constexpr auto choice =
            kernels::conv::choose<T>(weights, likely_windows<Sliding, D, typename A::Shape>, D);
        using Code = kernels::Convolution<T, weights, D, choice>;

        static constexpr Index scratch_bytes = Index{sizeof(T)} * Code::scratch_size(false);

        static constexpr kernels::Cycles cycles(const auto& out, const A& a, const W&) noexcept {
            return kernels::convolution_cost<T>(Sliding::template toward<D>(a, out), weights,
                                                choice.algorithm);
        }

        static void run(const auto& out, const A& a, const W& w, void* scratch,
                        const auto& epilogue, kernels::Part part) noexcept {
            Code::run(Sliding::template toward<D>(a, out), a.data, w.data, false,
                      static_cast<T*>(scratch), epilogue, part);
        }
    };

    template <int I, class A, class W>
    static constexpr auto gradient(auto dy, auto, A a, W w) noexcept {
        if constexpr (I == 0) {
            return conv_node<Conv<Sliding, Groups, opposite(D)>, A>(dy, w);
        } else if constexpr (is_forward) {
            return kernel_gradient<Sliding, Groups, W>(a, dy);
        } else {
            return kernel_gradient<Sliding, Groups, W>(dy, a);
        }
    }
};

/// From an input and an output.
template <class Sliding, Index Groups>
struct ConvKernelGradient : OpBase {
    static constexpr std::string_view name = "conv_kernel_gradient";
    static constexpr Role role = Role::gemm;

    template <class In, bool, class Out, bool>
    struct Kernel {
        using T = typename In::Element;
        static constexpr kernels::conv::Weights weights{
            Sliding::taps, Groups, In::Shape::dims.from_back(0).size() / Groups,
            Out::Shape::dims.from_back(0).size() / Groups};
        static constexpr auto algorithm = kernels::conv::choose_for_weights<T>(
            weights, Sliding::between(likely_extents<typename In::Shape>,
                                      likely_extents<typename Out::Shape>));
        using Code = kernels::Correlation<T, weights, algorithm>;

        static constexpr Index scratch_bytes = Index{sizeof(T)} * Code::scratch_size;

        static constexpr kernels::Cycles cycles(const auto&, const In& in,
                                                const Out& out) noexcept {
            return kernels::convolution_cost<T>(Sliding::between(in, out), weights, algorithm);
        }

        static void run(const auto&, const In& in, const Out& out, void* scratch,
                        const auto& epilogue, kernels::Part part) noexcept {
            Code::run(Sliding::between(in, out), in.data, out.data, static_cast<T*>(scratch),
                      epilogue, part);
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

/// How many slices a batch of outputs is cut into.
template <class S>
constexpr Index count_slices(const Extents<S>& out, Index room) noexcept {
    return kernels::conv::count_slices(out.template extent<0>(),
                                       out.template count<0, S::rank - 1>(), room);
}

/// `ConvKernelGradient` for each slice of the batch. Its result has room for the most slices there
/// can be.
template <class Sliding, Index Groups>
struct ConvKernelSlices : OpBase {
    static constexpr std::string_view name = ConvKernelGradient<Sliding, Groups>::name;
    static constexpr Role role = Role::kernel;
    static constexpr bool is_divisible = true;
    static constexpr bool is_differentiable = false;

    template <class In, class Out>
    using Unsliced =
        typename ConvKernelGradient<Sliding, Groups>::template Kernel<In, false, Out, false>;

    template <class In, class Out>
    static constexpr Index scratch_bytes(auto, In, Out) noexcept {
        return Unsliced<In, Out>::scratch_bytes;
    }

    template <class In, class Out>
    static constexpr kernels::Cycles cycles(auto slices, In in, Out out) noexcept {
        return Unsliced<In, Out>::cycles(slices, in, out);
    }

    template <class In, class Out>
    static void run(auto slices, In in, Out out, void* scratch, kernels::Part part) noexcept {
        Unsliced<In, Out>::Code::run_slices(
            Sliding::between(in, out), count_slices(out, slices.template extent<0>()), in.data,
            out.data, static_cast<typename In::Element*>(scratch), slices.data, part);
    }
};

/// Adds up the slices. It also takes what they were made from, to which its gradient flows.
template <class Sliding, Index Groups>
struct ConvKernelTotal : OpBase {
    static constexpr std::string_view name = "add_slices";
    static constexpr Role role = Role::gemm;

    template <class Slices, bool, class Out, bool>
    struct Kernel {
        static constexpr Index scratch_bytes = 0;

        static constexpr kernels::Cycles cycles(const auto&, const Slices& slices,
                                                const Out&) noexcept {
            return kernels::registers_for(slices.count(), sizeof(typename Slices::Element));
        }

        static void run(const auto&, const Slices& slices, const Out& out, void*,
                        const auto& epilogue, kernels::Part part) noexcept {
            kernels::conv::add_slices(slices.data, count_slices(out, slices.template extent<0>()),
                                      slices.template extent<1>(), slices.template extent<2>(),
                                      epilogue, part);
        }
    };

    template <int I>
    static constexpr auto gradient(auto dw, auto total, auto, auto out, auto in) noexcept {
        return ConvKernelGradient<Sliding, Groups>::template gradient < I == 2
                   ? 0
                   : 1 > (dw, total, in, out);
    }
};

template <class Sliding, Index Groups, class W, class In, class Out>
constexpr auto kernel_gradient(In in, Out out) noexcept {
    using T = typename W::Element;
    constexpr Index size = W::Shape::dims.static_size();
    constexpr Index room = kernels::conv::max_slices(size * Index{sizeof(T)});
    constexpr Index slices = is_static_shape<typename Out::Shape>
                                 ? count_slices(Extents<typename Out::Shape>{}, room)
                                 : room;
    if constexpr (slices == 1) {
        return conv_node<ConvKernelGradient<Sliding, Groups>, W>(in, out);
    } else {
        constexpr Index columns = W::Shape::dims.from_back(0).size();
        using Slices = Shape<slices, size / columns, columns>;
        return conv_node<ConvKernelTotal<Sliding, Groups>, W>(
            make_node<ConvKernelSlices<Sliding, Groups>, T, Slices>(in, out), out, in);
    }
}

}  // namespace weft::detail
