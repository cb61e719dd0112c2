#pragma once

#include <concepts>
#include <utility>

#include <weft/graph/operand.hpp>

// A layer is anything that can be called with a node and gives a node: `dense`, an activation, a
// lambda. One that behaves differently in training or in streaming also takes that mode.
//
// What a layer gives is a type, so layers that hold others keep only their types. They also stay
// clear of generic algorithms, each of whose frames would spell out the whole model in an error.

namespace weft {
namespace detail {

struct Training {};
struct Streaming {};

template <class Mode>
concept LayerMode = std::same_as<Mode, Training> || std::same_as<Mode, Streaming>;

template <class Layer, class... Arguments>
using Applied = decltype(std::declval<const Layer&>()(Arguments{}...));

template <class Layer, class... Arguments>
concept CallableWith = requires { typename Applied<Layer, Arguments...>; };

/// Passes the mode on only to a layer that takes it.
template <class Layer, class Input, LayerMode... Mode>
constexpr auto call_layer(Input, Mode...) noexcept {
    if constexpr (CallableWith<Layer, Input, Mode...>) {
        return Applied<Layer, Input, Mode...>{};
    } else if constexpr (CallableWith<Layer, Input>) {
        return Applied<Layer, Input>{};
    } else {
        static_assert(detail::holds<never<Layer>>,
                      "weft: a layer or an activation must be callable with one node: an object "
                      "such as weft::relu, or the result of a call such as weft::flatten()");
        return Poison<float, ShapeFrom<dims_of<Input>>>{};
    }
}

/// For `layer(x, true)`, as in Keras.
template <class Layer, class Input>
constexpr auto refuse_bool_mode() noexcept {
    static_assert(detail::holds<never<Layer>>,
                  "weft: the mode is part of the graph; write model(x, weft::training) to train, "
                  "and model(x) to infer");
    return Applied<Layer, Input>{};
}

}  // namespace detail

/// `model(x, weft::training)` builds the graph for training, and `model(x)` for inference.
inline constexpr detail::Training training{};

/// `model(x, weft::streaming)` infers on one block of a long sequence. Layers with a memory carry
/// it from call to call, in variables that are not trained, and that only `fit` saves.
inline constexpr detail::Streaming streaming{};

}  // namespace weft
