#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

#include <weft/core/status.hpp>
#include <weft/core/view.hpp>
#include <weft/graph/operand.hpp>

namespace weft {
namespace detail {

/// The largest size or position that a `T` takes. Reals round, as everywhere.
template <class T>
inline constexpr Index largest_index = std::numeric_limits<Index>::max();
template <Integer T>
inline constexpr Index largest_index<T> =
    static_cast<Index>(std::min<std::int64_t>(std::numeric_limits<T>::max(), PTRDIFF_MAX));

template <class T>
inline constexpr bool holds_any_index = largest_index<T> == largest_index<Index>;

/// `subject` starts the message.
template <class T>
constexpr Status check_fits([[maybe_unused]] std::string_view subject,
                            [[maybe_unused]] Index index) noexcept {
    if constexpr (!holds_any_index<T>) {
        if (index > largest_index<T>)
            return {Status::Code::out_of_range, subject, index, largest_index<T> + 1};
    }
    return {};
}

/// The product of the sizes of axes `Begin` up to `End`.
template <int Begin, int End, bool MayNotFit>
struct Extent : OpBase {
    static constexpr std::string_view name = "extent";
    static constexpr Role role = Role::measure;
    static constexpr bool is_differentiable = false;
    static constexpr bool can_fail = MayNotFit;

    template <class Out>
    static Status run(Out out, auto in) noexcept {
        const Index count = in.template count<Begin, End>();
        *out.data = static_cast<typename Out::Element>(count);
        return check_fits<typename Out::Element>("extent: the size", count);
    }
};

/// A constant if the sizes are static. Otherwise `a` runs only if no feed gives them.
template <class T, int Begin, int End, class A>
constexpr auto count_node([[maybe_unused]] A a) noexcept {
    constexpr Dims axes = A::Shape::dims.between(Begin, End);
    if constexpr (axes.dynamic_count() == 0) {
        static_assert(detail::holds<(axes.static_size() <= largest_index<T>)>,
                      "weft: this extent does not fit an int");
        return MakeNode<Constant<to_bits(static_cast<Computed<T>>(axes.static_size()))>, T,
                        Shape<>>{};
    } else {
        return make_node<Extent<Begin, End, !holds_any_index<T>>, T, Shape<>>(a);
    }
}

template <class T, Dim Size>
constexpr auto size_node() noexcept {
    return count_node<T, 0, 1>(MakeNode<Constant<0>, bool, ShapeOf<Size>>{});
}

template <class Function>
struct OfShape : OpBase {
    static constexpr std::string_view name = "function_of_shape";
    static constexpr Role role = Role::measure;
    static constexpr bool is_differentiable = false;

    template <class Out>
    static void run(Out out, auto in) noexcept {
        *out.data = static_cast<typename Out::Element>(Function::of_sizes(in.all()));
    }
};

/// The scalar `Function::of_sizes(sizes)`: a literal, with the same value, if they are static.
template <class Function, class T, class S>
constexpr auto function_of_shape() noexcept {
    if constexpr (is_static_shape<S>) {
        return Literal<Function::of_sizes(Extents<S>{}.all())>{};
    } else {
        return make_node<OfShape<Function>, T, Shape<>>(MakeNode<Constant<0>, Computed<T>, S>{});
    }
}

template <int Axis, class A>
constexpr auto check_axis() noexcept {
    static_assert(
        detail::holds<(is_axis(Axis, A::rank) || is_poisoned<A>), shape_text<typename A::Shape>>,
        "weft: the operand has no such axis; axes count from 0, or from -1 at the end");
}

}  // namespace detail

/// The size of one axis, as an `int` scalar. One that does not fit raises `InvalidArgumentError`.
template <int Axis, class A>
constexpr auto extent(A a) noexcept {
    using In = decltype(detail::operand(a));
    detail::check_axis<Axis, In>();
    constexpr int axis = detail::resolve_axis(Axis, In::rank);
    if constexpr (detail::is_axis(Axis, In::rank)) {
        return detail::count_node<int, axis, axis + 1>(In{});
    } else {
        return detail::Poison<int, Shape<>>{};
    }
}

/// The value of a size that the feeds settle, as a scalar: `extent<dim<"past"> + dim<"time">>()`.
template <Dim Size, class T = int>
constexpr auto extent() noexcept {
    constexpr bool valid = Element<T> && detail::Number<T> && Size.size() >= 0;
    static_assert(valid, "weft: extent takes a size and a number type, or an axis and a node");
    if constexpr (valid) {
        return detail::size_node<T, Size>();
    } else {
        return detail::Poison<int, Shape<>>{};
    }
}

}  // namespace weft
