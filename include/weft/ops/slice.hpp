#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include <weft/backend/cpu/copy.hpp>
#include <weft/core/status.hpp>
#include <weft/ops/extent.hpp>

namespace weft {
namespace detail {

/// An offset is an operand, since it may be known only at run time. `Checked` is set where the
/// sizes alone do not show that the part lies inside the whole.
template <int Axis, bool Checked>
struct Window : OpBase {
    static constexpr Role role = Role::kernel;
    static constexpr bool can_fail = Checked;
    static constexpr bool only_moves = true;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr unsigned shared_operands = 0b10;

    static Status check(auto part, auto whole, Index offset) noexcept {
        const Index end = offset + part.template extent<Axis>();
        if (end <= whole.template extent<Axis>()) return {};
        return {Status::Code::too_short, "slice", whole.template extent<Axis>(), end};
    }
};

template <int Axis, bool Checked>
struct Unslice;

template <int Axis, bool Checked>
struct Slice : Window<Axis, Checked> {
    static constexpr std::string_view name = "slice";
    using Batched = Slice<Axis + 1, Checked>;

    static Status run(auto out, auto in, auto offset) noexcept {
        const Status status = Slice::check(out, in, *offset.data);
        if (!status.ok() || in.count() == 0) return status;
        const auto width = out.template count<Axis>();
        kernels::copy_rows(in.data + *offset.data * in.template count<Axis + 1>(),
                           in.template count<Axis>(), out.data, width,
                           out.template count<0, Axis>(), width);
        return {};
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A, auto offset) noexcept {
        return make_node<Unslice<Axis, Checked>, typename A::Element, typename A::Shape>(dy,
                                                                                         offset);
    }
};

/// Zeros, but for the window that a slice took.
template <int Axis, bool Checked>
struct Unslice : Window<Axis, Checked> {
    static constexpr std::string_view name = "unslice";
    using Batched = Unslice<Axis + 1, Checked>;

    template <class Out>
    static Status run(Out out, auto in, auto offset) noexcept {
        const Status status = Unslice::check(in, out, *offset.data);
        if (!status.ok() || out.count() == 0) return status;
        std::fill_n(out.data, Index{out.count()}, typename Out::Element{});
        const auto width = in.template count<Axis>();
        kernels::copy_rows(in.data, width, out.data + *offset.data * out.template count<Axis + 1>(),
                           out.template count<Axis>(), in.template count<0, Axis>(), width);
        return {};
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A, auto offset) noexcept {
        return make_node<Slice<Axis, Checked>, typename A::Element, typename A::Shape>(dy, offset);
    }
};

template <int Axis, Dim Offset, Dim Length, bool Checked, class A>
constexpr auto window(A a) noexcept {
    using S = ShapeFrom<A::Shape::dims.with(Axis, Length)>;
    return make_node<Slice<Axis, Checked>, typename A::Element, S>(
        a, size_node<std::int64_t, Offset>());
}

inline constexpr std::ptrdiff_t to_the_end = std::numeric_limits<std::ptrdiff_t>::max();

/// A position along an axis, where negative ones count from the end.
constexpr Dim position_in(const Dim& size, const Dim& position) noexcept {
    if (position == to_the_end) return size;
    return position.size() < 0 ? size + position : position;
}

}  // namespace detail

/// Positions `Begin` up to `End` of one axis. Negative ones count from the end, and `End` may be
/// left out. Unlike in NumPy, a range outside the axis is an error: at compile time, or an
/// `InvalidArgumentError` if the size is known only at run time.
template <int Axis, Dim Begin, Dim End = detail::to_the_end, class A>
constexpr auto slice(A a) noexcept {
    using In = decltype(detail::operand(a));
    detail::check_axis<Axis, In>();
    constexpr bool has_axis = detail::is_axis(Axis, In::rank);
    constexpr int axis = has_axis ? detail::resolve_axis(Axis, In::rank) : 0;
    constexpr Dim size = In::Shape::dims[axis];
    constexpr Dim begin = detail::position_in(size, Begin);
    constexpr Dim end = detail::position_in(size, End);
    constexpr bool inside =
        begin.size() >= 0 && (end - begin).size() >= 0 && (size - end).size() >= 0;
    static_assert(detail::holds<(!has_axis || inside), detail::shape_text<typename In::Shape>>,
                  "weft: slice needs 0 <= begin <= end <= the axis's size");

    if constexpr (has_axis && inside) {
        return detail::window<axis, begin, end - begin, !(size - end).is_static()>(In{});
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

}  // namespace weft
