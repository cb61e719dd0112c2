#pragma once

#include <weft/graph/arguments.hpp>
#include <weft/nn/scope.hpp>
#include <weft/ops/reshape.hpp>

namespace weft {
namespace detail {

/// A variable as a constant. Only another use makes it one of the `trainable_variables`.
struct HeldVariable : StopGradient {
    static constexpr Control control = Control::holds_variable;
};

/// The rule that holds a graph's trainable variables, and gives it its arguments.
template <class TheOwner, class... Arguments>
struct Hold {
    template <Hash Id, class D = DefinitionOf<Id>>
    static constexpr auto rebuild() noexcept {
        using Op = typename D::Op;
        using T = typename D::Handle::Element;
        using S = typename D::Handle::Shape;
        if constexpr (requires { requires std::same_as<typename Op::Owner, TheOwner>; }) {
            return typename TypeAt<Op::position, Arguments...>::Handle{};
        } else if constexpr (requires { requires Op::is_trainable; }) {
            return MakeNode<HeldVariable, T, S, typename D::Handle>{};
        } else if constexpr (Op::role == Role::variable || Op::control == Control::holds_variable) {
            return typename D::Handle{};
        } else {
            using Operands = RebuiltList<Hold, typename D::Operands>;
            constexpr std::size_t named = names_a_variable(Op::role) ? 1 : 0;
            using Own = Join<decltype(sublist<0, named>(typename D::Operands{})),
                             decltype(sublist<named, Operands::size() - named>(Operands{}))>;
            using Same = Defined<Definition<Op, T, S, Own, RebuiltList<Hold, typename D::Controls>,
                                            origin_under<Hold, D>()>>;
            return std::conditional_t<Op::role == Role::read, MakeNode<HeldVariable, T, S, Same>,
                                      Same>{};
        }
    }
};

template <class Layer>
struct NonTrainable {
    template <class... Arguments>
    constexpr auto operator()(Arguments...) const noexcept {
        return apply(filter<!std::same_as<Arguments, Training>...>(List<Arguments...>{}));
    }

private:
    template <class... Arguments>
    static constexpr auto apply(List<Arguments...>) noexcept {
        using TheOwner = OwnerFor<NonTrainable, Arguments...>;
        using Parameters = decltype(parameters_for<TheOwner, Arguments...>(
            std::index_sequence_for<Arguments...>{}));
        return decltype(rewrite_result<Hold<TheOwner, Arguments...>>(
            call_with<Layer>(Parameters{}))){};
    }
};

}  // namespace detail

/// The same layer with the same variables, held fixed for fine-tuning. It infers even in training,
/// so it drops nothing and its batch statistics stay. Gradients pass through it to its input, but
/// none reaches its variables, and `trainable_variables` leaves them out.
template <class Layer>
constexpr auto non_trainable(const Layer&) noexcept {
    return detail::NonTrainable<Layer>{};
}

}  // namespace weft
