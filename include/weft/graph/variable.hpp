#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <weft/core/name.hpp>
#include <weft/core/postfix.hpp>
#include <weft/graph/declaration.hpp>
#include <weft/graph/operand.hpp>
#include <weft/graph/write.hpp>

namespace weft {
namespace detail {

struct Untrainable {};
struct Unsaved {};

template <class A>
concept VariableFlag = std::same_as<A, Untrainable> || std::same_as<A, Unsaved>;

/// Whether a variable can have this size.
constexpr bool outlasts_calls(const Dim& size) noexcept {
    return size.is_static() ||
           all_names(size, [](std::string_view name) { return name != dynamic.formula(); });
}

/// Whether a layer can have so many units.
constexpr bool is_width(const Dim& size) noexcept {
    return size.is_static() ? size.size() > 0 : outlasts_calls(size);
}

/// The template argument of a layer with so many units. After a mistake, it has one.
template <Dim Size>
inline constexpr auto layer_width = legible<(is_width(Size) ? Size : Dim(1))>;

/// The base of objects such as `glorot_uniform`, whose `build<Label, T, S>()` gives a node.
struct Initializer {};

template <Name Label, bool Trainable, bool Saved>
struct VariableOp : Declared<Label, Role::variable> {
    static constexpr std::string_view name = "variable";
    static constexpr bool is_trainable = Trainable;
    static constexpr bool is_saved = Saved;

    // A model has hundreds of variables, and this is far cheaper than reading their spellings.
    static constexpr Hash identity =
        hash_all({hash_of(name), hash_of(Label.view()), Trainable, Saved});

    template <Name Prefix>
    using Prefixed = VariableOp<Prefix + Label, Trainable, Saved>;
};

}  // namespace detail

/// Optimizers and `trainable_variables` leave this variable out.
inline constexpr detail::Untrainable untrainable{};

/// Checkpoints leave this variable out.
inline constexpr detail::Unsaved unsaved{};

/// A node whose value a `Session` keeps between calls. Each write is a node that yields the new
/// value. Equal writes are one node, so give a second one a name: `v.assign_add<"again">(1_w)`.
template <Name Label, class Base>
struct [[nodiscard]] Variable : Base {
    static constexpr Name name = Label;

    using Base::operator=;

    /// The write that replaces the value. `value` is a literal, or has the variable's shape.
    template <Name Tag = "", class Value>
    constexpr auto assign(Value value) const noexcept {
        return detail::write<detail::Assign, Label, Tag>(Base{}, value);
    }

    /// The write that adds `value`. Several in one call apply in the order of the fetches.
    template <Name Tag = "", class Value>
    constexpr auto assign_add(Value value) const noexcept {
        return detail::write<detail::AssignAdd, Label, Tag>(Base{}, value);
    }

    /// The write that subtracts it, likewise.
    template <Name Tag = "", class Value>
    constexpr auto assign_sub(Value value) const noexcept {
        return detail::write<detail::AssignSub, Label, Tag>(Base{}, value);
    }

    /// A mistake, which the error explains.
    template <class Unused = void>
    [[nodiscard]] constexpr auto read() const noexcept {
        static_assert(detail::holds<detail::never<Unused>>,
                      "weft: a variable's value lives in a Session; write session[v].read(). In a "
                      "graph, the variable itself is its value");
        return *this;
    }
};

namespace detail {

template <class A>
inline constexpr bool is_variable = false;
template <Name Label, class Base>
inline constexpr bool is_variable<Variable<Label, Base>> = true;

template <Name Label, class Base>
struct Typical<Variable<Label, Base>> : Typical<Base> {};

template <class T, Name Label, class Base>
struct Converted<T, Variable<Label, Base>> : Converted<T, Base> {};

template <Hash Id>
using VariableOf = Variable<OpOf<Id>::declared_name, NodeOf<Id>>;

/// A list of the initial value, or an empty one.
template <Name Label, class T, class S, class First = Untrainable, class... Rest>
constexpr auto initial_value() noexcept {
    static_assert(detail::holds<(VariableFlag<Rest> && ...)>,
                  "weft: variable takes an initial value, then the flags untrainable and unsaved");
    if constexpr (VariableFlag<First>) {
        return List<>{};
    } else if constexpr (std::is_base_of_v<Initializer, First>) {
        return List<typename decltype(First::template build<Label, T, S>())::Handle>{};
    } else {
        check_operands<T, First>();
        using Value = AsNode<T, First>;
        constexpr bool fits = Value::rank == 0 || std::same_as<typename Value::Shape, S>;
        constexpr bool pure = (record_of<Value>.upstream & (upstream_effect | upstream_queue)) == 0;
        static_assert(detail::holds<(fits || is_poisoned<Value>), Label, shape_text<S>,
                                    shape_text<typename Value::Shape>>,
                      "weft: an initial value has its variable's shape, or is a scalar");
        static_assert(!fits || pure,
                      "weft: an initial value cannot depend on an effect or a queue");
        return List<std::conditional_t<fits && pure, Value, Poison<T, S>>>{};
    }
}

template <Name Label, class T, class S, class Initial, bool Trainable, bool Saved = true>
using MakeVariable =
    Variable<Label,
             Defined<Definition<VariableOp<Label, Trainable, Saved>, T, S, List<>, Initial>>>;

}  // namespace detail

/// Declares a variable. The first argument, if any, is its initial value: a literal, a node or an
/// initializer. Flags may follow. Only floating-point variables are trainable. A size may have
/// names, whose values `SessionOptions::sizes` gives.
template <Name Label, class T, Dim... Sizes, class... Arguments>
constexpr auto variable(Arguments...) noexcept {
    using S = detail::ShapeOf<Sizes...>;
    detail::check_declaration<Label, T, S>();
    constexpr bool lasts = (detail::outlasts_calls(Sizes) && ...);
    static_assert(detail::holds<lasts>,
                  "weft: a variable cannot have the size of the batch; write a number, or a "
                  "weft::dim<\"name\"> that the Session's sizes give");

    if constexpr (detail::is_declarable<T, S> && lasts) {
        constexpr bool trainable =
            detail::Real<T> && !(std::same_as<Arguments, detail::Untrainable> || ...);
        constexpr bool saved = !(std::same_as<Arguments, detail::Unsaved> || ...);
        using Initial = decltype(detail::initial_value<Label, T, S, Arguments...>());
        return detail::MakeVariable<Label, T, S, Initial, trainable, saved>{};
    } else {
        return Variable<Label, detail::Poison<T, S>>{};
    }
}

/// A variable with the type and shape of another, and with "prefix/" before its name. The further
/// arguments are those of `variable`: `variable_like<"average">(w, w, weft::untrainable)`.
template <Name Prefix, Name Label, class Base>
constexpr auto variable_like(Variable<Label, Base>, auto... arguments) noexcept {
    return [=]<auto... Sizes>(Shape<Sizes...>) {
        return variable<Prefix + "/" + Label, typename Base::Element, Dim(Sizes)...>(arguments...);
    }(typename Base::Shape{});
}

}  // namespace weft
