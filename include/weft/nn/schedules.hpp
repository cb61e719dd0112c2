#pragma once

#include <concepts>
#include <numbers>

#include <weft/ops/cast.hpp>
#include <weft/ops/maths.hpp>

// Learning rates as functions of a step, with Keras's formulas. Each is a scalar node, a `float`
// unless the rate is a `double`. As an operand, the step has its value from before the update.

namespace weft {
namespace detail {

struct Staircase {};

/// How many periods have passed, in the type of `Rate`.
template <class Rate, std::same_as<Staircase>... Flag>
constexpr auto periods(auto step, auto period, Flag...) noexcept {
    using T = CommonReal<Rate>;
    const auto fraction = cast<T>(step) / cast<T>(period);
    if constexpr (sizeof...(Flag) > 0) {
        return floor(fraction);
    } else {
        return fraction;
    }
}

}  // namespace detail

/// The last argument of a decay: it moves only at the end of each period.
inline constexpr detail::Staircase staircase{};

/// `rate * factor^(step / period)`.
template <class Rate, std::same_as<detail::Staircase>... Flag>
constexpr auto exponential_decay(Rate rate, auto step, auto period, auto factor,
                                 Flag... flag) noexcept {
    return rate * pow(factor, detail::periods<Rate>(step, period, flag...));
}

/// `rate / (1 + factor * step / period)`.
template <class Rate, std::same_as<detail::Staircase>... Flag>
constexpr auto inverse_time_decay(Rate rate, auto step, auto period, auto factor,
                                  Flag... flag) noexcept {
    return rate / (1_w + factor * detail::periods<Rate>(step, period, flag...));
}

/// Half a cosine wave from `rate` down to `alpha * rate` at step `period`, where it stays.
template <class Rate, class Alpha = decltype(0_w)>
constexpr auto cosine_decay(Rate rate, auto step, auto period, Alpha alpha = {}) noexcept {
    const auto done = minimum(detail::periods<Rate>(step, period), 1_w);
    const auto wave = 0.5_w * (1_w + cos(done * Literal<std::numbers::pi>{}));
    return rate * (wave * (1_w - alpha) + alpha);
}

/// `(rate - end) * (1 - step / period)^power + end`, which stays at `end` after step `period`.
template <class Rate, class End = decltype(1e-4_w), class Power = decltype(1_w)>
constexpr auto polynomial_decay(Rate rate, auto step, auto period, End end = {},
                                Power power = {}) noexcept {
    const auto left = 1_w - minimum(detail::periods<Rate>(step, period), 1_w);
    return (rate - end) * pow(left, power) + end;
}

/// `rate`, which may be a schedule, scaled up from 0 in a straight line until step `period`.
template <class Rate>
constexpr auto linear_warmup(Rate rate, auto step, auto period) noexcept {
    return rate * minimum(detail::periods<Rate>(step, period), 1_w);
}

/// Rates with boundaries between them: `piecewise_constant(step, 0.1_w, 100_w, 0.01_w)` is 0.1 up
/// to and including step 100, and 0.01 after it.
template <class Rate, class... Rest>
constexpr auto piecewise_constant([[maybe_unused]] auto step, Rate rate, Rest... rest) noexcept {
    static_assert(detail::holds<(sizeof...(Rest) % 2 == 0)>,
                  "weft: piecewise_constant takes rates with a boundary between each two");
    if constexpr (sizeof...(Rest) == 0 || sizeof...(Rest) % 2 != 0) {
        return rate;
    } else {
        return [=](auto boundary, auto... later) {
            return where(step <= boundary, rate, piecewise_constant(step, later...));
        }(rest...);
    }
}

}  // namespace weft
