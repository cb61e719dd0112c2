#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <weft/flow/scan_form.hpp>
#include <weft/ops/batching.hpp>
#include <weft/ops/partial_update.hpp>

// Rebuilds a graph so that it works on many slices at once. `Count` is their number, as a shape. An
// op without a rule for that runs in a scan, once for each slice.

namespace weft::detail {

/// The stacked `Results` of a closed body, whose slot `i` takes operand `i` or a slice of it.
template <class Count, class Slots, class Results, bool... IsMapped>
constexpr auto loop_over_slices(auto operands) noexcept {
    using Form =
        ScanForm<Count, false,
                 ScanSlots<sizeof...(IsMapped), List<>, decltype(filter<IsMapped...>(Slots{})),
                           decltype(filter<!IsMapped...>(Slots{})), List<>>,
                 List<>, Results, List<>>;
    const auto inputs = join(filter<IsMapped...>(operands), filter<!IsMapped...>(operands));
    return loop_results<Form, Form::first_output>(stacked<Count>(Results{}),
                                                  make_loop<Form>(inputs), inputs);
}

template <Name Op>
constexpr auto refuse_mapped_effect() noexcept {
    static_assert(detail::holds<never<decltype(Op)>, Op>,
                  "weft: vmap cannot give this effect a value for each slice; apply it to the "
                  "result of vmap, or use weft::scan");
}

template <Name Op>
constexpr auto refuse_batching_rule() noexcept {
    static_assert(detail::holds<never<decltype(Op)>, Op>,
                  "weft: an op's vmap(operands...) gives its result with the operands' first axis");
}

template <class Op>
struct BatchedOp {
    using Type = Op;
};
template <class Op>
    requires requires { typename Op::Batched; }
struct BatchedOp<Op> {
    using Type = typename Op::Batched;
};

template <class Op>
constexpr bool is_shared(int operand) noexcept {
    return operand >= 0 && operand < 32 && ((Op::shared_operands >> unsigned(operand)) & 1U) != 0;
}

template <class Op, bool... IsMapped>
inline constexpr bool maps_shared = [] {
    int position = 0;
    return !all_of({(!is_shared<Op>(position++) || !IsMapped)...});
}();

template <class A>
constexpr auto first_axes_merged(A a) noexcept {
    constexpr const Dims& dims = A::Shape::dims;
    return reshape_to<ShapeFrom<dims.between(1, A::rank).with(0, dims[0] * dims[1])>>(a);
}

/// Operand `I` of an op whose `batch_rule` serves, or for `none` its result.
template <class Op, int I, bool IsMapped, class Y, class A>
constexpr auto batched_operand(A a) noexcept {
    if constexpr (is_shared<Op>(I)) {
        return a;
    } else if constexpr (Op::batch_rule == BatchRule::first_axis) {
        return first_axes_merged(with_slices<IsMapped, Y>(a));
    } else {
        return with_slices<IsMapped, Y>(a);
    }
}

/// An op's result for all the slices, like `Y`, or nothing if it has no rule for these operands.
template <class Op, class Y, bool... IsMapped, class... A, class Controls>
constexpr auto by_rule(List<A...>, Controls) noexcept {
    using T = typename Y::Element;
    using S = typename Y::Shape;
    if constexpr (requires { Op::template batch<IsMapped...>(Y{}, A{}...); }) {
        return Op::template batch<IsMapped...>(Y{}, A{}...);
    } else if constexpr (Op::batch_rule != BatchRule::loop && !maps_shared<Op, IsMapped...>) {
        return []<int... I>(std::integer_sequence<int, I...>) {
            using Own = decltype(batched_operand<Op, none, true, Y>(Y{}));
            return reshape_to<S>(
                Defined<Definition<typename BatchedOp<Op>::Type, T, typename Own::Shape,
                                   List<decltype(batched_operand<Op, I, IsMapped, Y>(A{}))...>,
                                   Controls>>{});
        }(std::make_integer_sequence<int, sizeof...(A)>{});
    } else if constexpr (requires { Op::vmap(with_slices<IsMapped, Y>(A{})...); }) {
        using Own = decltype(Op::vmap(with_slices<IsMapped, Y>(A{})...));
        constexpr bool fits = std::is_same_v<KindOf<Own>, Y>;
        if constexpr (!fits && !is_poisoned_node<Own>)
            refuse_batching_rule<name_from<Op::name.size()>(Op::name)>();
        return std::conditional_t<fits, Own, Poison<T, S>>{};
    }
}

/// What a graph's instructions have from the mapped sources.
template <class Graph>
struct MappedSet {
    static constexpr auto size = static_cast<std::size_t>(Graph::size);

    int source[size]{};  ///< Which one the instruction is, if any.
    bool contains[size]{};
    bool passes_gradient[size]{};  ///< To some leaf of the graph.
    Selection<size> in_order;

    constexpr MappedSet(const Graph& graph, std::initializer_list<Hash> sources) {
        HashMap position;
        for (int next = 0; const Hash id : sources) position.set(id, next++);
        for (int instr = 0; instr < Graph::size; ++instr) {
            const Record& node = *graph.entries[instr].node;
            source[instr] = position.find(node.id);
            contains[instr] = source[instr] != none;
            bool passes = node.operand_count == 0;
            for (int i = 0; i < graph.entries[instr].input_count; ++i) {
                contains[instr] = contains[instr] || contains[graph.input(instr, i)];
                passes = passes || passes_gradient[graph.input(instr, i)];
            }
            passes_gradient[instr] = passes && node.is_differentiable && node.value->is_floating;
            if (contains[instr]) in_order.add(static_cast<std::size_t>(instr));
        }
    }
};

template <class Count, class Roots, class Sources, class Given>
class Batcher;

/// Each source is a slice of the node that is given for it.
template <class Count, Hash... Root, Hash... Source, class... Given>
class Batcher<Count, Ids<Root...>, Ids<Source...>, List<Given...>> {
    static constexpr const auto& graph = Flattened<Ids<Root...>>::graph;
    static constexpr MappedSet mapped{graph, {Source...}};

