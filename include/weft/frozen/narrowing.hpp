#pragma once

#include <weft/backend/cpu/narrow/format.hpp>
#include <weft/frozen/analysis.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/matmul.hpp>

// Finds the matrices that a frozen model keeps narrow, and the products and lookups that read them.

namespace weft {

/// The type of `weft::weights_as`.
template <class Format>
struct WeightsAs {};

/// Among the fetches of a frozen model, keeps its `float` matrices as `Format`: `bfloat16`,
/// `float16`, `std::int8_t` or `weft::int4`. `Frozen<1, logits, weft::weights_as<weft::int4>>`.
template <class Format>
inline constexpr WeightsAs<Format> weights_as{};

namespace detail::frozen {

template <class A>
inline constexpr bool is_weights_as = false;
template <class Format>
inline constexpr bool is_weights_as<WeightsAs<Format>> = true;

/// A variable is narrowed if all of its uses read it as one matrix. A 16-bit one loses nothing by
/// that, and a `narrow_matrix` is narrow already, whatever else uses it.
template <class Graph>
class MatrixFinder {
public:
    constexpr MatrixFinder(const Graph& graph, const Analysis<Graph>& found, bool narrows_floats)
        : graph_(graph), found_(found), narrows_floats_(narrows_floats), traces_(Graph::size) {}

    constexpr Analysis<Graph> run() && {
        for (int instr = 0; instr < Graph::size; ++instr) visit(instr);
        for (int i = 0; i < Graph::root_count; ++i) keep_wide(graph_.roots[i]);
        for (int instr = 0; instr < Graph::size; ++instr) {
            int& matrix = found_.at[instr].matrix;
            if (matrix != none && traces_.at[matrix].stays_wide) matrix = none;
        }
        return found_;
    }

private:
    /// Whose elements a value has.
    struct Trace {
        int matrix = none;
        bool is_transposed = false;
        bool stays_wide = false;  ///< In the matrix itself.
    };

    [[nodiscard]] constexpr const Record& node(int instr) const noexcept {
        return *graph_.entries[instr].node;
    }

    constexpr void keep_wide(int instr) noexcept {
        const int matrix = traces_.at[instr].matrix;
        if (matrix != none && node(matrix).role == Role::variable)
            traces_.at[matrix].stays_wide = true;
    }

    constexpr void visit(int instr) noexcept {
        const int followed = found_.at[instr].is_fixed ? follow(instr) : read(instr);
        for (int i = 0; i < graph_.entries[instr].input_count; ++i) {
            if (i != followed) keep_wide(graph_.input(instr, i));
        }
    }

    /// For a value that depends only on weights. Gives the operand that it passes on, or `none`.
    constexpr int follow(int instr) noexcept {
        const Record& own = node(instr);
        if (own.role == Role::variable) {
            const Index bytes = own.value->is_floating ? own.value->element_bytes : 0;
            if ((bytes == 2 || (bytes == 4 && narrows_floats_)) && own.is_saved)
                traces_.at[instr].matrix = instr;
            return none;
        }
        if (own.shortcut == Shortcut::unpacking) {
            traces_.at[instr].matrix = instr;
            found_.at[instr].form = {(*own.value->dims)[0].size(), (*own.value->dims)[1].size()};
        }
        if (own.operand_count == 0 || traces_.at[graph_.input(instr, 0)].matrix == none)
            return none;

        Trace trace = traces_.at[graph_.input(instr, 0)];
        const bool transposes =
            own.shortcut == Shortcut::matrix_transpose && own.value->dims->rank == 2;
        const bool keeps_order = own.role == Role::view || own.role == Role::read ||
                                 own.shortcut == Shortcut::widening ||
                                 own.op_type == type_hash<Cast<float>>;
        const bool keeps_layout = own.value->layout == own.inputs[0]->value->layout;
        if (!transposes && !(keeps_order && (keeps_layout || !trace.is_transposed))) return none;
        traces_.at[instr] = {trace.matrix, trace.is_transposed != transposes};
        return 0;
    }

    /// For any other. Gives the operand that it reads as a narrow matrix, or `none`.
    constexpr int read(int instr) noexcept {
        const Hash op = node(instr).op_type;
        const bool is_lookup = op == type_hash<Lookup> || op == type_hash<Gather<0>>;
        if (!is_lookup && op != type_hash<MatMul>) return none;
        const int position = is_lookup ? 0 : 1;
        const Trace trace = traces_.at[graph_.input(instr, position)];
        const Dims& dims = *node(instr).inputs[position]->value->dims;
        if (trace.matrix == none || dims.rank != 2) return none;

        // A table's rows are the columns of the matrix.
        const MatrixForm form{dims[1 - position].size(), dims[position].size(),
                              trace.is_transposed != is_lookup};
        MatrixForm& known = found_.at[trace.matrix].form;
        const bool is_large = form.depth >= kernels::narrow::block_depth &&
                              form.columns >= kernels::narrow::panel_columns;
        if (known.depth == 0 && is_large) known = form;
        if (known != form) return none;
        found_.at[instr].matrix = trace.matrix;
        return position;
    }

    const Graph& graph_;
    Analysis<Graph> found_;
    bool narrows_floats_;
    ConstexprVector<Trace> traces_;
};

}  // namespace detail::frozen
}  // namespace weft
