#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/autodiff/gradient.hpp>
#include <weft/graph/arguments.hpp>
#include <weft/graph/substitute.hpp>

// Forward-mode differentiation. An op's rule is its Jacobian-vector product (jvp), and few ops need
// to state it: a gradient rule is linear in `dy`, so its own gradient is the jvp. See Radul et al.,
// "You only linearize once" (2023), which goes the other way.

namespace weft::detail {

/// The tangent of what does not depend on the sources.
struct NoTangent {};

template <class A>
inline constexpr bool is_tangent = !std::same_as<A, NoTangent>;

template <class A, class Tangent>
using TangentOrZeros = std::conditional_t<is_tangent<Tangent>, Tangent, ZerosLike<A>>;

template <class... Tangent>
constexpr auto sum_of_tangents(List<Tangent...>) noexcept {
    return []<class... Term>(List<Term...>) {
        return decltype((... + Term{})){};
    }(filter<is_tangent<Tangent>...>(List<Tangent...>{}));
}

template <Name Op>
constexpr auto refuse_missing_jvp() noexcept {
    static_assert(detail::holds<never<decltype(Op)>, Op>,
                  "weft: this op's jvp does not follow from its gradient rule; give the op a "
                  "jvp<I>(dx, y, operands...) that gives a node like y");
}

/// The jvp for operand `I`, as the transpose of its gradient rule. All the nodes are parameters.
template <class Op, int I, class Dx, class Dy, class Y, class... Operand>
constexpr auto transposed_gradient(List<Dx, Dy, Y, Operand...>) noexcept {
    using Pulled = decltype(pull_back<Op, I, Dy, Y>(List<Operand...>{}));
    using Product = decltype(Pulled{} * Dx{});
    if constexpr (is_poisoned<Pulled> || record_of<Pulled>.uniform.known ||
                  Backward<Product::id, Dy::id>::reaches(0)) {
        return gradient(Product{}, Dy{});
    } else {
        refuse_missing_jvp<name_from<Op::name.size()>(Op::name)>();
        return Poison<typename Y::Element, typename Y::Shape>{};
    }
}

/// An elementwise op has a diagonal Jacobian, which is its own transpose.
template <class Op, int I, class Dx, class Y, class... Operand>
concept HasDiagonalRule =
    Op::role == Role::elementwise && std::same_as<typename Dx::Element, typename Y::Element> &&
    std::same_as<typename decltype(Op::template gradient<I>(stretch_to<typename Y::Shape>(Dx{}),
                                                            Y{}, Operand{}...))::Shape,
                 typename Y::Shape>;

/// What the tangent of operand `I` adds to that of `Y`.
template <class Op, int I, class Dx, class Y, class... Operand>
constexpr auto push_operand(List<Operand...>) noexcept {
    using T = typename Y::Element;
    using S = typename Y::Shape;
    if constexpr (!is_tangent<Dx>) {
        return NoTangent{};
    } else if constexpr (requires { Op::template jvp<I>(Dx{}, Y{}, Operand{}...); }) {
        using Given = decltype(Op::template jvp<I>(Dx{}, Y{}, Operand{}...));
        if constexpr (requires {
                          requires std::same_as<typename Given::Element, T> &&
                                       sums_to<S, typename Given::Shape>;
                      }) {
            return stretch_to<S>(Given{});
        } else {
            if constexpr (!is_poisoned_node<Given>)
                refuse_missing_jvp<name_from<Op::name.size()>(Op::name)>();
            return Poison<T, S>{};
        }
    } else if constexpr (HasDiagonalRule<Op, I, Dx, Y, Operand...>) {
        return Op::template gradient<I>(stretch_to<S>(Dx{}), Y{}, Operand{}...);
    } else {
        constexpr List<Dx, ZerosLike<Y>, Y, Operand...> arguments;
        return substituted(decltype(transposed_gradient<Op, I>(parameters_like(arguments))){},
                           arguments);
    }
}

/// The tangent of `Y`, from those of its operands.
template <class Op, class Y, class... Operand, class... Dx>
constexpr auto push_forward(List<Operand...> operands, List<Dx...>) noexcept {
    using T = typename Y::Element;
    using S = typename Y::Shape;
    if constexpr (!all_of({!is_poisoned_node<Dx>...})) {
        return Poison<T, S>{};
    } else if constexpr (Op::role == Role::tuple) {
        refuse_missing_rule<name_from<Op::name.size()>(Op::name)>();
        return Poison<T, S>{};
    } else if constexpr (Op::is_linear) {
        return MakeNode<
            Op, T, S,
            std::conditional_t<RealNode<Operand>, TangentOrZeros<Operand, Dx>, Operand>...>{};
    } else if constexpr (requires { Op::joint_jvp(List<Dx...>{}, operands); }) {
        return Op::joint_jvp(List<Dx...>{}, operands);
    } else {
        return []<int... I>(std::integer_sequence<int, I...>) {
            return sum_of_tangents(
                List<decltype(push_operand<Op, I, Dx, Y>(List<Operand...>{}))...>{});
        }(std::make_integer_sequence<int, sizeof...(Dx)>{});
    }
}

/// The instructions that lie on a differentiable path from a source to a root.
template <class Graph>
struct ActiveSet {
    static constexpr auto size = static_cast<std::size_t>(Graph::size);

