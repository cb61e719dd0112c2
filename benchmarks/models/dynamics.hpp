// Small functions with exact derivatives, as control and vision have them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

#include <weft/frozen.hpp>

namespace dynamics {

using namespace weft::literals;

/// From 0.1 to 0.5.
template <std::size_t Count>
std::array<double, Count> some_numbers() {
    std::array<double, Count> numbers{};
    for (double position = Count; double& number : numbers)
        number = 0.3 + 0.2 * std::sin(position++);
    return numbers;
}

bool agree(const auto& a, const auto& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](double left, double right) {
        return std::abs(left - right) <= 1e-9 * std::max(std::abs(right), 1.0);
    });
}

/// The elements of a vector, as a list of scalars.
template <class Vector>
constexpr auto elements(Vector vector) {
    return [=]<int... I>(std::integer_sequence<int, I...>) {
        return weft::list(weft::squeeze<0>(weft::slice<0, I, I + 1>(vector))...);
    }(std::make_integer_sequence<int, Vector::Shape::dims[0].size()>{});
}

/// A quadrotor's rates of change. Its state is a position, a unit quaternion, a velocity and a
/// body's angular velocity. The controls are the rotors' thrusts.
constexpr auto rates(auto state, auto controls) {
    const auto [px, py, pz, qw, qx, qy, qz, vx, vy, vz, wx, wy, wz] = elements(state);
    const auto [u0, u1, u2, u3] = elements(controls);
    const auto lift = (u0 + u1 + u2 + u3) / 0.8_w;
    return weft::stack<0>(
        vx, vy, vz,  //
        -0.5_w * (qx * wx + qy * wy + qz * wz), 0.5_w * (qw * wx + qy * wz - qz * wy),
        0.5_w * (qw * wy - qx * wz + qz * wx), 0.5_w * (qw * wz + qx * wy - qy * wx),
        2_w * (qx * qz + qw * qy) * lift - 0.1_w * vx,
        2_w * (qy * qz - qw * qx) * lift - 0.1_w * vy,
        (1_w - 2_w * (qx * qx + qy * qy)) * lift - 0.1_w * vz - 9.81_w,
        (0.17_w * (u1 - u3) - 0.003_w * wy * wz) / 0.0045_w,
        (0.17_w * (u2 - u0) + 0.0035_w * wx * wz) / 0.005_w,
        (0.016_w * (u0 - u1 + u2 - u3) - 0.0005_w * wx * wy) / 0.008_w);
}

/// One step of Runge and Kutta's method, and its Jacobians for the state and the controls.
inline constexpr auto linearized_step = [](auto state, auto controls) {
    constexpr auto dt = 0.02_w;
    const auto k1 = rates(state, controls);
    const auto k2 = rates(state + dt / 2_w * k1, controls);
    const auto k3 = rates(state + dt / 2_w * k2, controls);
    const auto k4 = rates(state + dt * k3, controls);
    const auto next = state + dt / 6_w * (k1 + 2_w * k2 + 2_w * k3 + k4);
    return weft::list(next, weft::jacobian(next, state), weft::jacobian(next, controls));
};

constexpr auto cross(auto a, auto b) {
    const auto [ax, ay, az] = elements(a);
    const auto [bx, by, bz] = elements(b);
    return weft::stack<0>(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx);
}

/// How far from a `pixel` a camera sees a point, and the Jacobians for both. A camera is a rotation
/// vector, a translation, a focal length and two terms of distortion.
inline constexpr auto linearized_residual = [](auto camera, auto point, auto pixel) {
    const auto rotation = weft::slice<0, 0, 3>(camera);
    const auto [focal, k1, k2] = elements(weft::slice<0, 6>(camera));
    const auto angle = weft::sqrt(weft::sum(rotation * rotation));
    const auto axis = rotation / angle;
    const auto seen = point * weft::cos(angle) + cross(axis, point) * weft::sin(angle) +
                      axis * (weft::sum(axis * point) * (1_w - weft::cos(angle))) +
                      weft::slice<0, 3, 6>(camera);
    const auto flat = -weft::slice<0, 0, 2>(seen) / weft::slice<0, 2>(seen);
    const auto radius = weft::sum(flat * flat);
    const auto residual = focal * (1_w + radius * (k1 + k2 * radius)) * flat - pixel;
    return weft::list(residual, weft::jacobian(residual, camera), weft::jacobian(residual, point));
};

}  // namespace dynamics
