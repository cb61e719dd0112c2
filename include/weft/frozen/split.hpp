#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/frozen/analysis.hpp>
#include <weft/frozen/fold.hpp>
#include <weft/frozen/limits.hpp>
#include <weft/frozen/narrow_ops.hpp>
#include <weft/frozen/narrowing.hpp>
#include <weft/frozen/prepacking.hpp>
#include <weft/frozen/rings.hpp>

// Builds the graph that a frozen call runs. Its leaves are the inputs, the state, and values that
// are prepared from the weights.

namespace weft::detail::frozen {

template <class Split, int Pos>
struct WeightAt {
    using Node = decltype(Split::template weight<Pos>());
};

template <class Split, int Pos>
struct CallNodeAt {
    using Node = decltype(Split::template call_node<Pos>());
};

/// The new nodes for some inputs of an instruction.
template <class Split, template <class, int> class At, int Pos, int First, class Sequence>
struct InputsAt;
template <class Split, template <class, int> class At, int Pos, int First, int... I>
struct InputsAt<Split, At, Pos, First, std::integer_sequence<int, I...>> {
    using Type = List<typename At<Split, Split::graph.input(Pos, First + I)>::Node...>;
};

/// `Format` is that of `weights_as`, or void.
template <class Roots, class TheLimits, class Format>
struct Split {
    static constexpr const auto& graph = Flattened<Roots>::graph;
    using Graph = std::remove_cvref_t<decltype(graph)>;
    using Positions = std::make_integer_sequence<int, Graph::size>;

    static constexpr auto analysis =
        MatrixFinder<Graph>(graph, find_rings(graph, analyze(graph)), !std::is_void_v<Format>)
            .run();
    static constexpr auto found = []<int... Pos>(std::integer_sequence<int, Pos...>) {
        const bool scalable[] = {takes_scale<OpOf<graph.entries[Pos].node->id>>..., false};
        return ScaleFolder<Graph>(graph, analysis, scalable).run();
    }(Positions{});

    /// Static sizes let the kernels for small products be inlined. A graph in which pinning would
    /// make a size negative stays as it is.
    static constexpr bool is_pinned = [] {
        bool fits = TheLimits::pin_some;
        HashMap seen;
        for (int instr = 0; fits && instr < Graph::size; ++instr) {
            const ValueInfo& value = *graph.entries[instr].node->value;
            if (value.scale == 0 || seen.find(value.layout) != none) continue;
            seen.set(value.layout, 0);
            fits = TheLimits::pinned(*value.dims).is_valid();
        }
        return fits;
    }();

    template <class S>
    using CallShape = typename PinnedShape<TheLimits, S, is_pinned>::Type;

    template <int Pos>
    using Weight = typename WeightAt<Split, Pos>::Node;
    template <int Pos>
    using CallNode = typename CallNodeAt<Split, Pos>::Node;

    /// The node of a fixed instruction, which no effect precedes.
    template <int Pos>
    static constexpr auto weight() noexcept {
        constexpr Record node = *graph.entries[Pos].node;
        if constexpr ((node.upstream & upstream_effect) == 0) {
            return NodeOf<node.id>{};
        } else if constexpr (node.role == Role::read) {
            return Weight<graph.input(Pos, 0)>{};
        } else {
            return rebuilt<WeightAt, Pos>();
        }
    }

