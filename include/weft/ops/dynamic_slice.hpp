#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <weft/ops/gather.hpp>
#include <weft/ops/partial_update.hpp>
#include <weft/ops/slice.hpp>

// Slices that start where a node says.

namespace weft {
namespace detail {

/// Passes on a start, if so many positions from there lie within an axis.
template <Name Subject, Status::Code IfBeyond = Status::Code::too_short>
struct CheckStart : Check {
    static constexpr std::string_view name = "check_start";

    static Status run(auto start, auto length, auto size) noexcept {
        if (const std::int64_t first = *start.data; first < 0 || first > *size.data)
            return {Status::Code::out_of_range, Subject.view(), *start.data, *size.data + 1};
        if (*length.data <= *size.data - *start.data) return {};
        return {IfBeyond, Subject.view(), *size.data, *start.data + *length.data};
    }
};

template <class Op, Dim Length, Dim Size>
constexpr auto checked_start(auto start) noexcept {
    return make_node<Op, std::int64_t, Shape<>>(cast<std::int64_t>(start),
                                                size_node<std::int64_t, Length>(),
                                                size_node<std::int64_t, Size>());
}

/// Its start has been checked.
template <int Axis>
struct DynamicSlice : Slice<Axis, false> {
    static constexpr std::string_view name = "dynamic_slice";
    static constexpr Shortcut shortcut = Shortcut::window;
    static constexpr int axis = Axis;
};

template <int Axis>
struct UpdateSlice : PartialUpdate {
    static constexpr std::string_view name = "dynamic_update_slice";

    static void run(auto out, auto whole, auto start, auto part) noexcept {
        keep_the_rest(out, whole);
        if (part.count() == 0) return;
        const auto width = part.template count<Axis>();
        kernels::copy_rows(part.data, width,
                           out.data + *start.data * out.template count<Axis + 1>(),
                           out.template count<Axis>(), out.template count<0, Axis>(), width);
    }

    template <class Part>
    static constexpr auto part_of(auto whole, auto start, Part) noexcept {
        return make_node<Slice<Axis, false>, typename Part::Element, typename Part::Shape>(whole,
                                                                                           start);
    }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto, auto start, auto part) noexcept {
        if constexpr (I == 0) {
            return updated<UpdateSlice>(dy, start, zeros_like(part));
        } else {
            return part_of(dy, start, part);
        }
    }
};

/// Reports the first mistake in an axis and a start. The result's type says whether they fit.
template <int Axis, class In, class Start>
constexpr auto check_window() noexcept {
    check_axis<Axis, In>();
    constexpr bool sound = is_axis(Axis, In::rank) && !is_poisoned<In> && !is_poisoned<Start>;
    static_assert(detail::holds<(!sound || Start::rank == 0), shape_text<typename Start::Shape>>,
                  "weft: a dynamic slice starts at an integer scalar");
    return std::bool_constant<(sound && Start::rank == 0)>{};
}

}  // namespace detail

/// `Length` positions of one axis, from the integer scalar `start` on. A range outside the axis
/// raises `InvalidArgumentError`. A slice of a variable or a feed is a view, and copies nothing, if
/// the axes before `Axis` have size 1.
template <int Axis, Dim Length, class A, class Start>
constexpr auto dynamic_slice(A a, Start start) noexcept {
    using In = decltype(detail::operand(a));
    using At = decltype(detail::index_operand(start));
    if constexpr (decltype(detail::check_window<Axis, In, At>())::value) {
        constexpr int axis = detail::resolve_axis(Axis, In::rank);
        using S = detail::ShapeFrom<In::Shape::dims.with(axis, Length)>;
        static_assert(detail::holds<S::dims.is_valid()>, "weft: a slice's length is not negative");
        return detail::make_node<detail::DynamicSlice<axis>, typename In::Element, S,
                                 S::dims.is_valid()>(
            In{}, detail::checked_start<detail::CheckStart<"dynamic_slice">, Length,
                                        In::Shape::dims[axis]>(At{}));
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

/// `a` with such a slice replaced by `part`, whose other sizes are those of `a`.
/// `v.assign(dynamic_update_slice<0>(v, part, start))` writes only that slice.
template <int Axis, class A, class Part, class Start>
constexpr auto dynamic_update_slice(A, Part, Start start) noexcept {
    using T = detail::CommonElement<A, Part>;
    using In = detail::AsNode<T, A>;
    using New = detail::AsNode<T, Part>;
    using At = decltype(detail::index_operand(start));
    detail::check_operands<T, A, Part>();
    constexpr bool sound =
        decltype(detail::check_window<Axis, In, At>())::value && !detail::is_poisoned<New>;
    constexpr int axis = sound ? detail::resolve_axis(Axis, In::rank) : 0;
    constexpr const detail::Dims& dims = In::Shape::dims;
    constexpr bool aligned = dims.with(axis, New::Shape::dims[axis]) == New::Shape::dims;
    static_assert(detail::holds<(!sound || aligned), detail::shape_text<typename In::Shape>,
                                detail::shape_text<typename New::Shape>>,
                  "weft: dynamic_update_slice needs equal sizes on every axis but the sliced one");

    if constexpr (sound && aligned) {
        return detail::updated<detail::UpdateSlice<axis>>(
            In{},
            detail::checked_start<detail::CheckStart<"dynamic_update_slice">,
                                  New::Shape::dims[axis], dims[axis]>(At{}),
            New{});
    } else {
        return detail::Poison<T, typename In::Shape>{};
    }
}

}  // namespace weft
