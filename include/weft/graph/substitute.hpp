#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include <weft/graph/rewrite.hpp>

// A rule that differentiates a small graph builds that on parameters, and then puts the real
// operands in. So it never walks the graph behind them, and equal operands stay apart.

namespace weft::detail {

template <Hash Key, std::size_t Position>
struct ParameterOp : OpBase {
    static constexpr std::string_view name = "parameter";
    static constexpr Role role = Role::placeholder;
};

/// Stands for a node like `A`. Two `Key`s keep two sets of parameters apart.
template <std::size_t Position, class A, Hash Key = 0>
using Parameter = MakeNode<ParameterOp<Key, Position>, typename A::Element, typename A::Shape>;

template <class... A>
constexpr auto parameters_like(List<A...>) noexcept {
    return []<std::size_t... I>(std::index_sequence<I...>) {
        return List<Parameter<I, A>...>{};
    }(std::index_sequence_for<A...>{});
}

template <class... Argument>
struct Substitution {
    template <std::size_t Position>
    static auto replacement(ParameterOp<0, Position>) -> TypeAt<Position, Argument...>;

    template <Hash Id, class D = DefinitionOf<Id>>
    static constexpr auto rebuild() noexcept {
        if constexpr (requires { replacement(typename D::Op{}); }) {
            return decltype(replacement(typename D::Op{})){};
        } else {
            return Defined<
                Definition<typename D::Op, typename D::Handle::Element, typename D::Handle::Shape,
                           RebuiltList<Substitution, typename D::Operands>,
                           RebuiltList<Substitution, typename D::Controls>,
                           D::record.origin == Id ? 0 : D::record.origin>>{};
        }
    }
};

/// A node that was built on `parameters_like(arguments)`, on those arguments.
template <class... Argument>
constexpr auto substituted(auto node, List<Argument...>) noexcept {
    return rewrite<Substitution<typename Argument::Handle...>, Initializers::skip>(node);
}

}  // namespace weft::detail
