#pragma once

#include <string_view>

#include <weft/graph/operand.hpp>

namespace weft {
namespace detail {

/// The product of the sizes of axes `Begin` up to `End`.
template <int Begin, int End>
struct Extent : OpBase {
    static constexpr std::string_view name = "extent";
    static constexpr Role role = Role::measure;
    static constexpr bool is_differentiable = false;

    template <class Out>
    static void run(Out out, auto in) noexcept {
        *out.data = static_cast<typename Out::Element>(Index{in.template count<Begin, End>()});
    }
};

/// A constant if the sizes are static. Otherwise `a` runs only if no feed gives them.
template <class T, int Begin, int End, class A>
constexpr auto count_node([[maybe_unused]] A a) noexcept {
    constexpr Dims axes = A::Shape::dims.between(Begin, End);
    if constexpr (axes.dynamic_count() == 0) {
        return MakeNode<Constant<to_bits(static_cast<T>(axes.static_size()))>, T, Shape<>>{};
    } else {
        return make_node<Extent<Begin, End>, T, Shape<>>(a);
    }
}

template <class T, Dim Size>
constexpr auto size_node() noexcept {
    return count_node<T, 0, 1>(MakeNode<Constant<0>, bool, ShapeOf<Size>>{});
}

template <int Axis, class A>
constexpr auto check_axis() noexcept {
    static_assert(is_axis(Axis, A::rank) || has_mistake<A>,
                  "weft: the operand has no such axis; axes count from 0, or from -1 at the end");
}

}  // namespace detail

/// The size of one axis, as an `int` scalar.
template <int Axis, class A>
constexpr auto extent(A a) noexcept {
    using In = decltype(detail::operand(a));
    detail::check_axis<Axis, In>();
    constexpr int axis = detail::resolve_axis(Axis, In::rank);
    if constexpr (detail::is_axis(Axis, In::rank)) {
        return detail::count_node<int, axis, axis + 1>(In{});
    } else {
        return detail::StandIn<int, Shape<>>{};
    }
}

}  // namespace weft
