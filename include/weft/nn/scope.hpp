#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/graph/parameter.hpp>
#include <weft/graph/rewrite.hpp>
#include <weft/graph/variable.hpp>
#include <weft/nn/layer.hpp>

// A scope applies its layer to parameters for the arguments, then rebuilds the result with the
// names prefixed and the real arguments put in. So any callable can be scoped without knowing of
// it.

namespace weft {
namespace detail {

template <class Argument>
inline constexpr Hash id_or_zero = 0;
template <AnyNode Argument>
inline constexpr Hash id_or_zero<Argument> = Argument::id;

enum class Renames : std::uint8_t { everything, streams };

/// The origin of a definition that a rule rebuilds, or 0 if it is its own.
template <class Rule, class D>
constexpr Hash origin_under() noexcept {
    if constexpr (D::record.origin == D::id) {
        return 0;
    } else {
        return Rebuilt<Rule, D::record.origin>::Node::id;
    }
}

/// The rule that renames a graph and gives it its arguments.
template <Name Prefix, Renames What, class TheOwner, class... Arguments>
struct Rename {
    template <class D, class Op = typename D::Op>
    static constexpr auto renamed() noexcept {
        if constexpr (Op::role == Role::stream && D::record.origin != D::id) {
            // Its identity rests on parameters, which are the same in every use of the scope.
            using Own = typename Op::template Forked<hash_all({id_or_zero<Arguments>...})>;
            return typename Own::template Prefixed<Prefix>{};
        } else if constexpr ((What == Renames::everything || Op::role == Role::stream) &&
                             requires { typename Op::template Prefixed<Prefix>; }) {
            return typename Op::template Prefixed<Prefix>{};
        } else {
            return Op{};
        }
    }

    template <Hash Id>
    static constexpr auto rebuild() noexcept {
        using D = DefinitionOf<Id>;
        using Op = typename D::Op;
        if constexpr (requires { requires std::same_as<typename Op::Owner, TheOwner>; }) {
            return typename TypeAt<Op::position, Arguments...>::Handle{};
        } else if constexpr (What == Renames::streams && Op::role == Role::variable) {
            return typename D::Handle{};  // With the random nodes of its initial value.
        } else {
            using Handle = typename D::Handle;
            return Defined<
                Definition<decltype(renamed<D>()), typename Handle::Element, typename Handle::Shape,
                           RebuiltList<Rename, typename D::Operands>,
                           RebuiltList<Rename, typename D::Controls>, origin_under<Rename, D>()>>{};
        }
    }
};

/// Drops a final mode that the layer does not take.
template <class Layer, class... Arguments>
constexpr auto call_with(List<Arguments...>) noexcept {
    if constexpr (CallableWith<Layer, Arguments...>) {
        return Applied<Layer, Arguments...>{};
    } else {
        return []<class... Kept>(List<Kept...>) {
            return Applied<Layer, Kept...>{};
        }(filter<!LayerMode<Arguments>...>(List<Arguments...>{}));
    }
}

template <class Rule, class... Nodes>
constexpr auto rewrite_result(List<Nodes...>) noexcept {
    return List<decltype(rewrite<Rule, Initializers::follow>(Nodes{}))...>{};
}

template <class Rule>
constexpr auto rewrite_result(AnyNode auto node) noexcept {
    return rewrite<Rule, Initializers::follow>(node);
}

template <class TheOwner, class... Arguments, std::size_t... I>
auto parameters_for(std::index_sequence<I...>)
    -> List<decltype(parameter_for<TheOwner, I>(Arguments{}))...>;

template <Name Label, class Layer, Renames What = Renames::everything>
struct Scope {
    template <class... Arguments>
    constexpr auto operator()(Arguments...) const noexcept {
        using TheOwner = OwnerFor<Layer, Arguments...>;
        using Parameters = decltype(parameters_for<TheOwner, Arguments...>(
            std::index_sequence_for<Arguments...>{}));
        using Result = decltype(call_with<Layer>(Parameters{}));
        return decltype(rewrite_result<Rename<Label + "/", What, TheOwner, Arguments...>>(
            Result{})){};
    }
};

template <std::size_t Begin, std::size_t End, class Layer>
struct Repeat {
    /// By halves, to keep the recursion shallow.
    template <class Input, class... Others>
    constexpr auto operator()(Input input, [[maybe_unused]] Others... others) const noexcept {
        constexpr std::size_t middle = Begin + (End - Begin) / 2;
        if constexpr (Begin == End) {
            return input;
        } else if constexpr (Begin + 1 == End) {
            return Scope<numeral<Begin>(), Layer>{}(input, others...);
        } else {
            return decltype(Repeat<middle, End, Layer>{}(
                Repeat<Begin, middle, Layer>{}(input, others...), others...)){};
        }
    }
};

}  // namespace detail

/// The same layer with "name/" before the name of every variable and random node that it uses, so
/// that it has its own. That includes those it captures; to share a node, pass it as an argument.
template <Name Label, class Layer>
constexpr auto scope(const Layer&) noexcept {
    return detail::Scope<Label, Layer>{};
}

/// The same layer, with the same variables, but with "name/" before the name of every dropout and
/// other random node. So `random_scope<"again">(model)(x, training)` has other masks than
/// `model(x, training)`.
template <Name Label, class Layer>
constexpr auto random_scope(const Layer&) noexcept {
    return detail::Scope<Label, Layer, detail::Renames::streams>{};
}

/// The layer that applies `Count` copies of a layer in turn, in the scopes "0", "1" and so on.
/// Arguments after the first go to every copy.
template <std::size_t Count, class Layer>
constexpr auto repeat(const Layer&) noexcept {
    return detail::Repeat<0, Count, Layer>{};
}

}  // namespace weft
