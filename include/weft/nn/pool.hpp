#pragma once

#include <concepts>

#include <weft/nn/layer.hpp>
#include <weft/ops/pool.hpp>

// Each pooling op as a layer: the same name and options, without the input.

namespace weft {
namespace detail {

template <class A>
concept PoolOption = is_window_option<A>;

template <PoolKind Kind, class WindowShape, class... Options>
struct PoolLayer {
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode...) const noexcept {
        using Out = decltype(pooled<Kind, WindowShape>(input, Options{}...));
        if constexpr (WindowShape::rank == 1 && (std::same_as<Mode, Streaming> || ...) &&
                      !is_poisoned<Out>) {
            using S = typename Input::Shape;
            static_assert(
                detail::holds<pool_rule<WindowShape, S, Options...>.is_blockwise(
                    S::dims[1], Direction::forward)>,
                "weft: to stream, a pool needs windows without overlap or padding, and blocks "
                "that are a multiple of its stride");
        }
        return Out{};
    }
};

template <PoolKind Kind, int Rank, class... Keep>
struct GlobalPoolLayer {
    constexpr auto operator()(auto input) const noexcept {
        if constexpr (Rank == 1) {
            return globally_pooled<Kind, 1>(input, Keep{}...);
        } else {
            return globally_pooled<Kind, 1, 2>(input, Keep{}...);
        }
    }
};

}  // namespace detail

/// The layer that applies the op `max_pool1d` to [batch, time, channels], with these options.
template <detail::Index Width, detail::PoolOption... Options>
constexpr auto max_pool1d(Options...) noexcept {
    return detail::PoolLayer<detail::PoolKind::max, Shape<Width>, Options...>{};
}

/// The same for [batch, height, width, channels].
template <detail::Index Height, detail::Index Width, detail::PoolOption... Options>
constexpr auto max_pool2d(Options...) noexcept {
    return detail::PoolLayer<detail::PoolKind::max, Shape<Height, Width>, Options...>{};
}

/// The layer that applies the op `average_pool1d` to [batch, time, channels], with these options.
template <detail::Index Width, detail::PoolOption... Options>
constexpr auto average_pool1d(Options...) noexcept {
    return detail::PoolLayer<detail::PoolKind::average, Shape<Width>, Options...>{};
}

/// The same for [batch, height, width, channels].
template <detail::Index Height, detail::Index Width, detail::PoolOption... Options>
constexpr auto average_pool2d(Options...) noexcept {
    return detail::PoolLayer<detail::PoolKind::average, Shape<Height, Width>, Options...>{};
}

/// The layer that gives each channel's maximum over time: [batch, channels], unless `keep_dims`.
template <std::same_as<detail::KeepDims>... Keep>
constexpr auto global_max_pool1d(Keep...) noexcept {
    return detail::GlobalPoolLayer<detail::PoolKind::max, 1, Keep...>{};
}

/// The same over height and width.
template <std::same_as<detail::KeepDims>... Keep>
constexpr auto global_max_pool2d(Keep...) noexcept {
    return detail::GlobalPoolLayer<detail::PoolKind::max, 2, Keep...>{};
}

/// The layer that gives each channel's mean over time: [batch, channels], unless `keep_dims`.
template <std::same_as<detail::KeepDims>... Keep>
constexpr auto global_average_pool1d(Keep...) noexcept {
    return detail::GlobalPoolLayer<detail::PoolKind::average, 1, Keep...>{};
}

/// The same over height and width.
template <std::same_as<detail::KeepDims>... Keep>
constexpr auto global_average_pool2d(Keep...) noexcept {
    return detail::GlobalPoolLayer<detail::PoolKind::average, 2, Keep...>{};
}

}  // namespace weft
