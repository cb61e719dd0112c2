#pragma once

#include <algorithm>

#include <weft/core/formula.hpp>
#include <weft/core/shape.hpp>

// What a limit on every named size makes of the sizes that follow from them.

namespace weft::detail::frozen {

/// The largest that a size can be if no named size exceeds `rows`, or a little more.
constexpr Index at_most(const Dim& size, Index rows) noexcept {
    if (size.is_static()) return size.size();
    const Polynomial sum = parse(size);
    Index total = 0;
    for (int t = 0; t < sum.count; ++t) {
        Index term = sum.terms[t].coefficient;
        for (int k = 0; k < sum.terms[t].degree; ++k) term *= term > 0 ? rows : 0;
        total += term;
    }
    return std::max<Index>(total, 0);
}

constexpr Index most_elements(const Dims& dims, Index rows) noexcept {
    Index count = 1;
    for (int axis = 0; axis < dims.rank; ++axis) count *= at_most(dims[axis], rows);
    return count;
}

/// A shape when every named size is 1. A size may come out negative.
constexpr Dims for_one_row(Dims dims) noexcept {
    for (int axis = 0; axis < dims.rank; ++axis) {
        if (dims[axis].is_static()) continue;
        const Polynomial sum = parse(dims[axis]);
        Index total = 0;
        for (int t = 0; t < sum.count; ++t) total += sum.terms[t].coefficient;
        dims.at[axis] = total;
    }
    return dims;
}

}  // namespace weft::detail::frozen
