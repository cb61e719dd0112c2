#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/copy.hpp>
#include <weft/ops/batching.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/checks.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/reshape.hpp>

// Ops that take integer indices.

namespace weft {
namespace detail {

template <int Axis>
struct ScatterAdd;

template <int Axis>
struct Gather : OpBase {
    static constexpr std::string_view name = "gather";
    static constexpr Role role = Role::kernel;
    static constexpr bool only_moves = true;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr unsigned shared_operands = 0b10;
    using Batched = Gather<Axis + 1>;

    static void run(auto out, auto in, auto indices) noexcept {
        kernels::gather(in.data, indices.data, out.data, in.template count<0, Axis>(),
                        in.template extent<Axis>(), in.template count<Axis + 1>(), indices.count());
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A, auto indices) noexcept {
        return make_node<ScatterAdd<Axis>, typename A::Element, typename A::Shape>(dy, indices);
    }

    /// The slices of the indices are only more indices.
    template <bool IsMapped, bool, class Y>
        requires(!IsMapped)
    static constexpr auto batch(Y, auto in, auto indices) noexcept {
        using S = typename decltype(move_axis<0, Axis>(Y{}))::Shape;
        return move_axis<Axis, 0>(make_node<Gather, typename Y::Element, S>(in, indices));
    }
};

template <int Axis>
struct ScatterAdd : OpBase {
    static constexpr std::string_view name = "scatter_add";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr unsigned shared_operands = 0b10;
    using Batched = ScatterAdd<Axis + 1>;

    static void run(auto out, auto in, auto indices) noexcept {
        kernels::scatter_add(in.data, indices.data, out.data, out.template count<0, Axis>(),
                             out.template extent<Axis>(), out.template count<Axis + 1>(),
                             indices.count());
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A, auto indices) noexcept {
        return make_node<Gather<Axis>, typename A::Element, typename A::Shape>(dy, indices);
    }
};

template <bool MayNotFit>
struct Iota : OpBase {
    static constexpr std::string_view name = "iota";
    static constexpr Role role = Role::kernel;
    static constexpr bool can_fail = MayNotFit;

    template <class Out>
    static Status run(Out out) noexcept {
        for (Index i = 0; i < out.count(); ++i) out.data[i] = static_cast<typename Out::Element>(i);
        return check_fits<typename Out::Element>("iota: position", out.count() - 1);
    }
};

template <class A>
constexpr auto index_operand(A a) noexcept {
    using In = decltype(operand(a));
    constexpr bool is_integer = Integer<typename In::Element>;
    static_assert(detail::holds<(is_integer || is_poisoned<In>)>,
                  "weft: indices and labels are int, int64_t, int8_t or uint8_t; convert with "
                  "weft::cast<int>");
    return std::conditional_t<is_integer, In, Poison<int, typename In::Shape>>{};
}

struct IdentityMatrix : OpBase {
    static constexpr std::string_view name = "identity";
    static constexpr Role role = Role::kernel;

    template <class Out>
    static void run(Out out) noexcept {
        for (Index i = 0; i < out.count(); ++i) out.data[i] = 0;
        for (Index i = 0; i < out.count(); i += out.template extent<0>() + 1) out.data[i] = 1;
    }
};

template <class T, Dim Size>
constexpr auto identity_matrix() noexcept {
    return make_node<IdentityMatrix, T, ShapeOf<Size, Size>>();
}

}  // namespace detail

/// The vector 0, 1, ... `Size - 1`. A position that does not fit an integer `T` is a compile error,
/// or for a run-time size `InvalidArgumentError`.
template <Dim Size, class T = int>
constexpr auto iota() noexcept {
    constexpr bool valid = Element<T> && detail::Number<T> && Size.size() >= 0;
    static_assert(valid, "weft: iota takes a size and a number type");
    constexpr bool fits = !Size.is_static() || Size.size() - 1 <= detail::largest_index<T>;
    static_assert(fits, "weft: iota's last position does not fit its type");
    using Op = detail::Iota<!Size.is_static() && !detail::holds_any_index<T>>;
    return detail::make_node<Op, T, detail::ShapeOf<Size>, valid && fits>();
}

/// Picks positions along an axis, which the indices' own axes replace. An index outside it raises
/// `InvalidArgumentError`; negative ones do not wrap. Repeated indices add their gradients.
template <int Axis = 0, class A, class Indices>
constexpr auto gather(A a, Indices indices) noexcept {
    using In = decltype(detail::operand(a));
    using At = decltype(detail::index_operand(indices));
    detail::check_axis<Axis, In>();
    constexpr bool fits = In::rank - 1 + At::rank <= detail::max_rank;
    static_assert(fits, "weft: gather's result would have more than 6 axes");

    if constexpr (detail::is_axis(Axis, In::rank) && fits) {
        constexpr int axis = detail::resolve_axis(Axis, In::rank);
        constexpr const detail::Dims& dims = In::Shape::dims;
        using S = detail::ShapeFrom<dims.between(0, axis)
                                        .followed_by(At::Shape::dims)
                                        .followed_by(dims.between(axis + 1, dims.rank))>;
        return detail::make_node<detail::Gather<axis>, typename In::Element, S>(
            In{}, detail::checked_indices<"gather: index", dims[axis]>(At{}));
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

/// Adds a last axis of size `Depth`, with a 1 at each index. An index outside it gives all zeros.
template <Dim Depth, class T = float, class Indices>
constexpr auto one_hot(Indices indices) noexcept {
    using At = decltype(detail::index_operand(indices));
    using Wide = std::common_type_t<typename At::Element, int>;
    return cast<T>(expand_dims<-1>(cast<Wide>(At{})) == iota<Depth, Wide>());
}

}  // namespace weft
