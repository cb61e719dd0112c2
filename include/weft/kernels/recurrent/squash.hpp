#pragma once

// A cell's activations. In a small layer they cost as much as the product, so floats have a shorter
// form than the ops': it is within 4e-7, reaches its limits exactly, and passes NaN on.

#include <concepts>

#include <weft/kernels/lanes.hpp>
#include <weft/kernels/maths.hpp>

namespace weft::detail::kernels::recurrent {

// These are one instruction each, unless GCC sees that the limit is a constant.

template <class V>
[[gnu::always_inline]] inline V no_more_than(V limit, V a) noexcept {
    native::keep_in_register(limit.raw);
    return V::from_raw(limit.raw < a.raw ? limit.raw : a.raw);
}

template <class V>
[[gnu::always_inline]] inline V no_less_than(V limit, V a) noexcept {
    native::keep_in_register(limit.raw);
    return V::from_raw(a.raw < limit.raw ? limit.raw : a.raw);
}

/// `offset + Scale * tanh(Scale * a)`, where the offset puts the upper limit at 1.
template <double Scale, std::floating_point T, int N>
[[gnu::always_inline]] inline Lanes<T, N> squash(Lanes<T, N> a) noexcept {
    using V = Lanes<T, N>;
    const auto constant = [](double value) { return V(static_cast<T>(value)); };
    if constexpr (std::same_as<T, double>) {
        return multiply_add(tanh(a * constant(Scale)), constant(Scale), constant(1 - Scale));
    } else {
        // A minimax fit of tanh(x) / x as a ratio in x^2, up to x = 8.7. Beyond that the ratio is
        // held, so that the result overshoots, and is then cut off.
        constexpr double s = Scale * Scale;
        const V x2 = no_more_than(constant(8.7 * 8.7 / s), a * a);
        const auto series = [&](double k0, double k1, double k2, double k3, double k4) {
            V sum = multiply_add(constant(k4 * s * s * s * s), x2, constant(k3 * s * s * s));
            sum = multiply_add(sum, x2, constant(k2 * s * s));
            sum = multiply_add(sum, x2, constant(k1 * s));
            return multiply_add(sum, x2, constant(k0));
        };
        const V above =
            series(s, s * 0.134032087, s * 3.52193101e-3, s * 2.1043632e-5, s * 1.39618956e-8);
        const V below = series(1, 0.467365333, 2.59771963e-2, 3.32874423e-4, 8.02381991e-7);
        V y = a * above / below;
        if constexpr (Scale != 1) y = y + constant(1 - Scale);
        return no_more_than(V(1), no_less_than(constant(1 - 2 * Scale), y));
    }
}

template <class V>
[[gnu::always_inline]] inline V cell_tanh(V a) noexcept {
    return squash<1.0>(a);
}

template <class V>
[[gnu::always_inline]] inline V cell_sigmoid(V a) noexcept {
    return squash<0.5>(a);
}

/// The derivatives, from the functions' values.
template <class V>
[[gnu::always_inline]] inline V tanh_slope(V y) noexcept {
    return multiply_add(-y, y, V(1));
}

template <class V>
[[gnu::always_inline]] inline V sigmoid_slope(V y) noexcept {
    return y * (V(1) - y);
}

}  // namespace weft::detail::kernels::recurrent
