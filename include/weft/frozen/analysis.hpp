#pragma once

#include <cstddef>

#include <weft/graph/flatten.hpp>

// Freezing splits a graph in two: what depends only on the weights, and what each call computes.

namespace weft::detail::frozen {

/// How a variable's elements make up a matrix.
struct MatrixForm {
    Index depth = 0;
    Index columns = 0;
    bool is_transposed = false;

    friend constexpr bool operator==(MatrixForm, MatrixForm) noexcept = default;
};

/// What freezing makes of one node.
struct NodeInfo {
    int uses = 0;
    bool is_state = false;  ///< A variable that the graph writes.
    bool is_fixed = false;  ///< Its value depends only on the weights.
    int stands_for = none;  ///< It is dropped, and its users take this instruction instead.

    bool is_on_ring = false;  ///< It reads or writes a state that is kept as a ring buffer.

    // Set where `(x * w + bias) * scale + shift` is folded.
    int scale = none;  ///< In the product and in the last sum.
    int bias = none;   ///< In the last sum.
    int shift = none;  ///< In the last sum.

    int matrix = none;  ///< In a product or a lookup: the narrow matrix that it reads.
    MatrixForm form{};  ///< In that matrix.
};

template <class Graph>
struct Analysis {
    NodeInfo at[std::size_t{Graph::size} + 1]{};
};

template <class Graph>
constexpr bool depends_only_on_weights(const Graph& graph, const Analysis<Graph>& found,
                                       int instr) noexcept {
    const Record& node = *graph.entries[instr].node;
    // Preparing takes static sizes, so calls read a variable with named ones as it is.
    if (node.role == Role::variable) return !found.at[instr].is_state && node.value->scale == 0;
    if (node.role == Role::read) return found.at[graph.input(instr, 0)].is_fixed;

    const bool is_function = (node.role >= Role::constant && node.role <= Role::measure) ||
                             node.role == Role::table || node.role == Role::view ||
                             node.role == Role::inspect;
    // A check in a branch must not fail unless the branch is taken.
    const bool must_wait =
        node.is_effect || (node.can_fail && (upstream_flags_of(graph) & upstream_branch) != 0);
    bool fixed = is_function && !must_wait && node.input_count == node.operand_count &&
                 node.value->element_bytes > 0 && node.value->dims->dynamic_count() == 0;
    for (int i = 0; i < node.input_count; ++i)
        fixed = fixed && found.at[graph.input(instr, i)].is_fixed;
    return fixed;
}

template <class Graph>
constexpr Analysis<Graph> analyze(const Graph& graph) noexcept {
    Analysis<Graph> found;
    reset_in_order(found.at);
    for (int i = 0; i < Graph::input_count; ++i) ++found.at[graph.inputs[i]].uses;
    for (int i = 0; i < Graph::root_count; ++i) ++found.at[graph.roots[i]].uses;
    for (int instr = 0; instr < Graph::size; ++instr) {
        if (is_write(graph.role(instr))) found.at[graph.input(instr, 0)].is_state = true;
    }
    for (int instr = 0; instr < Graph::size; ++instr) {
        NodeInfo& own = found.at[instr];
        own.is_fixed = depends_only_on_weights(graph, found, instr);
        // A weight is the same whenever it is read.
        if (own.is_fixed && graph.role(instr) == Role::read) own.stands_for = graph.input(instr, 0);
    }
    return found;
}

/// Whether a fixed value is worth keeping. A plan gets the others for nothing.
constexpr bool is_worth_storing(const Record& node) noexcept {
    return !node.uniform.known && node.role != Role::table && node.role != Role::view &&
           node.shortcut != Shortcut::broadcast;
}

}  // namespace weft::detail::frozen
