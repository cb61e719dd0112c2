// Checks a node's derivatives against central differences, and its batched form against a loop.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"
#include "support/upstream.hpp"

namespace gradients_test {

using namespace weft::literals;
using reference::Array;
using reference::upstream_weight;
using reference::upstream_weight_at;

using Point = std::vector<double>;

/// The only input. A second operand is made from it, so one gradient covers both.
inline constexpr auto x = weft::placeholder<"x", double, 2, 3, 3>();
inline constexpr auto mirrored = weft::matrix_transpose(x);
inline constexpr auto positive = x + 2_w;

/// No two elements are equal, and none is near a kink.
inline Point generic_point() {
    return {0.31,  -0.72, 1.13, 0.54,  -1.25, 0.86,  -0.17, 1.38,  -0.49,
            -0.93, 0.64,  0.25, -0.36, 1.07,  -1.18, 0.79,  -0.61, 1.42};
}

// Truncation errs by about step^2 and rounding by 1e-16 / step, each times values of up to 1e3.
inline constexpr double step = 1e-5;
inline constexpr double tolerance = 1e-7;

/// A node, the gradient of its weighted squares, and the gradient of that gradient's weighted sum.
/// Squaring makes the upstream gradient depend on `x`, so even a linear op's rule is
/// differentiated. Then its jvp, and that gradient for the slices `x` and `x / 2` at once.
template <class Y>
struct Case {
    const char* name;

    static constexpr auto fetches() {
        const auto first = weft::gradient(weft::square(Y{}) * upstream_weight(Y{}), x);
        const auto both = weft::detail::batched<weft::detail::ShapeOf<2>>(
            weft::list(first), weft::list(x), weft::list(weft::stack<0>(x, x / 2_w)));
        return weft::list(Y{}, first, weft::gradient(first * upstream_weight(first), x),
                          weft::jvp(Y{}, x, upstream_weight(x)), weft::get<0>(both));
    }
};

template <class Y>
constexpr Case<Y> op(const char* name, Y) {
    return {name};
}

struct Derivatives {
    Array value;
    Array first;
    Array second;
    Array tangent;
    Array batched;

    [[nodiscard]] double objective() const {
        double total = 0;
        for (std::size_t i = 0; i < value.elements.size(); ++i) {
            total += upstream_weight_at(i) * value.elements[i] * value.elements[i];
        }
        return total;
    }

    [[nodiscard]] double weighted_first() const {
        double total = 0;
        for (std::size_t i = 0; i < first.elements.size(); ++i) {
            total += upstream_weight_at(i) * first.elements[i];
        }
        return total;
    }
};

template <class... Cases>
std::vector<Derivatives> evaluate(const Point& point) {
    std::vector<Derivatives> all;
    const auto add = [&](const auto& results) {
        std::apply([&](const auto&... each) { all.push_back({reference::array_of(each)...}); },
                   results);
    };
    std::apply([&](const auto&... results) { (add(results), ...); },
               tested::eval(Cases::fetches()..., x = point));
    return all;
}

inline void check_differences(const Point& point, const std::vector<const char*>& names,
                              std::vector<Derivatives> (*evaluate_at)(const Point&)) {
    const std::vector<Derivatives> exact = evaluate_at(point);
    std::vector<Derivatives> estimated = exact;
    for (Derivatives& each : estimated) std::ranges::fill(each.tangent.elements, 0);
    Point half = point;
    for (double& element : half) element /= 2;
    const std::vector<Derivatives> at_half = evaluate_at(half);
    for (std::size_t i = 0; i < point.size(); ++i) {
        Point moved = point;
        moved[i] = point[i] + step;
        const auto above = evaluate_at(moved);
        moved[i] = point[i] - step;
        const auto below = evaluate_at(moved);
        for (std::size_t k = 0; k < names.size(); ++k) {
            estimated[k].first.elements.at(i) =
                (above[k].objective() - below[k].objective()) / (2 * step);
            estimated[k].second.elements.at(i) =
                (above[k].weighted_first() - below[k].weighted_first()) / (2 * step);
            for (std::size_t j = 0; double& element : estimated[k].tangent.elements) {
                const double rise = above[k].value.elements.at(j) - below[k].value.elements.at(j);
                element += upstream_weight_at(i) * rise / (2 * step);
                ++j;
            }
        }
    }
    for (std::size_t k = 0; k < names.size(); ++k) {
        INFO(names[k]);
        // Otherwise a NaN or a zero on both sides would pass.
        CHECK(std::isnormal(estimated[k].objective()));
        CHECK(weft::detail::is_finite(estimated[k].weighted_first()));
        reference::check_close(exact[k].first, estimated[k].first, tolerance);
        INFO("second derivative");
        reference::check_close(exact[k].second, estimated[k].second, tolerance);
        INFO("jvp");
        reference::check_close(exact[k].tangent, estimated[k].tangent, tolerance);
        INFO("vmap");
        Point in_turn = exact[k].first.elements;
        std::ranges::copy(at_half[k].first.elements, std::back_inserter(in_turn));
        reference::check_close(exact[k].batched, {{2, 2, 3, 3}, in_turn}, 1e-11);
    }
}

template <class... Cases>
void check_derivatives(const Point& point, Cases... cases) {
    check_differences(point, {cases.name...}, evaluate<Cases...>);
}

}  // namespace gradients_test
