#pragma once

#include <type_traits>

#include <weft/nn/layer.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail {

/// A node on its way through some layers.
template <class Value, class... Mode>
struct Flowing {
    Value value;

    template <class Layer>
    constexpr auto operator>>(std::type_identity<Layer>) const noexcept {
        return Flowing<decltype(call_layer<Layer>(value, Mode{}...)), Mode...>{};
    }
};

template <class... Layers>
struct Sequential {
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input, Mode...) const noexcept {
        return (Flowing<Input, Mode...>{} >> ... >> std::type_identity<Layers>{}).value;
    }

    template <class Input>
    constexpr auto operator()(Input, bool) const noexcept {
        return refuse_bool_mode<Sequential, Input>();
    }
};

template <class Layer>
struct Residual {
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode... mode) const noexcept {
        return input + call_layer<Layer>(input, mode...);
    }
};

}  // namespace detail

/// The layer that applies each of these in turn.
template <class... Layers>
constexpr auto sequential(const Layers&...) noexcept {
    return detail::Sequential<Layers...>{};
}

/// The layer `x + layer(x)`.
template <class Layer>
constexpr auto residual(const Layer&) noexcept {
    return detail::Residual<Layer>{};
}

}  // namespace weft
