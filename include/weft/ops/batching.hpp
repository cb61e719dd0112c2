#pragma once

#include <weft/ops/reshape.hpp>
#include <weft/ops/transpose.hpp>

// What the ops' rules for `vmap` share. A mapped value has its slices along a new first axis. A
// rule `batch<IsMapped...>(y, operands...)` gives a node like `y`, which has that axis.

namespace weft::detail {

/// An operand with the first axis of `Y`, along which a shared one is repeated.
template <bool IsMapped, class Y, class A>
constexpr auto with_slices(A a) noexcept {
    if constexpr (IsMapped) {
        return a;
    } else {
        return stretch_to<ShapeFrom<Dims{Y::Shape::dims[0]}.followed_by(A::Shape::dims)>>(a);
    }
}

/// An operand that broadcasts against `Y` as each of its slices would.
template <bool IsMapped, class Y, class A>
constexpr auto aligned_with(A a) noexcept {
    if constexpr (IsMapped && A::rank < Y::rank) {
        constexpr const Dims& dims = A::Shape::dims;
        constexpr Dims ones = Dims{dims[0], 1, 1, 1, 1, 1}.between(0, 1 + Y::rank - A::rank);
        return reshape_to<ShapeFrom<ones.followed_by(dims.between(1, A::rank))>>(a);
    } else {
        return a;
    }
}

/// `a`, with axis `From` moved to position `To`, one of which is 0.
template <int From, int To, class A>
constexpr auto move_axis(A a) noexcept {
    constexpr auto source = [](int axis) {
        if (axis == To) return From;
        return axis > (From > To ? From : To) ? axis : axis + (From == 0 ? 1 : -1);
    };
    return [=]<int... I>(std::integer_sequence<int, I...>) {
        if constexpr (From == To) {
            return a;
        } else {
            return transpose<source(I)...>(a);
        }
    }(std::make_integer_sequence<int, A::rank>{});
}

}  // namespace weft::detail
