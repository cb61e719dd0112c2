#pragma once

#include <weft/core/index.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/view.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Bit `i` is set for axis `i`.
using Axes = unsigned;

constexpr Axes axes_between(int begin, int end) noexcept {
    return (1U << static_cast<unsigned>(end)) - (1U << static_cast<unsigned>(begin));
}

/// The axes of `shape` along which an operand that is broadcast to it has elements of its own.
constexpr Axes varying_axes(const Dims& operand, const Dims& shape) noexcept {
    Axes axes = 0;
    for (int axis = 0; axis < shape.rank; ++axis) {
        if (operand.from_back(shape.rank - 1 - axis) != 1) axes |= axes_between(axis, axis + 1);
    }
    return axes;
}

/// Turns a flat index over the first `End` axes of a shape into one over just `Varying` of them.
template <Axes Varying, int End, class S>
[[gnu::always_inline]] constexpr Index broadcast_index(const Extents<S>& extents,
                                                       Index index) noexcept {
    constexpr Axes all = varying_axes(S::dims, S::dims) & axes_between(0, End);
    if constexpr ((Varying & all) == 0) {
        return 0;
    } else if constexpr ((Varying & all) == all) {
        return index;
    } else {
        // An empty axis has no index to turn, but the compiler would still see a division by 0.
        const Index size = extents.template extent<End - 1>();
        const Index divisor = size > 0 ? size : 1;
        const Index outer = broadcast_index<Varying, End - 1>(extents, index / divisor);
        return (Varying & axes_between(End - 1, End)) != 0 ? outer * size + index % divisor : outer;
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
