#pragma once

#include <cstdint>
#include <limits>
#include <numbers>
#include <string_view>

#include <weft/nn/optimizer.hpp>

namespace weft {
namespace detail {

// Spelled with operators, these formulas would double the nodes of a training graph, and its
// time to compile. The loops are the same either way.

struct Blend : WithoutGradient<"blend", Domain::reals> {
    static constexpr std::string_view device_code = "a + (b - a) * c";

    static constexpr auto apply(auto mean, auto value, auto share) noexcept {
        return mean + (value - mean) * share;
    }
};

struct BlendSquare : WithoutGradient<"blend_square", Domain::reals> {
    static constexpr std::string_view device_code = "a + (b * b - a) * c";

    static constexpr auto apply(auto mean, auto value, auto share) noexcept {
        return Blend::apply(mean, value * value, share);
    }
};

/// Its first operand is an integer.
struct AdamRate : WithoutGradient<"adam_rate", Domain::reals> {
    static constexpr std::string_view device_code =
        "b * sqrt(1 - pow(d, (T)a)) / (1 - pow(c, (T)a))";

    template <class T>
    using Single = kernels::Single<T>;

    template <class T>
    static Single<T> apply(auto count, Single<T> rate, Single<T> beta1, Single<T> beta2) noexcept {
        const Single<T> step = kernels::convert<T>(count);
        return rate * kernels::sqrt(bias(beta2, step)) / bias(beta1, step);
    }

    /// `1 - beta^step`, which in time rounds to 1. The logarithm of a literal costs nothing.
    template <class T>
    static Single<T> bias(Single<T> beta, Single<T> step) noexcept {
        constexpr T negligible = -(std::numeric_limits<T>::digits + 1) * std::numbers::ln2_v<T>;
        const Single<T> exponent = step * kernels::log(beta);
        return exponent[0] < negligible ? Single<T>(1) : -kernels::expm1(exponent);
    }
};

struct AdamDescent : WithoutGradient<"adam_descent", Domain::reals> {
    static constexpr std::string_view device_code = "a * c / (sqrt(b) + d)";

    static auto apply(auto mean, auto mean_square, auto rate, auto epsilon) noexcept {
        return mean * rate / (kernels::sqrt(mean_square) + epsilon);
    }
};

template <class Rate, class Decay, class Beta1, class Beta2, class Epsilon>
struct AdamRule {
    static constexpr bool rests_at_zero = false;

    template <Name Label, class V>
    static constexpr auto update(V weight, auto gradient) noexcept {
        using Like = KindOf<V>;
        using T = typename V::Element;
        const auto rate = hyperparameter<Like>(Rate{});
        const auto beta1 = hyperparameter<Like>(Beta1{});
        const auto beta2 = hyperparameter<Like>(Beta2{});
        const auto t =
            StateFor<Label, "step", V, std::int64_t, Shape<>, Literal<0>>{}.assign_add(1_w);

        const auto m = slot<Label, "m", V>(0_w);
        const auto v = slot<Label, "v", V>(0_w);
        const auto descent = elementwise<AdamDescent>(
            m.assign(elementwise<Blend>(m, gradient, 1_w - beta1)),
            v.assign(elementwise<BlendSquare>(v, gradient, 1_w - beta2)),
            make_node<AdamRate, T, Shape<>>(t, cast<T>(rate), cast<T>(beta1), cast<T>(beta2)),
            hyperparameter<Like>(Epsilon{}));
        if constexpr (is_off<Decay>) {
            return weight.assign_sub(descent);
        } else {
            return weight.assign_sub(descent + weight * (rate * hyperparameter<Like>(Decay{})));
        }
    }
};

}  // namespace detail

/// Adam, after `w -= rate * decay * w`.
template <Name Label = "adamw", class Rate = decltype(1e-3_w), class Decay = decltype(0.004_w),
          class Beta1 = decltype(0.9_w), class Beta2 = decltype(0.999_w),
          class Epsilon = decltype(1e-7_w)>
constexpr auto adamw(Rate = {}, Decay = {}, Beta1 = {}, Beta2 = {}, Epsilon = {}) noexcept {
    using detail::Hyper;
    return Optimizer<Label, detail::AdamRule<Hyper<Rate>, Hyper<Decay>, Hyper<Beta1>, Hyper<Beta2>,
                                             Hyper<Epsilon>>>{};
}

/// With running means `m` of `g` and `v` of `g^2`, at step `t`:
/// `w -= rate * sqrt(1 - beta2^t) / (1 - beta1^t) * m / (sqrt(v) + epsilon)`.
template <Name Label = "adam", class Rate = decltype(1e-3_w), class Beta1 = decltype(0.9_w),
          class Beta2 = decltype(0.999_w), class Epsilon = decltype(1e-7_w)>
constexpr auto adam(Rate rate = {}, Beta1 beta1 = {}, Beta2 beta2 = {},
                    Epsilon epsilon = {}) noexcept {
    return adamw<Label>(rate, 0_w, beta1, beta2, epsilon);
}

}  // namespace weft
