#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/graph/branching.hpp>
#include <weft/graph/flatten.hpp>
#include <weft/ops/branch.hpp>
#include <weft/ops/reduce_ops.hpp>

// Reverse-mode differentiation. An op's gradient rule is its vector-Jacobian product (vjp). An
// instruction's cotangent is the sum of what its users' gradient rules give it. That does not
// depend on which gradients were asked for, so they all share the work.

namespace weft::detail {

/// Instruction `user` takes some instruction as its operand number `position`.
struct OperandUse {
    int user = none;
    int position = 0;
};

/// The edges along which a gradient flows, grouped by the instruction that it flows into.
template <class Graph>
struct Flow {
    static constexpr auto size = static_cast<std::size_t>(Graph::size);

    bool is_reached[size]{};
    int first_use[size + 2]{};  ///< Instruction `index` has the uses from `first_use[index]` to
                                ///< `first_use[index + 1]`.
    OperandUse uses[static_cast<std::size_t>(Graph::input_count) + 1];

    constexpr explicit Flow(const Graph& graph) {
        is_reached[graph.roots[0]] = true;
        for_each_edge(graph, [&](int instr, OperandUse) {
            is_reached[instr] = true;
            ++first_use[instr + 2];
        });
        for (std::size_t instr = 2; instr < size + 2; ++instr)
            first_use[instr] += first_use[instr - 1];
        for_each_edge(graph,
                      [&](int instr, OperandUse use) { uses[first_use[instr + 1]++] = use; });
    }

private:
    constexpr void for_each_edge(const Graph& graph, auto visit) const {
        for (int user = Graph::size - 1; user >= 0; --user) {
            const Record* node = graph.entries[user].node;
            if (!is_reached[user] || !node->is_differentiable) continue;
            for (int position = 0; position < node->operand_count; ++position) {
                if (node->inputs[position]->value->is_floating || node->role == Role::result) {
                    visit(graph.input(user, position), OperandUse{user, position});
                }
            }
        }
    }
};

template <Hash Loss>
struct Sweep {
    static constexpr const auto& graph = Flattened<Ids<Loss>>::graph;
    static constexpr Flow flow{graph};
    static constexpr bool is_branched = has_branches<Flattened<Ids<Loss>>>;
    static constexpr const auto& branching = branching_of<Flattened<Ids<Loss>>>;
};

template <Hash Loss, int Pos>
struct Cotangent;

/// Keyed on the op's name alone, so that it is reported once however many operands it has.
template <Name Op>
constexpr auto refuse_missing_rule() noexcept {
    static_assert(detail::holds<never<decltype(Op)>, Op>,
                  "weft: a gradient flows into this op, which has no rule for it; give the op a "
                  "gradient<I>(dy, y, operands...), or put its result in weft::stop_gradient");
}

/// Whether a gradient of shape `From` can be summed into one of shape `S`.
template <class From, class S>
inline constexpr bool sums_to = broadcasts_to(S::dims, From::dims);

template <Name Op, class Given, class T, class S>
constexpr auto refuse_wrong_rule() noexcept {
    static_assert(detail::holds<never<Given>, Op>,
                  "weft: a gradient rule gives a node of its operand's element type, and of its "
                  "shape or one that it broadcasts to");
}

/// What a rule gave, as the gradient of an operand.
template <class Op, class T, class S, class Given>
constexpr auto fit_gradient([[maybe_unused]] Given given) noexcept {
    if constexpr (requires {
                      requires std::same_as<typename Given::Element, T> &&
                                   sums_to<typename Given::Shape, S>;
                  }) {
        return sum_to<S>(given);
    } else {
        if constexpr (!is_poisoned_node<Given>)
            refuse_wrong_rule<name_from<Op::name.size()>(Op::name), Given, T, S>();
        return Poison<T, S>{};
    }
}

template <class Op, int Position, class Dy, class Y, class... Operands>
constexpr auto pull_back(List<Operands...>) noexcept {
    using T = typename TypeAt<Position, Operands...>::Element;
    using S = typename TypeAt<Position, Operands...>::Shape;
    if constexpr (requires { Op::template gradient<Position>(Dy{}, Y{}, Operands{}...); }) {
        return fit_gradient<Op, T, S>(Op::template gradient<Position>(Dy{}, Y{}, Operands{}...));
    } else {
        refuse_missing_rule<name_from<Op::name.size()>(Op::name)>();
        return Poison<T, S>{};
    }
}

/// A gradient that leaves some branches. It is zeros unless they were taken, and is then not
/// computed, so that nothing in an untaken one can fail or give a NaN.
template <Hash Loss, Conditions Left, int Count = Left.count, class A>
constexpr auto gated(A a) noexcept {
    if constexpr (Count == 0) {
        return a;
    } else {
        constexpr Condition innermost = Left.at[Count - 1];
        using Test = NodeOf<Sweep<Loss>::graph.entries[innermost.instr].node->id>;
        return gated<Loss, Left, Count - 1>(Gate<innermost.holds, Test, A>{});
    }
}

/// What uses `Begin` up to `End` give, added up as a tree to keep the recursion shallow.
template <Hash Loss, int Begin, int End>
constexpr auto contributions() noexcept {
    if constexpr (End - Begin == 1) {
        constexpr OperandUse use = Sweep<Loss>::flow.uses[Begin];
        using User = DefinitionOf<Sweep<Loss>::graph.entries[use.user].node->id>;
        using Given =
            decltype(pull_back<typename User::Op, use.position,
                               typename Cotangent<Loss, use.user>::Node, typename User::Handle>(
                typename User::Operands{}));
        if constexpr (Sweep<Loss>::is_branched) {
            constexpr const auto& graph = Sweep<Loss>::graph;
            constexpr const auto& branching = Sweep<Loss>::branching;
            return gated<Loss, branching.of_use(graph, use.user, use.position)
                                   .without(branching.of(graph.input(use.user, use.position)))>(
                Given{});
        } else {
            return Given{};
        }
    } else {
        constexpr int middle = Begin + (End - Begin) / 2;
        return decltype(contributions<Loss, Begin, middle>() +
                        contributions<Loss, middle, End>()){};
    }
}

template <Hash Loss, int Pos>
constexpr auto cotangent() noexcept {
    constexpr const auto& flow = Sweep<Loss>::flow;
    if constexpr (Pos == Sweep<Loss>::graph.roots[0]) {
        return ones_like(NodeOf<Loss>{});
    } else {
        return decltype(contributions<Loss, flow.first_use[Pos], flow.first_use[Pos + 1]>()){};
    }
}

template <Hash Loss, int Pos>
struct Cotangent {
    using Node = decltype(cotangent<Loss, Pos>());
};

/// The gradients of `Loss` for some nodes.
template <Hash Loss, Hash... Targets>
class Backward {
    static constexpr const auto& graph = Sweep<Loss>::graph;
    static constexpr const auto& flow = Sweep<Loss>::flow;
    static constexpr auto size = static_cast<std::size_t>(graph.size);

