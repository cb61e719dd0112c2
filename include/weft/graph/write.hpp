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
    static constexpr std::string_view device_code = "b";
};

struct AssignAdd : Write<Role::accumulate> {
    static constexpr std::string_view name = "assign_add";
    static constexpr std::string_view device_code = "(U)a + (U)b";

    static constexpr auto apply(auto latest, auto amount) noexcept { return latest + amount; }
};

struct AssignSub : Write<Role::accumulate> {
    static constexpr std::string_view name = "assign_sub";
    static constexpr std::string_view device_code = "(U)a - (U)b";

    static constexpr auto apply(auto latest, auto amount) noexcept { return latest - amount; }
};

/// The same op as another node.
template <class Op, Name Tag>
struct Tagged : Op {};

template <class Op, class Target, class Value>
struct WriteRule {
    static constexpr bool type_fits = operands_fit<typename Target::Element, Value>;
    static constexpr bool shape_fits = Adaptable<Value> || dims_of<Value> == dims_of<Target>;
    static constexpr bool adds_to_bool =
        Op::role == Role::accumulate && std::same_as<typename Target::Element, bool>;
    static constexpr bool is_valid = type_fits && shape_fits && !adds_to_bool;
};

/// Spells out the variable's name, which its node's type does not show, for diagnostics.
template <class Op, Name Variable, Name Tag, class Target, class Value>
constexpr auto write(Target, Value) noexcept {
    using T = typename Target::Element;
    using Rule = WriteRule<Op, KindOf<Target>, KindOf<Value>>;
    if constexpr (Rule::is_valid && !is_poisoned<Target>) {
        using Named = std::conditional_t<sizeof(Tag) == 1, Op, Tagged<Op, Tag>>;
        return MakeNode<Named, T, typename Target::Shape, Target, AsNode<T, Value>>{};
    } else {
        check_operands<T, Value>();
        constexpr bool unexplained =
            Rule::type_fits && !is_poisoned<Target> && !is_poisoned<AsNode<T, Value>>;
        static_assert(detail::holds<(!unexplained || Rule::shape_fits), Variable,
                                    shape_text<typename Target::Shape>,
                                    shape_text<typename AsNode<T, Value>::Shape>>,
                      "weft: a write takes a value of its variable's shape, or a literal");
        static_assert(detail::holds<(!unexplained || !Rule::shape_fits)>,
                      "weft: a bool variable is only assigned");
        return Poison<T, typename Target::Shape>{};
    }
}

}  // namespace weft::detail
