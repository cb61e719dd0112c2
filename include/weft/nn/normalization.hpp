#pragma once

#include <concepts>
#include <limits>
#include <string_view>
#include <type_traits>

#include <weft/graph/after.hpp>
#include <weft/graph/constant.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/hyper.hpp>
#include <weft/nn/training_flag.hpp>
#include <weft/ops/standardize.hpp>

namespace weft {
namespace detail {

/// Moves a running average by `share` of the way to a value. It starts from the latest average and
/// not from the one before the call, so several of them apply in turn.
struct AssignAverage : Write<Role::accumulate> {
    static constexpr std::string_view name = "assign_average";
    static constexpr bool is_training_only = true;
    static constexpr std::string_view device_code = "c == 0 ? a : a + (b - a) * c";

    template <class V>
    static constexpr V apply(V latest, V value, V share) noexcept {
        return kernels::select(share == V{}, latest, latest + (value - latest) * share);
    }
};

using DefaultGamma = std::remove_const_t<decltype(ones)>;

/// A variable with a number for each position along the last axis of `In`.
template <Name Label, class In>
constexpr auto per_channel(auto... arguments) noexcept {
    return variable<Label, typename In::Element, In::Shape::dims.from_back(0)>(arguments...);
}

template <Name Label, class BetaInit, class In>
constexpr auto plus_beta(In value) noexcept {
    if constexpr (std::same_as<BetaInit, NoBias>) {
        return value;
    } else {
        return value + per_channel<Label + "/beta", KindOf<In>>(BetaInit{});
    }
}

template <Name Label, class Momentum, class Epsilon, class GammaInit = DefaultGamma,
          class BetaInit = DefaultBias, class Batch = WholeBatch>
class BatchNorm {
public:
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode...) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        constexpr bool valid = In::rank >= 2 && outlasts_calls(In::Shape::dims.from_back(0));
        static_assert(detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
                      "weft: batch_norm needs an input [batch, ..., channels] whose last size is "
                      "not the batch");

        if constexpr (valid) {
            using Like = KindOf<In>;
            const auto gamma = per_channel<Label + "/gamma", Like>(GammaInit{});
            const auto mean = per_channel<Label + "/moving_mean", Like>(zeros, untrainable);
            const auto variance = per_channel<Label + "/moving_variance", Like>(ones, untrainable);
            if constexpr ((std::same_as<Mode, Training> || ...)) {
                return train(In{}, gamma, mean, variance);
            } else {
                // Both depend on variables only, so a frozen model works them out once.
                const auto scale = gamma * rsqrt(variance + hyperparameter<Like>(Epsilon{}));
                const auto shift = plus_beta<Label, BetaInit>(-(mean * scale));
                return In{} * scale + shift;
            }
        } else {
            return Poison<typename In::Element, typename In::Shape>{};
        }
    }

    template <class Input>
    constexpr auto operator()(Input, bool) const noexcept {
        return refuse_bool_mode<BatchNorm, Input>();
    }

private:
    template <class In, class Average>
    static constexpr auto train(In in, auto gamma, Average moving_mean,
                                auto moving_variance) noexcept {
        using T = typename In::Element;
        using S = typename Average::Shape;
        using Of = Moments<In, axes_between(0, In::rank - 1), Batch>;
        const auto unit = if_training<T>(Of::unit, 1_w);
        const auto centred = elementwise<Deviation>(
            in, unit, if_training<T>(Of::pivot, moving_mean), if_training<T>(Of::offset, 0_w));
        const auto factor = elementwise<InverseDeviation>(
            if_training<T>(Of::variance, moving_variance), hyperparameter<In>(Epsilon{}), unit);

        const auto mean = (Of::pivot + Of::offset) / Of::unit;
        // An infinite average would turn into NaN at the next step.
        const auto variance = minimum(Of::variance / Of::unit / Of::unit,
                                      scalar<std::numeric_limits<Computed<T>>::max()>);
        const auto share = if_training<T>(
            where(Of::count > 0_w, cast<T>(1_w - hyperparameter<In>(Momentum{})), 0_w), 0_w);

        // The gradients need this factor too, so the updates run even where the result does not.
        // On the result itself they would also cut its loop off from the next layer's.
        using Factor =
            WithEffects<std::remove_const_t<decltype(factor)>,
                        decltype(make_node<AssignAverage, T, S>(moving_mean, mean, share)),
                        decltype(make_node<AssignAverage, T, S>(moving_variance, variance, share))>;
        return plus_beta<Label, BetaInit>(centred * (gamma * Factor{}));
    }
};

