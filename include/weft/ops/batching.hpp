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

template <bool IsMapped, class Y, class A, bool = (IsMapped && A::rank < Y::rank)>
struct Alignment {
    using Type = A;
};

/// With ones after the first axis.
template <int Rank, class S>
struct PaddedShape : ShapeBuilder<Dims{S::dims[0], 1, 1, 1, 1, 1}
                                      .between(0, 1 + Rank - S::rank)
                                      .followed_by(S::dims.between(1, S::rank))> {};

template <bool IsMapped, class Y, class A>
struct Alignment<IsMapped, Y, A, true> {
    using Type = MakeNode<Reshape, typename A::Element,
                          typename PaddedShape<Y::rank, typename A::Shape>::Type, A>;
};

/// An operand that broadcasts against `Y` as each of its slices would.
template <bool IsMapped, class Y, class A>
using Aligned = typename Alignment<IsMapped, Y, A>::Type;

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
