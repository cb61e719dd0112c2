#pragma once

#include <concepts>

#include <weft/nn/layer.hpp>
#include <weft/ops/pad.hpp>

namespace weft {
namespace detail {

/// `Cells` are the sizes before and after each axis between the batch and the channels.
template <class Fill, Index... Cells>
struct PadLayer {
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode...) const noexcept {
        using In = decltype(operand(input));
        constexpr Index cells[] = {Cells...};
        constexpr int rank = sizeof...(Cells) / 2;
        constexpr bool fits = In::rank == rank + 2;
        static_assert(detail::holds<(fits || is_poisoned<In>)>,
                      "weft: pad1d takes [batch, time, channels], and pad2d takes [batch, height, "
                      "width, channels]");
        if constexpr (!fits) {
            return Poison<typename In::Element, typename In::Shape>{};
        } else if constexpr (rank == 1) {
            static_assert(
                detail::holds<(!(std::same_as<Mode, Streaming> || ...) || ((Cells == 0) && ...))>,
                "weft: in a stream, pad1d would pad every block; give the convolution "
                "causal_padding instead");
            return pad<1, cells[0], cells[1]>(In{}, Fill{});
        } else {
            return pad<1, cells[0], cells[1]>(pad<2, cells[2], cells[3]>(In{}, Fill{}), Fill{});
        }
    }
};

}  // namespace detail

/// The layer that pads the time of [batch, time, channels], with any fill that `pad` takes.
template <detail::Index Before, detail::Index After, class Fill = detail::ZeroFill>
constexpr auto pad1d(Fill = {}) noexcept {
    return detail::PadLayer<Fill, Before, After>{};
}

/// The same for the height and width of [batch, height, width, channels].
template <detail::Index Top, detail::Index Bottom, detail::Index Left, detail::Index Right,
          class Fill = detail::ZeroFill>
constexpr auto pad2d(Fill = {}) noexcept {
    return detail::PadLayer<Fill, Top, Bottom, Left, Right>{};
}

}  // namespace weft
