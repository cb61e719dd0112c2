#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/name.hpp>
#include <weft/graph/operand.hpp>

// What every elementwise op shares: one builder, with broadcasting. An op adds `apply`, written on
// `Lanes`, and its gradient rule. The reverse sweep undoes the broadcasting.
//
// Its `device_code` is the same function for a GPU: a C expression of `a`, `b`, `c` and `d`, with
// the macros of backend/gpu/prelude.hpp. `T` is the result's type, and `U` the one in which that
// wraps. `integer_device_code` takes its place where `a` is not real.

namespace weft::detail {

/// The element types that an op takes.
enum class Domain : std::uint8_t { any, numbers, reals, booleans };

template <Name Label, Domain Takes>
struct Elementwise : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::elementwise;
    static constexpr Domain domain = Takes;

    /// For folding constants.
    template <class Op, class... T>
    static constexpr auto on_scalars(T... values) noexcept {
        return Op::apply(kernels::Lanes<T, 1>(values)...)[0];
    }
};

/// An op through which no gradient flows.
template <Name Label, Domain Takes>
struct WithoutGradient : Elementwise<Label, Takes> {
    static constexpr bool is_differentiable = false;
};

/// `value` in every lane of a `Vector`.
template <class Vector>
[[gnu::always_inline]] constexpr Vector splat(auto value) noexcept {
    return Vector(static_cast<typename Vector::Element>(value));
}

template <class T>
constexpr bool in_domain(Domain domain) noexcept {
    if (domain == Domain::numbers) return Number<T>;
    if (domain == Domain::reals) return Real<T>;
    return domain == Domain::any || std::same_as<T, bool>;
}

template <Domain Takes, class... A>
using ElementIn = std::conditional_t<Takes == Domain::reals, CommonReal<A...>, CommonElement<A...>>;

/// Checks that some operands share an element type which an op takes.
template <Domain Takes, class... A>
constexpr auto check_domain() noexcept {
    using T = ElementIn<Takes, A...>;
    check_operands<T, A...>();
    constexpr bool fit = operands_fit<T, A...>;
    constexpr bool taken = in_domain<T>(Takes) || (is_poisoned<AsNode<T, A>> || ...);
    static_assert(detail::holds<(!fit || taken || Takes != Domain::numbers)>,
                  "weft: this op takes numbers, not bool; convert with weft::cast<T>");
    static_assert(detail::holds<(!fit || taken || Takes != Domain::reals)>,
                  "weft: this op takes float or double; convert with weft::cast<float>");
    static_assert(detail::holds<(!fit || taken || Takes != Domain::booleans)>,
                  "weft: this op takes bool; compare first, or convert with weft::cast<bool>");
}

template <Domain Takes, class... A>
inline constexpr bool fits_domain =
    operands_fit<ElementIn<Takes, A...>, A...> && in_domain<ElementIn<Takes, A...>>(Takes);

/// The one operand of an op as a node, or a poison value after a failed check.
template <Domain Takes, class A>
constexpr auto operand_in(A) noexcept {
    check_domain<Takes, A>();
    if constexpr (fits_domain<Takes, A>) {
        return AsNode<ElementIn<Takes, A>, A>{};
    } else {
        return Poison<float, ShapeFrom<dims_of<A>>>{};
    }
}

template <class A>
using ShapeOfOperand = typename AsNode<CommonElement<A>, A>::Shape;

/// Keyed on shapes and not on nodes, so that a deep model works each case out once.
template <class... S>
struct Broadcast {
    using Shape = ShapeFrom<broadcast({S::dims...})>;
    static constexpr bool is_possible = (broadcasts_to(S::dims, Shape::dims) && ...);
};

/// Lanes on which to try an op's `apply`: of `T`, if the op takes that.
template <class Op, class T>
using ProbeLanes = kernels::Lanes<
    std::conditional_t<in_domain<T>(Op::domain), Computed<T>,
                       std::conditional_t<Op::domain == Domain::booleans, bool, float>>,
    1>;

/// The type and shape rule, for operands of some kinds.
template <class Op, class... Kinds>
struct ElementwiseRule {
    using T = ElementIn<Op::domain, Kinds...>;
    using Shapes = Broadcast<typename AsNode<T, Kinds>::Shape...>;
    using Shape = typename Shapes::Shape;

    static constexpr bool types_fit = fits_domain<Op::domain, Kinds...>;
    static constexpr bool is_valid = types_fit && Shapes::is_possible;

    template <class>
    using Probe = ProbeLanes<Op, T>;
    using Result = typename decltype(Op::apply(Probe<Kinds>{}...))::Element;
};

template <class Op, class... A>
constexpr auto elementwise(A...) noexcept {
    using Rule = ElementwiseRule<Op, KindOf<A>...>;
    if constexpr (Rule::is_valid && Half<typename Rule::T>) {
        using Result = typename Rule::Result;
        return make_node<Op, std::conditional_t<Real<Result>, typename Rule::T, Result>,
                         typename Rule::Shape>(AsNode<typename Rule::T, A>{}...);
    } else if constexpr (Rule::is_valid) {
        return MakeNode<Op, typename Rule::Result, typename Rule::Shape,
                        AsNode<typename Rule::T, A>...>{};
    } else {
        check_domain<Op::domain, A...>();
        constexpr bool already_reported = !Rule::types_fit;
        static_assert(detail::holds<already_reported,
                                    shape_text<typename AsNode<typename Rule::T, A>::Shape>...>,
                      "weft: these shapes do not broadcast; from the last axis back, sizes must be "
                      "equal or 1");
        return Poison<typename Rule::Result, typename Rule::Shape>{};
    }
}

/// A unary op as an object, so that it can be handed to a layer.
template <class Op>
struct Unary {
    template <class A>
    constexpr auto operator()(A a) const noexcept {
        return elementwise<Op>(a);
    }

    constexpr auto operator()() const noexcept {
        static_assert(detail::holds<never<Op>>,
                      "weft: an activation is a layer already; pass it without parentheses, as in "
                      "weft::dense<\"hidden\", 32>(weft::relu)");
        return *this;
    }
};

/// What people take for an operand: a number, a container of them, or a declaration without `()`.
template <class A>
concept OperandByMistake = Arithmetic<A> || Element<typename A::value_type> ||
                           std::is_function_v<std::remove_pointer_t<A>>;

/// What an operator takes. The likely mistakes get in so that the builder can say what to write.
///
/// The `requires` makes it one atomic constraint. To order `a == b` against its reversed form,
/// Clang would otherwise expand all these alternatives, which takes minutes.
template <class A, class B>
concept OperatorArguments = requires {
    requires(Operand<A> && (Operand<B> || OperandByMistake<B>)) ||
                (Operand<B> && OperandByMistake<A>);
};

}  // namespace weft::detail
