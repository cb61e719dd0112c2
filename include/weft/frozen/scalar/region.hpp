#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <weft/graph/flatten.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reduce_ops.hpp>

// Finds the part of a graph that can become scalar code: ops on a few reals each, or on a few in
// each row of a batch, where no op mixes the rows.

namespace weft::detail::frozen::scalar {

/// What an op does with elements.
struct Form {
    enum Kind : std::uint8_t {
        other,
        elementwise,
        view,
        slice,
        unslice,
        concat,
        transpose,
        sum,
        matmul,
        identity,
    };

    Kind kind = other;
    int axis = 1;  ///< The first along which it moves or adds elements.
    int end = 0;   ///< Of the axes of a sum.
    const int* order = nullptr;
    int cost = 1;
};

template <class Op>
inline constexpr Form form_of{.kind = Op::role == Role::elementwise ? Form::elementwise
                                      : Op::role == Role::view      ? Form::view
                                                                    : Form::other,
                              .cost = static_cast<int>(kernels::cost_of<Op>)};
template <int Axis>
inline constexpr Form form_of<Slice<Axis, false>>{Form::slice, Axis};
template <int Axis>
inline constexpr Form form_of<Unslice<Axis, false>>{Form::unslice, Axis};
template <int Axis>
inline constexpr Form form_of<Concat<Axis>>{Form::concat, Axis};
template <int First, int... Axes>
inline constexpr Form form_of<Transpose<First, Axes...>>{Form::transpose, First == 0 ? 1 : 0, 0,
                                                         Transpose<First, Axes...>::order.data()};
template <int Begin, int End>
inline constexpr Form form_of<Sum<Begin, End>>{Form::sum, Begin, End};
template <>
inline constexpr Form form_of<MatMul>{Form::matmul};
template <>
inline constexpr Form form_of<IdentityMatrix>{Form::identity, 0};

enum class Zone : std::uint8_t {
    before,    ///< The region may read it.
    constant,  ///< Known inside the region, and as it was to the others.
    inside,
    after,
};

struct NodeInfo {
    Zone zone;
    bool has_rows;
    bool is_fed;     ///< It depends on a placeholder.
    bool is_used;    ///< By the region.
    bool is_seeded;  ///< It depends on an identity matrix, as the terms of a Jacobian do.
    int count;       ///< Of its elements in a row, or 0 if scalar code cannot hold it.
};

template <class Graph>
struct Region {
    static constexpr auto size = static_cast<std::size_t>(Graph::size);
    static constexpr int most_elements = 512;

    /// With fewer steps to save, whole vectors are as good.
    static constexpr int least_kernels = 16;

    NodeInfo at[size]{};
    const ValueInfo* real = nullptr;  ///< Has the one real type.
    bool is_batched = false;
    const Dim* rows = nullptr;  ///< The size of that batch.
    bool has_identity = false;
    int kernel_count = 0;
    Selection<size> inputs;
    Selection<size> outputs;

    constexpr Region(const Graph& graph, const Form* const* forms) {
        for (int instr = 0; instr < Graph::size; ++instr) {
            const Record& node = *graph.entries[instr].node;
            if (node.role != Role::placeholder || !node.value->is_floating) continue;
            const Dims& dims = *node.value->dims;
            if (real == nullptr) real = node.value;
            if (!is_batched && dims.rank > 0 && is_batch(dims, graph)) {
                is_batched = true;
                rows = dims.at;
            }
        }
        if (real == nullptr || real->element_bytes < 4) return;
        for (int instr = 0; instr < Graph::size; ++instr) {
            measure(*graph.entries[instr].node->value, at[instr]);
            place(graph, instr, *forms[instr]);
        }
        if (kernel_count >= least_kernels) find_edges(graph);
    }

private:
    static constexpr bool is_batch(const Dims& dims, const Graph& graph) noexcept {
        const Dims& fetched = *graph.entries[graph.roots[0]].node->value->dims;
        return !dims[0].is_static() ||
               (dims[0].size() >= 16 && (dims.rank > 1 || fetched[0] == dims[0]));
    }

