#pragma once

#include <concepts>

// A layer is anything that can be called with a node and gives a node: `dense`, an activation, a
// lambda. One that behaves differently in training also takes `weft::training`.

namespace weft {
namespace detail {

struct Training {};

template <class Mode>
concept TrainingMode = std::same_as<Mode, Training>;

/// Passes the mode on only to a layer that takes it.
template <class Layer, class Input, TrainingMode... Mode>
constexpr auto call_layer(const Layer& layer, Input input, [[maybe_unused]] Mode... mode) noexcept {
    if constexpr (std::invocable<const Layer&, Input, Mode...>) {
        return layer(input, mode...);
    } else {
        return layer(input);
    }
}

}  // namespace detail

/// `model(x, weft::training)` builds the graph for training, and `model(x)` for inference.
inline constexpr detail::Training training{};

}  // namespace weft
