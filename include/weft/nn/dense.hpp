#pragma once

#include <concepts>

#include <weft/nn/initializers.hpp>
#include <weft/nn/layer.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/matmul.hpp>

namespace weft {
namespace detail {

struct NoBias {};

using DefaultKernel = std::remove_const_t<decltype(glorot_uniform)>;
using DefaultBias = std::remove_const_t<decltype(zeros)>;

/// Compilers leave default arguments out of their diagnostics.
template <Name Label, auto Units, class Activation = Linear, class KernelInit = DefaultKernel,
          class BiasInit = DefaultBias>
struct Dense {
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode... mode) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        using T = typename In::Element;
        constexpr Dim inputs = In::Shape::dims.from_back(0);
        constexpr bool valid = In::rank > 0 && outlasts_calls(inputs);
        static_assert(detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
                      "weft: dense needs an input whose last size is not the batch");

        if constexpr (valid) {
            const auto product =
                matmul(In{}, variable<Label + "/kernel", T, inputs, Dim(Units)>(KernelInit{}));
            if constexpr (std::same_as<BiasInit, NoBias>) {
                return call_layer<Activation>(product, mode...);
            } else {
                const auto bias = variable<Label + "/bias", T, Dim(Units)>(BiasInit{});
                return call_layer<Activation>(product + bias, mode...);
            }
        } else {
            return Poison<
                T, ShapeFrom<In::Shape::dims.between(0, In::rank - 1).followed_by({Dim(Units)})>>{};
        }
    }
};

template <Name Label, auto Units, class Activation = Silu>
struct GatedFeedForward {
    template <class Input>
    constexpr auto operator()(Input input) const noexcept {
        using Gate =
            decltype(Dense<Label + "/gate", Units, Activation, DefaultKernel, NoBias>{}(input));
        if constexpr (is_poisoned<Gate>) {
            return Poison<typename Gate::Element, ShapeFrom<dims_of<Input>>>{};
        } else {
            const auto up = Dense<Label + "/up", Units, Linear, DefaultKernel, NoBias>{}(input);
            return Dense<Label + "/down", legible<dims_of<Input>.from_back(0)>, Linear,
                         DefaultKernel, NoBias>{}(Gate{} * up);
        }
    }
};

struct Flatten {
    template <class Input>
    constexpr auto operator()(Input input) const noexcept {
        using In = decltype(operand(input));
        check_axis<0, In>();
        constexpr const Dims& dims = In::Shape::dims;
        return reshape_to<ShapeOf<dims.from_back(In::rank > 0 ? In::rank - 1 : 0),
                                  dims.between(1, In::rank).element_count()>>(In{});
    }
};

}  // namespace detail

/// In place of a bias initializer: the layer has no bias.
inline constexpr detail::NoBias no_bias{};

/// The layer `activation(matmul(x, kernel) + bias)` over the last axis of `x`. It owns the
/// variables "name/kernel" [inputs, units] and "name/bias" [units], in the element type of `x`.
/// Applying it twice shares them.
template <Name Label, Dim Units, class Activation = detail::Linear,
          class KernelInit = detail::DefaultKernel, class BiasInit = detail::DefaultBias>
constexpr auto dense(Activation = {}, KernelInit = {}, BiasInit = {}) noexcept {
    static_assert(detail::holds<detail::is_width(Units)>, "weft: dense needs at least one unit");
    static_assert(detail::holds<(!AnyNode<Activation>)>,
                  "weft: dense makes a layer from an activation; apply that to the input, as in "
                  "weft::dense<\"out\", 10>()(x)");
    constexpr auto units = detail::layer_width<Units>;
    if constexpr (AnyNode<Activation>) {
        return detail::Dense<Label, units>{}(Activation{});
    } else {
        return detail::Dense<Label, units, Activation, KernelInit, BiasInit>{};
    }
}

/// The layer `down(activation(gate(x)) * up(x))`, of three `dense` layers without biases, under
/// "name/gate", "name/up" and "name/down". It gives the shape of `x`. With `silu` it is SwiGLU.
template <Name Label, Dim Units, class Activation = detail::Silu>
constexpr auto gated_feed_forward(Activation = {}) noexcept {
    static_assert(detail::holds<detail::is_width(Units)>,
                  "weft: gated_feed_forward needs at least one unit");
    return detail::GatedFeedForward<Label, detail::layer_width<Units>, Activation>{};
}

/// The layer that keeps the first axis and merges the others.
constexpr detail::Flatten flatten() noexcept { return {}; }

}  // namespace weft