    constexpr void measure(const ValueInfo& value, NodeInfo& info) const noexcept {
        const Dims& dims = *value.dims;
        info.has_rows = is_batched && dims.rank > 0 && dims.at[0] == *rows;
        const bool is_held = value.is_floating ? value.element_bytes == real->element_bytes
                                               : value.element == "bool";
        Index count = is_held ? 1 : 0;
        // A run-time size has the number 0.
        for (int axis = info.has_rows ? 1 : 0; axis < dims.rank; ++axis)
            count *= dims.at[axis].number;
        info.count = count <= most_elements ? static_cast<int>(count) : 0;
    }

    constexpr void place(const Graph& graph, int instr, const Form& form) noexcept {
        const Entry& entry = graph.entries[instr];
        NodeInfo& own = at[instr];
        if (entry.node->uniform.known) {
            own.zone = Zone::constant;
            return;
        }
        own.is_fed = entry.node->role == Role::placeholder;
        own.is_seeded = form.kind == Form::identity;
        bool fits = form.kind != Form::other && own.count > 0 &&
                    entry.input_count == entry.node->operand_count &&
                    (!own.has_rows || form.axis > 0);
        Zone latest = Zone::before;
        bool is_constant = true;
        for (int i = 0; i < entry.input_count; ++i) {
            const NodeInfo& input = at[graph.inputs[entry.first_input + i]];
            own.is_fed = own.is_fed || input.is_fed;
            own.is_seeded = own.is_seeded || input.is_seeded;
            is_constant = is_constant && input.zone == Zone::constant;
            latest = std::max(latest, input.zone);
            fits = fits && takes(*entry.node, form, own, i, input);
        }
        if (fits && is_constant) {
            own.zone = Zone::constant;
            has_identity = has_identity || form.kind == Form::identity;
        } else if (fits && own.is_fed && own.has_rows == is_batched && latest != Zone::after) {
            own.zone = Zone::inside;
            if (form.kind > Form::view) ++kernel_count;
        } else {
            own.zone = latest >= Zone::inside ? Zone::after : Zone::before;
        }
    }

    static constexpr bool takes(const Record& node, const Form& form, const NodeInfo& own,
                                int position, const NodeInfo& input) noexcept {
        const Record& operand = *node.inputs[position];
        if ((form.kind == Form::slice || form.kind == Form::unslice) && position == 1)
            return operand.uniform.known;
        if (input.count == 0 || (input.zone == Zone::before && !operand.value->is_floating))
            return false;
        if (form.kind != Form::elementwise && form.kind != Form::matmul)
            return input.has_rows == own.has_rows;

        const Dims& dims = *operand.value->dims;
        if (form.kind == Form::matmul && position == 1) {
            if (dims.from_back(1).size() * own.count > 8 * most_elements) return false;
            if (dims.rank == 2 && input.has_rows) return false;
        }
        return !input.has_rows || (own.has_rows && dims.rank == node.value->dims->rank);
    }

    constexpr void find_edges(const Graph& graph) {
        ConstexprVector<bool> is_wanted(Graph::size, false);  // From outside.
        for (int root = 0; root < Graph::root_count; ++root) is_wanted.at[graph.roots[root]] = true;
        for (int user = Graph::size - 1; user >= 0; --user) {
            const Entry& entry = graph.entries[user];
            NodeInfo& own = at[user];
            own.is_used = own.is_used || own.zone == Zone::inside;
            const bool reads =
                own.is_used && own.zone != Zone::before && !entry.node->uniform.known;
            for (int i = 0; i < entry.input_count; ++i) {
                const int input = graph.inputs[entry.first_input + i];
                if (reads && at[input].count > 0) at[input].is_used = true;
                if (own.zone == Zone::after) is_wanted.at[input] = true;
            }
        }
        for (std::size_t instr = 0; instr != size; ++instr) {
            if (at[instr].zone == Zone::before && at[instr].is_used) inputs.add(instr);
            if (at[instr].zone == Zone::inside && is_wanted.at[instr]) outputs.add(instr);
        }
    }
};

}  // namespace weft::detail::frozen::scalar
