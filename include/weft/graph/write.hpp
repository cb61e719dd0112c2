#pragma once

#include <concepts>
#include <string_view>

#include <weft/core/name.hpp>
#include <weft/graph/operand.hpp>

// A write is an elementwise op from a variable's latest value to its next. The plan chains the
// writes of one call, and stores only the last.

namespace weft::detail {

template <Role TheRole>
struct Write : OpBase {
    static constexpr Role role = TheRole;
    static constexpr bool is_effect = true;
    static constexpr bool is_differentiable = false;
};

struct Assign : Write<Role::assign> {
    static constexpr std::string_view name = "assign";
};

struct AssignAdd : Write<Role::accumulate> {
    static constexpr std::string_view name = "assign_add";
    static constexpr auto apply(auto latest, auto amount) noexcept { return latest + amount; }
};

struct AssignSub : Write<Role::accumulate> {
    static constexpr std::string_view name = "assign_sub";
    static constexpr auto apply(auto latest, auto amount) noexcept { return latest - amount; }
};

/// The same op as another node.
template <class Op, Name Tag>
struct Tagged : Op {};

/// Spells out the variable's name, which its node's type does not show, for diagnostics.
template <class Op, Name Variable, Name Tag, class Target, class Value>
constexpr auto write(Target target, Value) noexcept {
    using T = typename Target::Element;
    check_operands<T, Value>();
    constexpr bool fits = operands_fit<T, Value>;
    constexpr bool same_shape = Adaptable<Value> || dims_of<Value> == dims_of<Target>;
    constexpr bool adds_to_bool = Op::role == Role::accumulate && std::same_as<T, bool>;
    static_assert(!fits || same_shape,
                  "weft: a write takes a value of its variable's shape, or a literal");
    static_assert(!fits || !same_shape || !adds_to_bool, "weft: a bool variable is only assigned");

    using Named = std::conditional_t<Tag.view().empty(), Op, Tagged<Op, Tag>>;
    constexpr bool valid = fits && same_shape && !adds_to_bool && !has_mistake<Target>;
    return make_node<Named, T, typename Target::Shape, valid>(target, AsNode<T, Value>{});
}

}  // namespace weft::detail
