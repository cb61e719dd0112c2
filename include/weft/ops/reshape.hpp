#pragma once

#include <concepts>
#include <optional>
#include <string_view>

#include <weft/graph/containers.hpp>
#include <weft/ops/elementwise.hpp>
#include <weft/ops/extent.hpp>

// Ops that show the same elements in another shape. Only `broadcast_to` may cost a step.

namespace weft {
namespace detail {

template <class S, class A>
constexpr auto reshape_to(A a) noexcept;

struct Reshape : OpBase {
    static constexpr std::string_view name = "reshape";
    static constexpr Role role = Role::view;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return reshape_to<typename A::Shape>(dy);
    }
};

template <class S, class A>
constexpr auto reshape_to(A a) noexcept {
    if constexpr (std::same_as<S, typename A::Shape>) {
        return typename A::Handle{};
    } else {
        return make_node<Reshape, typename A::Element, S>(a);
    }
}

struct BroadcastTo : Elementwise<"broadcast_to", Domain::any> {
    static constexpr Shortcut shortcut = Shortcut::broadcast;
    static constexpr bool only_moves = true;
    static constexpr std::string_view device_code = "a";

    static constexpr auto apply(auto a) noexcept { return a; }

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return dy;
    }
};

template <class S, class A>
constexpr auto stretch_to(A a) noexcept {
    if constexpr (std::same_as<S, typename A::Shape>) {
        return typename A::Handle{};
    } else {
        return make_node<BroadcastTo, typename A::Element, S>(a);
    }
}

struct StopGradient : OpBase {
    static constexpr std::string_view name = "stop_gradient";
    static constexpr Role role = Role::view;
    static constexpr bool is_differentiable = false;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
};

/// `to` with its one -1, if any, replaced by the size that keeps the element count of `from`.
constexpr Dims complete(Dims from, const Dims& to) noexcept {
    int open = none;
    Dim divisor = 1;
    for (int axis = 0; axis < to.rank; ++axis) {
        if (to[axis] == -1 && open == none) {
            open = axis;
            continue;
        }
        // Equal sizes cancel whole, which covers formulas that could not be divided by.
        int twin = 0;
        while (twin < from.rank && from[twin] != to[axis]) ++twin;
        if (twin < from.rank) {
            from.at[twin] = 1;
        } else {
            divisor = divisor * to[axis];
        }
    }
    if (open == none) return to;
    return to.with(open, divide_exactly(from.element_count(), divisor).value_or(Dim(-1)));
}

constexpr Dims with_axis_of_one(const Dims& dims, int axis) noexcept {
    return dims.between(0, axis).followed_by({1}).followed_by(dims.between(axis, dims.rank));
}

}  // namespace detail

/// The same elements with other sizes. One size may be -1, and is then worked out:
/// `reshape<-1, 8>(a)` of [batch, time, 8] is [batch * time, 8].
template <Dim... Sizes, class A>
constexpr auto reshape(A a) noexcept {
    using In = decltype(detail::operand(a));
    constexpr detail::Dims to = detail::complete(In::Shape::dims, {Sizes...});
    constexpr bool valid = to.is_valid() && to.count_hash() == In::Shape::dims.count_hash();
    static_assert(
        detail::holds<(valid || detail::is_poisoned<In>), detail::shape_text<typename In::Shape>>,
        "weft: reshape must keep the number of elements, in at most 6 axes; one size "
        "may be -1, to have it worked out");
    if constexpr (valid) {
        return detail::reshape_to<detail::ShapeFrom<to>>(In{});
    } else {
        return detail::Poison<typename In::Element, detail::ShapeFrom<to>>{};
    }
}

/// Inserts an axis of size 1, so that it becomes axis `Axis` of the result.
template <int Axis, class A>
constexpr auto expand_dims(A a) noexcept {
    using In = decltype(detail::operand(a));
    constexpr bool valid = detail::is_axis(Axis, In::rank + 1) && In::rank < detail::max_rank;
    static_assert(valid, "weft: expand_dims needs an axis of its result, which has at most 6");
    if constexpr (valid) {
        constexpr int axis = detail::resolve_axis(Axis, In::rank + 1);
        return detail::reshape_to<
            detail::ShapeFrom<detail::with_axis_of_one(In::Shape::dims, axis)>>(In{});
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

/// Removes an axis of size 1.
template <int Axis, class A>
constexpr auto squeeze(A a) noexcept {
    using In = decltype(detail::operand(a));
    constexpr const detail::Dims& dims = In::Shape::dims;
    constexpr int axis = detail::resolve_axis(Axis, In::rank);
    constexpr bool valid = detail::is_axis(Axis, In::rank) && dims[axis] == 1;
    static_assert(
        detail::holds<(valid || detail::is_poisoned<In>), detail::shape_text<typename In::Shape>>,
        "weft: squeeze needs an axis of size 1");
    if constexpr (valid) {
        constexpr auto rest = dims.between(0, axis).followed_by(dims.between(axis + 1, dims.rank));
        return detail::reshape_to<detail::ShapeFrom<rest>>(In{});
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

/// Repeats `a` along new leading axes and along its axes of size 1.
template <Dim... Sizes, class A>
constexpr auto broadcast_to(A a) noexcept {
    using In = decltype(detail::operand(a));
    using S = detail::ShapeOf<Sizes...>;
    constexpr bool valid = S::dims.is_valid() && detail::broadcasts_to(In::Shape::dims, S::dims);
    static_assert(
        detail::holds<valid, detail::shape_text<typename In::Shape>, detail::shape_text<S>>,
        "weft: broadcast_to can only add leading axes and stretch sizes of 1");
    if constexpr (valid) {
        return detail::stretch_to<S>(In{});
    } else {
        return detail::Poison<typename In::Element, S>{};
    }
}

/// Zeros of the type and shape of `a`, which is not computed.
constexpr auto zeros_like(auto a) noexcept {
    return detail::ZerosLike<decltype(detail::operand(a))>{};
}

/// Ones, likewise.
constexpr auto ones_like(auto a) noexcept {
    using In = decltype(detail::operand(a));
    using T = typename In::Element;
    return detail::MakeNode<detail::Constant<detail::to_bits(detail::Computed<T>{1})>, T,
                            typename In::Shape>{};
}

/// `a`, but a constant as far as gradients go.
constexpr auto stop_gradient(auto a) noexcept {
    using In = decltype(detail::operand(a));
    return detail::make_node<detail::StopGradient, typename In::Element, typename In::Shape>(In{});
}

}  // namespace weft