    struct Partition {
        Selection<size> needed;  ///< From the loss back.
        /// For each target, an instruction that stands for it.
        int first[sizeof...(Targets) + 1]{};
        int next[size]{};  ///< A chain of others, if `after` placed it.
    };

    static constexpr Partition partition = [] {
        Partition found;
        HashMap last_index;
        for (const Hash target : {Hash{0}, Targets...}) last_index.set(target, graph.size);

        ConstexprVector<bool> needed(graph.size, false);
        for (int instr = 0; instr < graph.size; ++instr) {
            if (!flow.is_reached[instr]) continue;
            const Record* node = graph.entries[instr].node;
            // A placed read passes its gradient on to the variable, and so must not count twice.
            const bool by_id = last_index.find(node->id) != none || node->role == Role::read;
            const Hash key = by_id ? node->id : node->origin;
            if (const int last = last_index.find(key); last != none) {
                found.next[instr] = last;
                last_index.set(key, instr);
                needed.at[instr] = true;
            }
            for (int use = flow.first_use[instr];
                 needed.at[instr] && use < flow.first_use[instr + 1]; ++use) {
                needed.at[flow.uses[use].user] = true;
            }
        }
        for (int instr = graph.size - 1; instr >= 0; --instr) {
            if (needed.at[instr]) found.needed.add(static_cast<std::size_t>(instr));
        }
        std::size_t index = 0;
        for (const Hash target : {Targets..., Hash{0}})
            found.first[index++] = last_index.find(target);
        return found;
    }();

    /// Builds each cotangent after its users', so that none recurses through the graph's depth.
    template <std::size_t... I>
    static constexpr auto build(std::index_sequence<I...>) noexcept {
        return all_of(
            {AnyNode<typename Cotangent<Loss, static_cast<int>(partition.needed.at[I])>::Node>...});
    }

    template <int Pos>
    static constexpr auto total() noexcept {
        using Own = decltype(gated<Loss, Sweep<Loss>::branching.of(Pos)>(
            typename Cotangent<Loss, Pos>::Node{}));
        if constexpr (partition.next[Pos] == graph.size) {
            return Own{};
        } else {
            return Own{} + total<partition.next[Pos]>();
        }
    }

    template <std::size_t I, Hash Target>
    static constexpr auto gradient() noexcept {
        if constexpr (reaches(I)) {
            return total<partition.first[I]>();
        } else {
            return ZerosLike<NodeOf<Target>>{};
        }
    }

public:
    /// Whether any gradient flows from the loss to that target.
    static constexpr bool reaches(std::size_t target) noexcept {
        return partition.first[target] != graph.size;
    }

    static constexpr auto gradients() noexcept {
        static_assert(build(std::make_index_sequence<partition.needed.count>{}));
        return []<std::size_t... I>(std::index_sequence<I...>) {
            return List<decltype(gradient<I, Targets>())...>{};
        }(std::make_index_sequence<sizeof...(Targets)>{});
    }
};

}  // namespace weft::detail
