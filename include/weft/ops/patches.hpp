#pragma once

#include <string_view>

#include <weft/backend/cpu/conv/patches.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/window_rule.hpp>

// Convolutions with named channels, as products of patches. The kernels of conv_ops.hpp are
// faster, but choose their method while compiling.

namespace weft::detail {

/// Forward, gives each window the channels of all its taps. Backward, adds those up again.
template <class Sliding, Direction D>
struct Patches : OpBase {
    static constexpr bool is_forward = D == Direction::forward;
    static constexpr std::string_view name = is_forward ? "im2col" : "col2im";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_divisible = true;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::first_axis;

    static constexpr kernels::Cycles cycles(auto out, auto in) noexcept {
        return kernels::registers_for(out.count() + in.count(), sizeof(*in.data)) *
               kernels::access_cost;
    }

    static void run(auto out, auto in, kernels::Part part) noexcept {
        const auto windows = Sliding::template toward<D>(in, out);
        if constexpr (is_forward) {
            kernels::conv::im2col(windows, in.extent(-1), in.data, out.data,
                                  part.of(windows.images));
        } else {
            kernels::conv::col2im(windows, out.extent(-1), in.data, out.data,
                                  part.of(windows.images));
        }
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return make_node<Patches<Sliding, opposite(D)>, typename A::Element, typename A::Shape>(dy);
    }
};

/// The patches of `in`, for a convolution whose result has shape `Out`.
template <class Sliding, class Out, class In>
constexpr auto patches_of(In in) noexcept {
    constexpr Dim depth = Sliding::taps * In::Shape::dims.from_back(0);
    return make_node<Patches<Sliding, Direction::forward>, typename In::Element,
                     ShapeFrom<Out::dims.with(Out::rank - 1, depth)>>(in);
}

template <class Sliding, class Out>
constexpr auto conv_by_patches(auto in, auto kernel) noexcept {
    return matmul(patches_of<Sliding, Out>(in), as_rows(kernel));
}

template <class Sliding, class Out, class In>
constexpr auto transposed_conv_by_patches(In in, auto kernel) noexcept {
    return make_node<Patches<Sliding, Direction::backward>, typename In::Element, Out>(
        matmul(in, matrix_transpose(as_rows(kernel))));
}

/// `in` has a channel for each filter.
template <class Sliding, class Out>
constexpr auto depthwise_conv_by_patches(auto in, auto kernel) noexcept {
    constexpr Dims taps{Sliding::taps, Out::dims.from_back(0)};
    using ByTap = ShapeFrom<Out::dims.between(0, Out::rank - 1).followed_by(taps)>;
    return sum<-2>(reshape_to<ByTap>(patches_of<Sliding, Out>(in)) *
                   reshape_to<ShapeFrom<taps>>(kernel));
}

}  // namespace weft::detail
