#pragma once

#include <cstddef>
#include <string_view>

#include <weft/graph/definition.hpp>

// Scopes and loops apply a callable to parameters, and then rebuild the graph that it gives.

namespace weft::detail {

template <class Argument>
inline constexpr unsigned open_scopes = 0;
template <AnyNode Argument>
inline constexpr unsigned open_scopes<Argument> =
    record_of<Argument>.upstream / first_upstream_scope;

/// Tells a scope's parameters from those of the scopes around it, which its layer may have
/// captured. The copies that `repeat` makes have equal owners, so their layer is applied only once.
template <Hash LayerHash, unsigned Depth>
struct Owner {
    static constexpr unsigned facts = Depth * first_upstream_scope;
};

template <class Layer, class... Arguments>
using OwnerFor = Owner<type_hash<Layer>, 2 * (open_scopes<Arguments> | ...) + 1>;

template <class TheOwner, std::size_t Position>
struct ScopeArgument : OpBase {
    using Owner = TheOwner;

    static constexpr std::string_view name = "scope_argument";
    static constexpr Role role = Role::placeholder;
    static constexpr unsigned facts = Owner::facts;
    static constexpr std::size_t position = Position;
};

template <class TheOwner, std::size_t Position, class Argument>
constexpr auto parameter_for(Argument argument) noexcept {
    if constexpr (AnyNode<Argument>) {
        return MakeNode<ScopeArgument<TheOwner, Position>, typename Argument::Element,
                        typename Argument::Shape>{};
    } else {
        return argument;
    }
}

}  // namespace weft::detail
