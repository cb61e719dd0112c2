// Finding the best elements of each line, and picking a line's elements by their positions.
#pragma once

#include <algorithm>
#include <string_view>

#include <weft/backend/cpu/along_axis.hpp>
#include <weft/ops/checks.hpp>
#include <weft/ops/extent.hpp>
#include <weft/ops/gather.hpp>

namespace weft {
namespace detail {

template <int Axis>
void for_each_pick(auto whole, auto indices, auto visit) noexcept {
    kernels::for_each_pick(indices.data, whole.template count<0, Axis>(),
                           whole.template extent<Axis>(), indices.template extent<Axis>(),
                           whole.template count<Axis + 1>(), visit);
}

template <int Axis>
struct AddAlong;

template <int Axis>
struct GatherAlong : OpBase {
    static constexpr std::string_view name = "gather_along";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = GatherAlong<Axis + 1>;

    static void run(auto out, auto in, auto indices) noexcept {
        for_each_pick<Axis>(in, indices, [&](Index pick, Index cell) { out[pick] = in[cell]; });
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A, auto indices) noexcept {
        return make_node<AddAlong<Axis>, typename A::Element, typename A::Shape>(dy, indices);
    }
};

template <int Axis>
struct AddAlong : OpBase {
    static constexpr std::string_view name = "scatter_add_along";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = AddAlong<Axis + 1>;

    template <class Out>
    static void run(Out out, auto in, auto indices) noexcept {
        std::fill(out.begin(), out.end(), typename Out::Element{});
        for_each_pick<Axis>(out, indices, [&](Index pick, Index cell) { out[cell] += in[pick]; });
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A, auto indices) noexcept {
        return make_node<GatherAlong<Axis>, typename A::Element, typename A::Shape>(dy, indices);
    }
};

template <bool Largest, bool HasRunTimeLength>
struct BestPositions : OpBase {
    static constexpr std::string_view name = Largest ? "arg_top_k" : "arg_bottom_k";
    static constexpr Role role = Role::kernel;
    static constexpr int cost = 32;
    static constexpr bool can_fail = HasRunTimeLength;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;

    template <class In>
    static Status run(auto out, In in) noexcept {
        constexpr int last = In::Shape::rank - 1;
        const Index length = in.template extent<last>();
        const Index count = out.template extent<last>();
        if (length < count) return {Status::Code::too_short, name, length, count};
        const Status status = check_fits<int>("arg_top_k: position", length - 1);
        for (Index line = 0; status.ok() && line < in.template count<0, last>(); ++line) {
            kernels::best_positions<Largest>(in.data + line * length, length,
                                             out.data + line * count, count);
        }
        return status;
    }
};

template <bool Largest, Index Count, class A>
constexpr auto best_positions(A a) noexcept {
    using In = decltype(operand_in<Domain::numbers>(a));
    constexpr Dim length = In::Shape::dims.from_back(0);
    constexpr bool valid =
        In::rank > 0 && Count >= 0 && (!length.is_static() || Count <= length.size());
    static_assert(detail::holds<(valid || is_poisoned<In>)>,
                  "weft: arg_top_k and arg_bottom_k need a last axis of k or more elements");
    static_assert(detail::holds<(length.size() <= largest_index<int>)>,
                  "weft: the positions of arg_top_k and arg_bottom_k do not fit an int");
    if constexpr (valid) {
        using S = ShapeFrom<In::Shape::dims.with(In::rank - 1, Count)>;
        return make_node<BestPositions<Largest, !length.is_static()>, int, S>(In{});
    } else {
        return Poison<int, typename In::Shape>{};
    }
}

}  // namespace detail

/// Picks from each line along an axis by that line's own indices: along axis 1 of a matrix, it
/// gives `a(i, indices(i, j))`. On the other axes both have the same sizes. An index outside the
/// axis raises `InvalidArgumentError`. Repeated indices add their gradients.
template <int Axis, class A, class Indices>
constexpr auto gather_along(A a, Indices indices) noexcept {
    using In = decltype(detail::operand(a));
    using At = decltype(detail::index_operand(indices));
    detail::check_axis<Axis, In>();
    constexpr bool sound =
        detail::is_axis(Axis, In::rank) && !detail::is_poisoned<In> && !detail::is_poisoned<At>;
    constexpr int axis = sound ? detail::resolve_axis(Axis, In::rank) : 0;
    constexpr const detail::Dims& dims = In::Shape::dims;
    constexpr bool aligned = At::Shape::dims.with(axis, dims[axis]) == dims;
    static_assert(!sound || aligned,
                  "weft: gather_along needs indices with its operand's sizes on every other axis");
    if constexpr (sound && aligned) {
        return detail::make_node<detail::GatherAlong<axis>, typename In::Element,
                                 typename At::Shape>(
            In{}, detail::checked_indices<"gather_along: index", dims[axis]>(At{}));
    } else {
        return detail::Poison<typename In::Element, typename At::Shape>{};
    }
}

/// The positions of the `K` largest elements along the last axis, largest first, as `int`s. Ties go
/// to the first, and a NaN is larger than any number. `gather_along<-1>` gives the elements. A
/// run-time axis that is shorter than `K` raises `InvalidArgumentError`.
template <detail::Index K>
constexpr auto arg_top_k(auto a) noexcept {
    return detail::best_positions<true, K>(a);
}

/// The positions of the `K` smallest, smallest first.
template <detail::Index K>
constexpr auto arg_bottom_k(auto a) noexcept {
    return detail::best_positions<false, K>(a);
}

/// The positions that sort the last axis, smallest first, as `int`s. Ties keep their order, and
/// NaNs come last.
template <class A>
constexpr auto argsort(A a) noexcept {
    using In = decltype(detail::operand_in<detail::Domain::numbers>(a));
    detail::check_axis<-1, In>();
    using Op = detail::BestPositions<false, !In::Shape::dims.from_back(0).is_static()>;
    return detail::make_node<Op, int, typename In::Shape, (In::rank > 0)>(In{});
}

/// Each line along an axis in that order. A gradient follows the elements.
template <int Axis = -1, class A>
constexpr auto sort(A a) noexcept {
    using In = decltype(detail::operand_in<detail::Domain::numbers>(a));
    detail::check_axis<Axis, In>();
    if constexpr (detail::is_axis(Axis, In::rank)) {
        constexpr auto swap =
            detail::swapped_with_last<In::rank>(detail::resolve_axis(Axis, In::rank));
        const auto lines = detail::permuted<swap>(In{});
        return detail::permuted<swap>(
            detail::make_node<detail::GatherAlong<In::rank - 1>, typename In::Element,
                              typename decltype(lines)::Shape>(lines, argsort(lines)));
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

}  // namespace weft
