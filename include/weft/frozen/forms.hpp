#pragma once

#include <string_view>

#include <weft/frozen/packed_matmul.hpp>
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

template <>
struct Form<MatMul> {
    static constexpr bool exists = true;
    static constexpr bool takes_scale = true;

    template <class S, class A, class B>
    static constexpr auto build(A, B) noexcept {
        using T = typename A::Element;
        constexpr Packing packing = packing_for<A, B>();
        if constexpr (packing == Packing::strips) {
            return MakeNode<PackedMatMul, T, S, A,
                            Prepared<MakeNode<PackStrips, T, typename B::Shape, B>>>{};
        } else if constexpr (packing == Packing::transposed) {
            using Stored = Prepared<decltype(matrix_transpose(B{}))>;
            return MakeNode<MatMul, T, S, A, decltype(matrix_transpose(Stored{}))>{};
        } else {
            return MakeNode<MatMul, T, S, A, Prepared<B>>{};
        }
    }
};

}  // namespace weft::detail::frozen