    template <int Pos>
    static constexpr auto call_node() noexcept {
        constexpr Record node = *graph.entries[Pos].node;
        constexpr NodeInfo own = found.at[Pos];
        if constexpr (own.stands_for != none) {
            return CallNode<own.stands_for>{};
        } else if constexpr (own.is_fixed && is_worth_storing(node)) {
            return Prepared<Weight<Pos>>{};
        } else if constexpr (node.role == Role::variable) {
            return NodeOf<node.id>{};
        } else if constexpr (own.matrix != none) {
            using Matrix = decltype(narrow_variable_op<own.matrix>());
            using S = CallShape<typename NodeOf<node.id>::Shape>;
            if constexpr (node.role == Role::gemm) {
                return narrow_product<Matrix, S>(CallNode<graph.input(Pos, 0)>{});
            } else {
                return narrow_lookup<Matrix, typename NodeOf<node.id>::Element, S>(
                    CallNode<graph.input(Pos, 1)>{});
            }
        } else if constexpr (own.is_on_ring && node.role == Role::assign) {
            constexpr int joined = graph.input(graph.input(Pos, 1), 0);
            return append_to_ring(CallNode<graph.input(joined, 0)>{},
                                  CallNode<graph.input(joined, 1)>{});
        } else if constexpr (own.is_on_ring) {
            return OnRing<OpOf<node.id>::dilation, CallShape<typename NodeOf<node.id>::Shape>,
                          CallNode<graph.input(Pos, 0)>, CallNode<graph.input(Pos, 1)>>{};
        } else if constexpr (own.shift != none) {
            constexpr int side = graph.input(Pos, 0) == own.shift ? 1 : 0;
            return CallNode<graph.input(Pos, side)>{} + Prepared<decltype(folded_bias<Pos>())>{};
        } else if constexpr (can_prepack<Pos>()) {
            return prepacked<Pos>(std::make_integer_sequence<int, node.operand_count - 2>{});
        } else {
            return rebuilt<CallNodeAt, Pos>();
        }
    }

    /// Inputs go first, so that no instantiation recurses through the graph's depth.
    template <int... Pos>
    static constexpr auto build_in_order(std::integer_sequence<int, Pos...>) noexcept {
        return all_of({(alignof(CallNodeAt<Split, Pos>) > 0)...});
    }

private:
    template <int Pos>
    static constexpr auto narrow_variable_op() noexcept {
        constexpr Hash id = graph.entries[Pos].node->id;
        if constexpr (graph.role(Pos) == Role::variable) {
            using T = typename NodeOf<id>::Element;
            constexpr MatrixForm form = found.at[Pos].form;
            return NarrowVariableOp<OpOf<id>::declared_name, std::conditional_t<Half<T>, T, Format>,
                                    form.depth, form.columns, form.is_transposed, id>{};
        } else {
            return OpOf<Weight<graph.input(Pos, 0)>::id>{};
        }
    }

    template <int Pos>
    static constexpr bool can_prepack() noexcept {
        constexpr Record node = *graph.entries[Pos].node;
        return Prepacking<OpOf<node.id>>::exists && found.at[graph.input(Pos, 1)].is_fixed;
    }

    template <int Pos, int... Other>
    static constexpr auto prepacked(std::integer_sequence<int, Other...>) noexcept {
        constexpr Hash id = graph.entries[Pos].node->id;
        return Prepacking<OpOf<id>>::template build<CallShape<typename NodeOf<id>::Shape>>(
            CallNode<graph.input(Pos, 0)>{}, folded_weights<Pos>(),
            CallNode<graph.input(Pos, 2 + Other)>{}...);
    }

    template <int Pos>
    static constexpr auto per_channel() noexcept {
        return reshape_to<Shape<Weight<Pos>::Shape::dims.static_size()>>(Weight<Pos>{});
    }

    template <int Pos>
    static constexpr auto folded_weights() noexcept {
        constexpr Weight<graph.input(Pos, 1)> weights{};
        if constexpr (found.at[Pos].scale == none) {
            return weights;
        } else {
            return Prepacking<OpOf<graph.entries[Pos].node->id>>::scaled(
                weights, per_channel<found.at[Pos].scale>());
        }
    }

    template <int Pos>
    static constexpr auto folded_bias() noexcept {
        constexpr NodeInfo own = found.at[Pos];
        if constexpr (own.bias == none) {
            return per_channel<own.shift>();
        } else {
            return per_channel<own.bias>() * per_channel<own.scale>() + per_channel<own.shift>();
        }
    }

    /// The same op on new inputs.
    template <template <class, int> class At, int Pos>
    static constexpr auto rebuilt() noexcept {
        constexpr Record node = *graph.entries[Pos].node;
        using Old = NodeOf<node.id>;
        using Operands =
            typename InputsAt<Split, At, Pos, 0,
                              std::make_integer_sequence<int, node.operand_count>>::Type;
        using Controls = typename InputsAt<
            Split, At, Pos, node.operand_count,
            std::make_integer_sequence<int, node.input_count - node.operand_count>>::Type;
        return Defined<
            Definition<OpOf<node.id>, typename Old::Element, CallShape<typename Old::Shape>,
                       Operands, Controls, node.origin == node.id ? 0 : node.origin>>{};
    }
};

}  // namespace weft::detail::frozen