    template <int Pos>
    using Old = DefinitionOf<graph.entries[Pos].node->id>;

    template <int Pos>
    using At = RebuiltAt<Batcher, Pos>;

    template <int Pos, int I>
    using Input = typename At<graph.input(Pos, I)>::Node;
    template <int Pos, int I>
    static constexpr bool is_mapped = mapped.contains[graph.input(Pos, I)];

    /// A scan asks for the gradient of each slot, and an op may have no rule for one like this.
    template <int Pos, class A>
    static constexpr auto stopped_like(A a) noexcept {
        if constexpr (RealNode<A> && !mapped.passes_gradient[Pos]) {
            return stop_gradient(a);
        } else {
            return a;
        }
    }

    template <int Pos, int... I>
    static constexpr auto by_loop() noexcept {
        using Op = typename Old<Pos>::Op;
        using Y = typename Old<Pos>::Handle;
        using Slots = List<Slot<I, typename Old<graph.input(Pos, I)>::Handle>...>;
        const auto body = [](auto... slot) {
            if constexpr (Op::shortcut == Shortcut::partial_update) {
                return updated<Op>(slot...);
            } else {
                return MakeNode<Op, typename Y::Element, typename Y::Shape, decltype(slot)...>{};
            }
        };
        using Body = decltype(body(stopped_like<graph.input(Pos, I)>(get<I>(Slots{}))...));
        return stopped_like<Pos>(
            get<0>(loop_over_slices<Count, Slots, List<Body>, is_mapped<Pos, I>...>(
                List<Input<Pos, I>...>{})));
    }

    template <int Pos, class D, class Op = typename D::Op, int... I, int... Control>
    static constexpr auto batch(std::integer_sequence<int, I...>,
                                std::integer_sequence<int, Control...>) noexcept {
        using Y = Slices<Count, typename D::Handle>;
        if constexpr (Op::role == Role::elementwise) {
            return MakeNode<Op, typename Y::Element, typename Y::Shape,
                            Aligned<is_mapped<Pos, I>, Y, Input<Pos, I>>...>{};
        } else {
            using Ruled = decltype(by_rule<Op, Y, is_mapped<Pos, I>...>(
                List<Input<Pos, I>...>{}, List<Input<Pos, int{sizeof...(I)} + Control>...>{}));
            if constexpr (std::is_void_v<Ruled>) {
                return by_loop<Pos, I...>();
            } else {
                return Ruled{};
            }
        }
    }

    /// The first mapped node for which `holds`, or 0.
    static constexpr Hash first(bool (*holds)(const Record&)) noexcept {
        for (std::size_t i = 0; i != mapped.in_order.count; ++i) {
            const Record& node = *graph.entries[mapped.in_order.at[i]].node;
            if (holds(node)) return node.id;
        }
        return 0;
    }

    static constexpr Hash effect = first([](const Record& node) {
        return (node.is_effect && node.role != Role::inspect) || node.role == Role::read ||
               node.value->element_bytes == 0;
    });
    static constexpr bool has_room =
        first([](const Record& node) { return node.value->dims->rank == max_rank; }) == 0 &&
        ((NodeOf<Root>::rank < max_rank) && ...);

public:
    template <int Pos>
    static constexpr auto rebuild() noexcept {
        using D = Old<Pos>;
        if constexpr (mapped.source[Pos] != none) {
            return TypeAt<static_cast<std::size_t>(mapped.source[Pos]), Given...>{};
        } else if constexpr (!mapped.contains[Pos] || D::record.control == Control::loop) {
            return typename D::Handle{};  // A loop's results build it anew.
        } else {
            return decltype(batch<Pos, D>(
                std::make_integer_sequence<int, D::Operands::size()>{},
                std::make_integer_sequence<int, D::Controls::size()>{})){};
        }
    }

    static constexpr auto of_roots() noexcept {
        if constexpr (effect == 0 && has_room && !contains_poison(graph)) {
            static_assert(rebuild_positions<Batcher, mapped>(
                std::make_index_sequence<mapped.in_order.count>{}));
            return []<std::size_t... I>(std::index_sequence<I...>) {
                return list(
                    with_slices<mapped.contains[graph.roots[I]], Slices<Count, NodeOf<Root>>>(
                        typename At<graph.roots[I]>::Node{})...);
            }(std::make_index_sequence<sizeof...(Root)>{});
        } else {
            if constexpr (effect != 0) refuse_mapped_effect<title_of<effect>>();
            static_assert(detail::holds<(effect != 0 || has_room)>,
                          "weft: vmap and jacobian add an axis, and a node has at most 6");
            return List<Poison<typename NodeOf<Root>::Element,
                               ShapeFrom<Count::dims.followed_by(dims_of<NodeOf<Root>>)>>...>{};
        }
    }
};

/// Each root for all the slices, where each source is a slice of its counterpart in `Given`.
template <class Count, class... Root, class... Source, class... Given>
constexpr auto batched(List<Root...>, List<Source...>, List<Given...>) noexcept {
    if constexpr (sizeof...(Root) == 0) {
        return List<>{};
    } else {
        using Rule =
            Batcher<Count, IdsOf<Root...>, IdsOf<Source...>, List<typename Given::Handle...>>;
        return decltype(Rule::of_roots()){};
    }
}

}  // namespace weft::detail
