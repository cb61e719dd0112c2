#pragma once

#include <cstddef>
#include <string_view>

#include <weft/graph/definition.hpp>

// An op with several results, which has `Role::tuple`. Its own node has no value. Each result is a
// node with that one as its operand, like XLA's get-tuple-element. The op's kernel writes straight
// into the results' memory. It has no gradient.

namespace weft::detail {

template <class Op, std::size_t Position>
struct TupleResult : OpBase {
    static constexpr std::string_view name = Op::name;
    static constexpr Role role = Role::result;
    static constexpr std::size_t position = Position;
};

template <class Op, class... Operands>
using MakeTuple = MakeNode<Op, void, Shape<>, Operands...>;

/// Result `Position` of the node `Tuple`.
template <class Tuple, std::size_t Position, class T, class S>
using ResultNode = MakeNode<TupleResult<OpOf<Tuple::id>, Position>, T, S, Tuple>;

}  // namespace weft::detail