template <Name Label, class Epsilon, class GammaInit = DefaultGamma, class BetaInit = DefaultBias>
struct LayerNorm {
    template <class Input>
    constexpr auto operator()(Input input) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        constexpr bool valid = In::rank > 0 && outlasts_calls(In::Shape::dims.from_back(0));
        static_assert(detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
                      "weft: layer_norm needs an input whose last size is not the batch");

        if constexpr (valid) {
            using Like = KindOf<In>;
            const auto gamma = per_channel<Label + "/gamma", Like>(GammaInit{});
            return plus_beta<Label, BetaInit>(
                standardize<-1>(In{}, hyperparameter<Like>(Epsilon{})) * gamma);
        } else {
            return Poison<typename In::Element, typename In::Shape>{};
        }
    }
};

template <Name Label, class Epsilon, class GammaInit = DefaultGamma>
struct RmsNorm {
    template <class Input>
    constexpr auto operator()(Input input) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        constexpr Dim width = In::Shape::dims.from_back(0);
        constexpr bool valid = In::rank > 0 && is_width(width);
        static_assert(detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
                      "weft: rms_norm needs an input whose last size is not the batch");

        if constexpr (valid) {
            using Like = KindOf<In>;
            // As in `Moments`, the squares are taken in a unit in which they cannot overflow.
            constexpr Axes last = axes_between(In::rank - 1, In::rank);
            const auto unit = elementwise<UnitFor<false>>(abs(reduce_given<PeakOf, last>(In{})));
            const auto squares =
                reduce_given<SumOfSquares, last>(In{}, unit, zeros_like(unit), zeros_like(unit));
            const auto factor =
                elementwise<InverseDeviation>(squares / size_node<typename In::Element, width>(),
                                              hyperparameter<Like>(Epsilon{}), unit);
            return In{} * expand_dims<-1>(unit) * expand_dims<-1>(factor) *
                   per_channel<Label + "/gamma", Like>(GammaInit{});
        } else {
            return Poison<typename In::Element, typename In::Shape>{};
        }
    }
};

}  // namespace detail

/// The layer `gamma * (x - mean) / sqrt(variance + epsilon) + beta`, for each channel of the last
/// axis. In training the statistics are the batch's, and computing the layer also updates their
/// averages: `average = momentum * average + (1 - momentum) * statistic`. Otherwise they are those
/// averages. It owns "name/gamma", "name/beta", "name/moving_mean" and "name/moving_variance".
template <Name Label, class Momentum = decltype(0.99_w), class Epsilon = decltype(1e-3_w),
          class GammaInit = detail::DefaultGamma, class BetaInit = detail::DefaultBias>
constexpr auto batch_norm(Momentum = {}, Epsilon = {}, GammaInit = {}, BetaInit = {}) noexcept {
    using detail::Hyper;
    if constexpr (detail::Adaptable<Momentum>) {
        static_assert(detail::holds<(Momentum::value >= 0 && Momentum::value <= 1)>,
                      "weft: batch_norm takes a momentum from 0 to 1");
    }
    return detail::BatchNorm<Label, Hyper<Momentum>, Hyper<Epsilon>, GammaInit, BetaInit>{};
}

/// The same formula with the statistics of each row along the last axis, in every mode. It owns
/// "name/gamma" and "name/beta".
template <Name Label, class Epsilon = decltype(1e-3_w), class GammaInit = detail::DefaultGamma,
          class BetaInit = detail::DefaultBias>
constexpr auto layer_norm(Epsilon = {}, GammaInit = {}, BetaInit = {}) noexcept {
    return detail::LayerNorm<Label, detail::Hyper<Epsilon>, GammaInit, BetaInit>{};
}

/// The layer `gamma * x / sqrt(mean(square(x)) + epsilon)`, along the last axis. It owns
/// "name/gamma".
template <Name Label, class Epsilon = decltype(1e-6_w), class GammaInit = detail::DefaultGamma>
constexpr auto rms_norm(Epsilon = {}, GammaInit = {}) noexcept {
    return detail::RmsNorm<Label, detail::Hyper<Epsilon>, GammaInit>{};
}

}  // namespace weft