    int source[size]{};     ///< Which one the instruction is, if any.
    bool inherits[size]{};  ///< An operand of it is active.
    bool contains[size]{};
    Selection<size> in_order;

    constexpr ActiveSet(const Graph& graph, std::initializer_list<Hash> sources) {
        HashMap position;
        for (int next = 0; const Hash id : sources) position.set(id, next++);

        ConstexprVector<bool> is_needed(Graph::size, false);
        for (int root = 0; root < Graph::root_count; ++root) is_needed.at[graph.roots[root]] = true;
        for (int user = Graph::size - 1; user >= 0; --user) {
            const Record& node = *graph.entries[user].node;
            is_needed.at[user] =
                is_needed.at[user] && (node.value->is_floating || node.role == Role::tuple);
            for (int i = 0; is_needed.at[user] && i < followed(node); ++i)
                is_needed.at[graph.input(user, i)] = true;
        }

        for (int instr = 0; instr < Graph::size; ++instr) {
            const Record& node = *graph.entries[instr].node;
            // As in `Backward`, a placed node counts as its origin, but a read passes a tangent on.
            source[instr] = position.find(node.id);
            if (source[instr] == none && node.role != Role::read)
                source[instr] = position.find(node.origin);
            if (!is_needed.at[instr]) continue;
            for (int i = 0; i < followed(node); ++i)
                inherits[instr] = inherits[instr] || contains[graph.input(instr, i)];
            contains[instr] = inherits[instr] || source[instr] != none;
            if (contains[instr]) in_order.add(static_cast<std::size_t>(instr));
        }
    }

private:
    static constexpr int followed(const Record& node) noexcept {
        return node.is_differentiable ? node.operand_count : 0;
    }
};

template <class Roots, class Sources, class Given>
class Tangents;

/// The tangents of some roots, where each source has a given one.
template <Hash... Root, Hash... Source, class... Given>
class Tangents<Ids<Root...>, Ids<Source...>, List<Given...>> {
    static constexpr const auto& graph = Flattened<Ids<Root...>>::graph;
    static constexpr ActiveSet active{graph, {Source...}};

    template <int Pos>
    using At = RebuiltAt<Tangents, Pos>;

    template <int Pos, int... I>
    static constexpr auto inherited(std::integer_sequence<int, I...>) noexcept {
        using D = DefinitionOf<graph.entries[Pos].node->id>;
        return decltype(push_forward<typename D::Op, typename D::Handle>(
            typename D::Operands{}, List<typename At<graph.input(Pos, I)>::Node...>{})){};
    }

public:
    template <int Pos>
    static constexpr auto rebuild() noexcept {
        using Operands = std::make_integer_sequence<int, graph.entries[Pos].node->operand_count>;
        constexpr auto source = static_cast<std::size_t>(active.source[Pos]);
        if constexpr (!active.contains[Pos]) {
            return NoTangent{};
        } else if constexpr (!active.inherits[Pos]) {
            return TypeAt<source, Given...>{};
        } else if constexpr (active.source[Pos] == none) {
            return inherited<Pos>(Operands{});
        } else {
            return inherited<Pos>(Operands{}) + TypeAt<source, Given...>{};
        }
    }

    static constexpr auto of_roots() noexcept {
        static_assert(
            rebuild_positions<Tangents, active>(std::make_index_sequence<active.in_order.count>{}));
        return []<std::size_t... I>(std::index_sequence<I...>) {
            return List<TangentOrZeros<NodeOf<Root>, typename At<graph.roots[I]>::Node>...>{};
        }(std::make_index_sequence<sizeof...(Root)>{});
    }
};

/// All three are lists of real nodes.
template <class... Root, class... Source, class... Given>
constexpr auto tangents_of(List<Root...>, List<Source...>, List<Given...>) noexcept {
    if constexpr (sizeof...(Root) == 0) {
        return List<>{};
    } else {
        using Rule = Tangents<IdsOf<Root...>, IdsOf<Source...>, List<typename Given::Handle...>>;
        return decltype(Rule::of_roots()){};
    }
}

}  // namespace weft::detail
