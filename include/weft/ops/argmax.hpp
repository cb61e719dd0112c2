#pragma once

#include <string_view>

#include <weft/backend/cpu/reduce.hpp>
#include <weft/core/status.hpp>
#include <weft/ops/elementwise.hpp>
#include <weft/ops/extent.hpp>

namespace weft {
namespace detail {

template <bool Largest, int Axis, bool MayNotFit>
struct ArgReduce : OpBase {
    static constexpr std::string_view name = Largest ? "argmax" : "argmin";
    static constexpr Role role = Role::kernel;
    static constexpr int cost = 4;
    static constexpr bool can_fail = MayNotFit;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = ArgReduce<Largest, Axis + 1, MayNotFit>;

    static Status run(auto out, auto in) noexcept {
        const auto length = in.template extent<Axis>();
        if (length == 0) return {Status::Code::too_short, name, 0, 1};
        kernels::arg_reduce<Largest>(in.data, out.data, in.template count<0, Axis>(), length,
                                     in.template count<Axis + 1>());
        return check_fits<int>(Largest ? "argmax: position" : "argmin: position", length - 1);
    }
};

template <bool Largest, int Axis, class A>
constexpr auto arg_reduction(A a) noexcept {
    using In = decltype(operand_in<Domain::numbers>(a));
    check_axis<Axis, In>();
    if constexpr (is_axis(Axis, In::rank)) {
        constexpr const Dims& dims = In::Shape::dims;
        constexpr int axis = resolve_axis(Axis, In::rank);
        using S = ShapeFrom<dims.between(0, axis).followed_by(dims.between(axis + 1, dims.rank))>;
        constexpr bool fits = dims[axis].size() > 0 && dims[axis].size() <= largest_index<int>;
        return make_node<ArgReduce<Largest, axis, !fits>, int, S>(In{});
    } else {
        return Poison<int, Shape<>>{};
    }
}

}  // namespace detail

/// The position of the largest element along an axis, as an `int`. Ties go to the first, and NaNs
/// are skipped. An empty axis, or one too long for an `int`, raises `InvalidArgumentError`.
template <int Axis>
constexpr auto argmax(auto a) noexcept {
    return detail::arg_reduction<true, Axis>(a);
}

/// The position of the smallest, likewise.
template <int Axis>
constexpr auto argmin(auto a) noexcept {
    return detail::arg_reduction<false, Axis>(a);
}

}  // namespace weft
