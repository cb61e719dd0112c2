#pragma once

#include <weft/core/index.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/view.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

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
