#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/fold_left.hpp>

#include <weft/nn/layer.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail {

template <class... Layers>
struct Sequential {
    boost::hana::basic_tuple<Layers...> layers;

    template <class Input, TrainingMode... Mode>
    constexpr auto operator()(Input input, Mode...) const noexcept {
        return boost::hana::fold_left(layers, input, [](auto so_far, const auto& layer) {
            return call_layer(layer, so_far, Mode{}...);
        });
    }
};

template <class Layer>
struct Residual {
    [[no_unique_address]] Layer layer;

    template <class Input, TrainingMode... Mode>
    constexpr auto operator()(Input input, Mode... mode) const noexcept {
        return input + call_layer(layer, input, mode...);
    }
};

}  // namespace detail

/// The layer that applies each of these in turn.
template <class... Layers>
constexpr auto sequential(Layers... layers) noexcept {
    return detail::Sequential<Layers...>{boost::hana::make_basic_tuple(layers...)};
}

/// The layer `x + layer(x)`.
template <class Layer>
constexpr auto residual(Layer layer) noexcept {
    return detail::Residual<Layer>{layer};
}

}  // namespace weft
