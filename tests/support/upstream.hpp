#pragma once

#include <cstddef>

#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/reshape.hpp>

namespace reference {

/// Weights for the elements of a result, so that a gradient which mixes positions up is caught.
/// None is zero, and their period divides no size in the tests.
constexpr double upstream_weight_at(std::size_t position) {
    return (static_cast<double>(position * 5 % 13) - 5.5) / 4;
}

/// The same weights as a node of the type and shape of `Like`.
template <class Like>
constexpr auto upstream_weight(Like) {
    using namespace weft::literals;
    constexpr weft::Dim count = Like::Shape::dims.element_count();
    const auto stride = weft::iota<count>() * 5_w;
    const auto flat =
        (weft::cast<typename Like::Element>(stride - stride / 13_w * 13_w) - 5.5_w) / 4_w;
    return weft::detail::reshape_to<typename Like::Shape>(flat);
}

}  // namespace reference
