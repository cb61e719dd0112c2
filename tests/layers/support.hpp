#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <weft/autodiff/gradient.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/runtime/session.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"
#include "support/upstream.hpp"

namespace layers_test {

using namespace weft::literals;
using reference::Array;
using reference::Section;
using weft::dynamic;
using weft::placeholder;

using Arrays = std::vector<Array>;
using Point = std::vector<double>;

template <class... Values>
Arrays arrays_of(const std::tuple<Values...>& values) {
    return std::apply([](const auto&... value) { return Arrays{reference::array_of(value)...}; },
                      values);
}

template <class... Nodes>
std::vector<std::string> names_of(weft::List<Nodes...>) {
    return {std::string(weft::detail::record_of<Nodes>.title())...};
}

/// Gives each variable the value of that name in a section.
template <class... V>
void assign_from(Section section, auto& session, weft::List<V...>) {
    (session[V{}].assign(
         section.take(std::string(V::name.view())).template as<typename V::Element>()),
     ...);
}

/// A node, then the gradient of its weighted sum for each target.
constexpr auto with_gradients(auto node, auto targets) {
    return weft::join(weft::list(node),
                      weft::gradients(node * reference::upstream_weight(node), targets));
}

inline double weighted_sum(const Array& value) {
    double total = 0;
    for (std::size_t i = 0; i < value.elements.size(); ++i) {
        total += reference::upstream_weight_at(i) * value.elements[i];
    }
    return total;
}

/// Checks that result `of + 1` is the gradient of the weighted sum of result `of`.
inline void check_differences(const Point& point, std::size_t of,
                              const std::function<Arrays(const Point&)>& evaluate) {
    constexpr double step = 1e-6;
    const Array exact = evaluate(point).at(of + 1);
    Array estimated = exact;
    for (std::size_t i = 0; i < point.size(); ++i) {
        Point moved = point;
        moved[i] = point[i] + step;
        const double above = weighted_sum(evaluate(moved)[of]);
        moved[i] = point[i] - step;
        estimated.elements.at(i) = (above - weighted_sum(evaluate(moved)[of])) / (2 * step);
    }
    INFO("finite differences of result " << of);
    CHECK(std::isnormal(weighted_sum(estimated)));
    reference::check_close(exact, estimated, 1e-6);
}

/// Checks the results of `with_gradients` against Keras's.
inline void check_keras(Section& section, const std::string& name,
                        const std::vector<std::string>& targets, std::span<const Array> results) {
    constexpr double tolerance = 1e-6;  // Keras rounds some constants to float.
    INFO(name);
    reference::check_close(results[0], section.take(name), tolerance);
    const std::string prefix = name + "/";
    for (std::size_t i = 0; i < targets.size(); ++i) {
        INFO(targets[i]);
        reference::check_close(results[i + 1], section.take(prefix + targets[i]), tolerance);
    }
}

}  // namespace layers_test
