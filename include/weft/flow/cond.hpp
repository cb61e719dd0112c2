#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/graph/after.hpp>
#include <weft/ops/branch.hpp>
#include <weft/ops/logic.hpp>

namespace weft {
namespace detail {

/// A write or an op on a queue that does nothing unless a last operand is true. What follows it
/// then need not know whether it happened. A write of rows tests that operand in its own kernel.
template <class Op>
struct Conditional : Op {
    static constexpr Control control = Control::conditional;

    static constexpr auto apply(auto latest, auto value, auto happens) noexcept {
        if constexpr (Op::role == Role::assign) {
            return kernels::select(happens, value, latest);
        } else {
            return kernels::select(happens, Op::apply(latest, value), latest);
        }
    }

    static constexpr auto apply(auto latest, auto first, auto second, auto happens) noexcept {
        return kernels::select(happens, Op::apply(latest, first, second), latest);
    }
};

/// Whether the plan cannot simply skip it.
constexpr bool needs_condition(Role role) noexcept {
    return is_write(role) || role == Role::enqueue || role == Role::dequeue || role == Role::close;
}

/// The rule that makes a graph's writes and ops on queues depend on node `Test` being `Side`.
template <Hash Test, bool Side>
struct OnlyIf {
    /// Every input goes through a gate, but for the variable or the queue itself.
    template <class D, std::size_t Position, class A>
    static constexpr auto gated(A a) noexcept {
        if constexpr ((Position == 0 && is_write(D::record.role)) ||
                      is_declaration(record_of<A>.role)) {
            return a;
        } else if constexpr (std::cmp_less(Position, D::record.operand_count)) {
            return std::conditional_t<record_of<A>.uniform.known, A, Gate<Side, NodeOf<Test>, A>>{};
        } else {
            return RunIf<Side, NodeOf<Test>, A>{};
        }
    }

    template <class D, std::size_t First, class... A>
    static constexpr auto all_gated(List<A...>) noexcept {
        return []<std::size_t... I>(std::index_sequence<I...>) {
            return List<decltype(gated<D, First + I>(A{}))...>{};
        }(std::index_sequence_for<A...>{});
    }

    template <class D, class Operands, class Controls>
    static constexpr auto conditional() noexcept {
        constexpr bool has_condition = D::record.control == Control::conditional;
        using Always = Gate<Side, NodeOf<Test>, MakeNode<Constant<1>, bool, Shape<>>>;
        return Defined<Definition<
            std::conditional_t<has_condition, typename D::Op, Conditional<typename D::Op>>,
            typename D::Handle::Element, typename D::Handle::Shape,
            decltype(join(all_gated<D, 0>(Operands{}), filter<!has_condition>(List<Always>{}))),
            decltype(all_gated<D, Operands::size()>(Controls{})), D::record.origin>>{};
    }

    template <Hash Id>
    static constexpr auto rebuild() noexcept {
        using D = DefinitionOf<Id>;
        using Handle = typename D::Handle;
        constexpr const Record& node = D::record;
        if constexpr ((node.upstream & upstream_effect) == 0 ||
                      (node.is_effect && PlaceAfter<Test>::already_run(node.origin) != 0)) {
            return Handle{};
        } else {
            using Operands = RebuiltList<OnlyIf, typename D::Operands>;
            using Controls = RebuiltList<OnlyIf, typename D::Controls>;
            if constexpr (needs_condition(node.role)) {
                return decltype(conditional<D, Operands, Controls>()){};
            } else if constexpr (std::same_as<Operands, typename D::Operands> &&
                                 std::same_as<Controls, typename D::Controls>) {
                return Handle{};
            } else {
                return Defined<
                    Definition<typename D::Op, typename Handle::Element, typename Handle::Shape,
                               Operands, Controls, node.origin>>{};
            }
        }
    }
};

template <bool Side, class Test, class A>
constexpr auto in_branch(Test, A) noexcept {
    using Placed = decltype(placed_after<Test>(A{}));
    if constexpr ((record_of<Placed>.upstream & upstream_effect) == 0) {
        return Placed{};
    } else {
        return rewrite<OnlyIf<Test::id, Side>, Initializers::skip>(Placed{});
    }
}

template <class A>
constexpr auto as_condition(A a) noexcept {
    using Test = decltype(operand(a));
    constexpr bool valid = std::same_as<typename Test::Element, bool> && Test::rank == 0;
    static_assert(detail::holds<(valid || is_poisoned<Test>)>,
                  "weft: a condition is one bool; compare first, and reduce with weft::any or "
                  "weft::all, or choose element by element with weft::where");
    return std::conditional_t<valid, Test, Poison<bool, Shape<>>>{};
}

/// A branch may be a callable that builds it, as in TensorFlow.
template <class A>
constexpr auto built(const A& branch) noexcept {
    if constexpr (std::invocable<const A&>) {
        return built(branch());
    } else if constexpr (Several<A>) {
        return as_list(branch);
    } else {
        return branch;
    }
}

template <class Test, class Then, class Else>
constexpr auto choose(Test test, Then, Else) noexcept {
    if constexpr (is_list<Then> || is_list<Else>) {
        static_assert(detail::holds<never<Then>>,
                      "weft: cond's branches must give equally many nodes");
        return Then{};
    } else if constexpr ((AnyNode<Then> && !HasValue<Then>) || (AnyNode<Else> && !HasValue<Else>)) {
        return RunIf<true, Test, decltype(in_branch<true>(test, group(Then{}))),
                     decltype(in_branch<false>(test, group(Else{})))>{};
    } else {
        using T = CommonElement<Then, Else>;
        using A = AsNode<T, Then>;
        using B = AsNode<T, Else>;
        using S = typename std::conditional_t<Adaptable<Then>, B, A>::Shape;
        constexpr bool alike = Adaptable<Then> || Adaptable<Else> || dims_of<A> == dims_of<B>;
        check_operands<T, Then, Else>();
        static_assert(detail::holds<(alike || is_poisoned<A> || is_poisoned<B>),
                                    shape_text<typename A::Shape>, shape_text<typename B::Shape>>,
                      "weft: cond's branches must have one shape");
        if constexpr (alike) {
            return make_node<Choose<true>, T, S>(test, in_branch<true>(test, stretch_to<S>(A{})),
                                                 in_branch<false>(test, stretch_to<S>(B{})));
        } else {
            return Poison<T, S>{};
        }
    }
}

template <class Test, class... Then, class... Else>
    requires(sizeof...(Then) == sizeof...(Else))
constexpr auto choose([[maybe_unused]] Test test, List<Then...>, List<Else...>) noexcept {
    return list(choose(test, Then{}, Else{})...);
}

}  // namespace detail

/// `then` if the scalar `condition` holds, and otherwise `otherwise`. What only the untaken branch
/// needs is not computed, cannot fail and has no effect. Each is a node, a list, or a callable that
/// builds one. Both have the same types and shapes, unless one is an effect without a value.
template <class Test, class Then, class Else>
constexpr auto cond(Test condition, const Then& then, const Else& otherwise) noexcept {
    return detail::choose(detail::as_condition(condition), detail::built(then),
                          detail::built(otherwise));
}

/// The effect that runs `then` only if `condition` holds.
template <class Test, class Then>
constexpr auto cond(Test condition, const Then& then) noexcept {
    return cond(condition, group(detail::built(then)), group());
}

}  // namespace weft
