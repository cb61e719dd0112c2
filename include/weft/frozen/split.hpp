#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/frozen/bounds.hpp>
#include <weft/frozen/fold.hpp>
#include <weft/frozen/forms.hpp>
#include <weft/frozen/survey.hpp>

// Builds the graph that a frozen call runs. Its leaves are the inputs, the state, and values that
// are prepared from the weights.

namespace weft::detail::frozen {

template <class Split, int Row>
struct WeightAt {
    using Node = decltype(Split::template weight<Row>());
};

template <class Split, int Row>
struct CallNodeAt {
    using Node = decltype(Split::template call_node<Row>());
};

/// Whether a node can be given static sizes when every named size is 1.
constexpr bool fits_one_row(const Record& node) noexcept {
    return node.value->scale == 0 || for_one_row(*node.value->dims).is_valid();
}

template <class Roots, bool OneRow>
struct Split {
    static constexpr const auto& graph = Flattened<Roots>::graph;
    using Graph = std::remove_cvref_t<decltype(graph)>;
    using Rows = std::make_integer_sequence<int, Graph::size>;

    static constexpr auto surveyed = survey(graph);
    static constexpr auto found = []<int... Row>(std::integer_sequence<int, Row...>) {
        const bool scalable[] = {takes_scale<OpOf<graph.entries[Row].node->id>>..., false};
        return ScaleFolder<Graph>(graph, surveyed, scalable).run();
    }(Rows{});

    /// With one row, static sizes let the kernels for small products be inlined.
    static constexpr bool is_pinned = [] {
        bool fits = OneRow;
        for (int row = 0; fits && row < Graph::size; ++row)
            fits = fits_one_row(*graph.entries[row].node);
        return fits;
    }();

    template <class S>
    using CallShape = std::conditional_t<is_pinned, ShapeFrom<for_one_row(S::dims)>, S>;

    template <int Row>
    using Weight = typename WeightAt<Split, Row>::Node;
    template <int Row>
    using CallNode = typename CallNodeAt<Split, Row>::Node;

    /// The node of a fixed row, which no effect precedes.
    template <int Row>
    static constexpr auto weight() noexcept {
        constexpr Record node = *graph.entries[Row].node;
        if constexpr ((node.beneath & effect_beneath) == 0) {
            return NodeOf<node.id>{};
        } else if constexpr (node.role == Role::read) {
            return Weight<graph.input(Row, 0)>{};
        } else {
            return rebuilt<WeightAt, Row>();
        }
    }

    template <int Row>
    static constexpr auto call_node() noexcept {
        constexpr Record node = *graph.entries[Row].node;
        constexpr Finding own = found.at[Row];
        if constexpr (own.stands_for != none) {
            return CallNode<own.stands_for>{};
        } else if constexpr (own.is_fixed && is_worth_storing(node)) {
            return Prepared<Weight<Row>>{};
        } else if constexpr (node.role == Role::variable) {
            return NodeOf<node.id>{};
        } else if constexpr (own.shift != none) {
            constexpr int side = graph.input(Row, 0) == own.shift ? 1 : 0;
            return CallNode<graph.input(Row, side)>{} + Prepared<decltype(folded_bias<Row>())>{};
        } else if constexpr (has_form<Row>()) {
            return in_form<Row>(std::make_integer_sequence<int, node.operand_count - 2>{});
        } else {
            return rebuilt<CallNodeAt, Row>();
        }
    }

    /// Inputs go first, so that no instantiation recurses through the graph's depth.
    template <int... Row>
    static constexpr auto build_in_order(std::integer_sequence<int, Row...>) noexcept {
        return all_of({(alignof(CallNodeAt<Split, Row>) > 0)...});
    }

private:
    template <int Row>
    static constexpr bool has_form() noexcept {
        constexpr Record node = *graph.entries[Row].node;
        return Form<OpOf<node.id>>::exists && found.at[graph.input(Row, 1)].is_fixed;
    }

    template <int Row, int... Other>
    static constexpr auto in_form(std::integer_sequence<int, Other...>) noexcept {
        constexpr Hash id = graph.entries[Row].node->id;
        return Form<OpOf<id>>::template build<CallShape<typename NodeOf<id>::Shape>>(
            CallNode<graph.input(Row, 0)>{}, folded_weights<Row>(),
            CallNode<graph.input(Row, 2 + Other)>{}...);
    }

    template <int Row>
    static constexpr auto per_channel() noexcept {
        return reshape_to<Shape<Weight<Row>::Shape::dims.static_size()>>(Weight<Row>{});
    }

    template <int Row>
    static constexpr auto folded_weights() noexcept {
        constexpr Weight<graph.input(Row, 1)> weights{};
        if constexpr (found.at[Row].scale == none) {
            return weights;
        } else {
            return Form<OpOf<graph.entries[Row].node->id>>::scaled(
                weights, per_channel<found.at[Row].scale>());
        }
    }

    template <int Row>
    static constexpr auto folded_bias() noexcept {
        constexpr Finding own = found.at[Row];
        if constexpr (own.bias == none) {
            return per_channel<own.shift>();
        } else {
            return per_channel<own.bias>() * per_channel<own.scale>() + per_channel<own.shift>();
        }
    }

    template <template <class, int> class At, int Row, int First, int... I>
    static auto inputs(std::integer_sequence<int, I...>)
        -> List<typename At<Split, graph.input(Row, First + I)>::Node...>;

    /// The same op on new inputs.
    template <template <class, int> class At, int Row>
    static constexpr auto rebuilt() noexcept {
        constexpr Record node = *graph.entries[Row].node;
        using Old = NodeOf<node.id>;
        using Operands =
            decltype(inputs<At, Row, 0>(std::make_integer_sequence<int, node.operand_count>{}));
        using Controls = decltype(inputs<At, Row, node.operand_count>(
            std::make_integer_sequence<int, node.input_count - node.operand_count>{}));
        return Defined<
            Definition<OpOf<node.id>, typename Old::Element, CallShape<typename Old::Shape>,
                       Operands, Controls, node.origin == node.id ? 0 : node.origin>>{};
    }
};

}  // namespace weft::detail::frozen
