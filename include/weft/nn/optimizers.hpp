#pragma once

#include <concepts>

#include <weft/nn/adam.hpp>
#include <weft/nn/optimizer.hpp>

// Keras's formulas, defaults and order of arguments. Every hyper-parameter is a literal or any
// scalar node. Two optimizers of one kind on the same variable need different names.

namespace weft {
namespace detail {

struct Nesterov {};
struct Centered {};

template <class Rate, class Momentum, bool LooksAhead>
struct SgdRule {
    static constexpr bool rests_at_zero = is_off<Momentum>;

    template <Name Label, class V>
    static constexpr auto update(V weight, auto gradient) noexcept {
        const auto descent = gradient * hyperparameter<V>(Rate{});
        if constexpr (is_off<Momentum>) {
            return weight.template assign_sub<Label>(descent);
        } else {
            const auto momentum = hyperparameter<V>(Momentum{});
            const auto m = slot<Label, "momentum", V>(0_w);
            const auto velocity = m.assign(m * momentum - descent);
            if constexpr (LooksAhead) {
                return weight.assign_add(velocity * momentum - descent);
            } else {
                return weight.assign_add(velocity);
            }
        }
    }
};

template <class Rate, class Rho, class Momentum, class Epsilon, bool IsCentered>
struct RmsPropRule {
    static constexpr bool rests_at_zero = false;

    template <Name Label, class V>
    static constexpr auto update(V weight, auto gradient) noexcept {
        const auto descent = gradient * hyperparameter<V>(Rate{}) /
                             sqrt(variance<Label, V>(gradient) + hyperparameter<V>(Epsilon{}));
        if constexpr (is_off<Momentum>) {
            return weight.assign_sub(descent);
        } else {
            const auto m = slot<Label, "momentum", V>(0_w);
            return weight.assign_sub(m.assign(m * hyperparameter<V>(Momentum{}) + descent));
        }
    }

    template <Name Label, Name Part, class V>
    static constexpr auto average(auto value) noexcept {
        const auto rho = hyperparameter<V>(Rho{});
        const auto so_far = slot<Label, Part, V>(0_w);
        return so_far.assign(so_far * rho + value * (1_w - rho));
    }

    template <Name Label, class V>
    static constexpr auto variance(auto gradient) noexcept {
        const auto mean_square = average<Label, "mean_square", V>(square(gradient));
        if constexpr (IsCentered) {
            return mean_square - square(average<Label, "mean", V>(gradient));
        } else {
            return mean_square;
        }
    }
};

template <class Rate, class Initial, class Epsilon>
struct AdagradRule {
    static constexpr bool rests_at_zero = true;

    template <Name Label, class V>
    static constexpr auto update(V weight, auto gradient) noexcept {
        const auto a = slot<Label, "accumulator", V>(hyperparameter<V>(Initial{}));
        const auto total = a.assign(a + square(gradient));
        return weight.assign_sub(gradient * hyperparameter<V>(Rate{}) /
                                 sqrt(total + hyperparameter<V>(Epsilon{})));
    }
};

}  // namespace detail

/// The last argument of `sgd`: Nesterov's momentum.
inline constexpr detail::Nesterov nesterov{};

/// The last argument of `rmsprop`: divide by the gradient's deviation, not its root mean square.
inline constexpr detail::Centered centered{};

/// `m = momentum * m - rate * g`, then `w += m`, or with `nesterov` `w += momentum * m - rate * g`.
template <Name Label = "sgd", class Rate = decltype(0.01_w), class Momentum = decltype(0_w),
          std::same_as<detail::Nesterov>... Flag>
constexpr auto sgd(Rate = {}, Momentum = {}, Flag...) noexcept {
    using detail::Hyper;
    return Optimizer<Label, detail::SgdRule<Hyper<Rate>, Hyper<Momentum>, (sizeof...(Flag) > 0)>>{};
}

/// `v = rho * v + (1 - rho) * g^2`, then `w -= rate * g / sqrt(v + epsilon)`.
template <Name Label = "rmsprop", class Rate = decltype(1e-3_w), class Rho = decltype(0.9_w),
          class Momentum = decltype(0_w), class Epsilon = decltype(1e-7_w),
          std::same_as<detail::Centered>... Flag>
constexpr auto rmsprop(Rate = {}, Rho = {}, Momentum = {}, Epsilon = {}, Flag...) noexcept {
    using detail::Hyper;
    return Optimizer<Label, detail::RmsPropRule<Hyper<Rate>, Hyper<Rho>, Hyper<Momentum>,
                                                Hyper<Epsilon>, (sizeof...(Flag) > 0)>>{};
}

/// `a += g^2`, from `initial`, then `w -= rate * g / sqrt(a + epsilon)`.
template <Name Label = "adagrad", class Rate = decltype(1e-3_w), class Initial = decltype(0.1_w),
          class Epsilon = decltype(1e-7_w)>
constexpr auto adagrad(Rate = {}, Initial = {}, Epsilon = {}) noexcept {
    using detail::Hyper;
    return Optimizer<Label, detail::AdagradRule<Hyper<Rate>, Hyper<Initial>, Hyper<Epsilon>>>{};
}

}  // namespace weft
