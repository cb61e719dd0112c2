#pragma once

#include <string_view>

#include <weft/graph/definition.hpp>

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

}  // namespace weft::detail::frozen
