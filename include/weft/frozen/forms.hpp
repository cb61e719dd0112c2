#pragma once

#include <cstdint>
#include <string_view>

#include <weft/frozen/dots_matmul.hpp>
#include <weft/frozen/strips_matmul.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/matmul.hpp>

// The ops that can do better once they know that operand 1 is made of weights.

namespace weft::detail::frozen {

/// To a call's plan, the value of node `Source` is a variable that is only read.
template <Hash Source>
struct PreparedOp : OpBase {
    static constexpr std::string_view name = "prepared";
    static constexpr Role role = Role::variable;
    static constexpr Hash source = Source;
    static constexpr Hash identity = mix(hash_of(name), Source);
};

template <class A>
using Prepared = MakeNode<PreparedOp<A::id>, typename A::Element, typename A::Shape>;

/// An op with a form has `build<S>(input, weights)`, which gives its node in a call. If it
/// `takes_scale`, scaling the last axis of its weights scales the last axis of its result.
template <class Op>
struct Form {
    static constexpr bool exists = false;
    static constexpr bool takes_scale = false;
};

/// The layout in which a product reads its weights without copying them.
enum class Packing : std::uint8_t { as_is, strips, dots, transposed };

template <class A, class B>
constexpr Packing packing_for() noexcept {
    using T = typename A::Element;
    if constexpr (B::rank != 2) {
        return Packing::as_is;
    } else {
        using Rows = decltype(Extents<typename A::Shape>{}.template count<0, A::rank - 1>());
        constexpr Index depth = B::Shape::dims[0].size();
        constexpr Index columns = B::Shape::dims[1].size();
        using Choice =
            kernels::product::Choice<false, false, T, Rows, Fixed<columns>, Fixed<depth>>;
        constexpr Index lanes = kernels::lanes_of<T>;
        const bool has_idle_lanes =
            sizeof(T) > 1 && columns > 0 && 2 * columns <= lanes && depth >= 2 * lanes;
        if (Choice::direct) return has_idle_lanes ? Packing::dots : Packing::as_is;
        if (Choice::may_be_narrow && columns > 1) return Packing::transposed;
        const bool is_wide = kernels::product::is_sprawling<T>(columns, depth, strip_width<T>);
        return is_wide ? Packing::strips : Packing::as_is;
    }
}

template <>
struct Form<MatMul> {
    static constexpr bool exists = true;
    static constexpr bool takes_scale = true;

    template <class S, class A, class B>
    static constexpr auto build(A, B) noexcept {
        using T = typename A::Element;
        constexpr Packing packing = packing_for<A, B>();
        if constexpr (packing == Packing::strips) {
            return MakeNode<StripsMatMul, T, S, A,
                            Prepared<MakeNode<PackStrips, T, typename B::Shape, B>>>{};
        } else if constexpr (packing == Packing::dots) {
            return MakeNode<DotsMatMul, T, S, A, Prepared<decltype(matrix_transpose(B{}))>>{};
        } else if constexpr (packing == Packing::transposed) {
            using Stored = Prepared<decltype(matrix_transpose(B{}))>;
            return MakeNode<MatMul, T, S, A, decltype(matrix_transpose(Stored{}))>{};
        } else {
            return MakeNode<MatMul, T, S, A, Prepared<B>>{};
        }
    }
};

}  // namespace weft::detail::frozen
