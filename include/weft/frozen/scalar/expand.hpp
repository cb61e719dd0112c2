#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <weft/frozen/scalar/program.hpp>
#include <weft/frozen/scalar/region.hpp>

// Runs a region on symbols, to give the scalar instruction of each element. Ops that only move
// elements leave none, and neither does a product with a constant 0 or 1. So the unit vectors of a
// Jacobian lead to code for just those derivatives that are not always zero.

namespace weft::detail::frozen::scalar {

/// The sizes of one row of a node. The axis of the rows stays, with a size of 1.
struct Sizes {
    int rank;
    int at[max_rank]{};

    constexpr Sizes(const Record& node, bool has_rows) noexcept : rank(node.value->dims->rank) {
        for (int axis = 0; axis < rank; ++axis)
            at[axis] =
                axis == 0 && has_rows ? 1 : static_cast<int>(node.value->dims->at[axis].number);
    }

    [[nodiscard]] constexpr int count(int begin, int end) const noexcept {
        int product = 1;
        for (int axis = begin; axis < end; ++axis) product *= at[axis];
        return product;
    }

    /// Its element that broadcasts to element `i` of `whole`. Both ignore so many last axes.
    [[nodiscard]] constexpr int broadcast_to(const Sizes& whole, int i,
                                             int ignored = 0) const noexcept {
        int position = 0;
        for (int back = ignored + 1, stride = 1; back <= rank; ++back) {
            position += i % at[rank - back] * stride;
            stride *= at[rank - back];
            i /= whole.at[whole.rank - back];
        }
        return position;
    }
};

/// About as many elements as expanding a node visits. It is at least those that it stores.
constexpr int work_of(const auto& graph, const NodeInfo* info, const Form* const* forms,
                      int instr) noexcept {
    const Form::Kind kind =
        info[instr].zone == Zone::before || graph.entries[instr].node->uniform.known
            ? Form::other
            : forms[instr]->kind;
    if (kind == Form::view) return 1;
    if (kind == Form::sum) return 4 + info[graph.input(instr, 0)].count;
    if (kind != Form::matmul) return 4 + info[instr].count;
    const Dims& right = *graph.entries[instr].node->inputs[1]->value->dims;
    return 4 + 2 * info[instr].count * static_cast<int>(right.from_back(1).size());
}

/// The state between constant evaluations, each of which has a limit.
template <std::size_t Nodes, std::size_t Elements, std::size_t Capacity>
struct Expansion {
    Program<Capacity> program{};
    int elements[Elements]{};  ///< The instruction of each.
    int first[Nodes]{};        ///< Where each node's elements start.
    int element_count = 0;
    std::size_t view_count = 0;  ///< The outputs, and the inputs so far.
    int node_count = 0;
    int lanes = 1;          ///< How many directions of a Jacobian share a register.
    Index vector_cost = 0;  ///< Roughly, the cycles of the steps that this replaces.

    struct Known {
        Hash key;
        int code;
    };
    Known codes[Nodes]{};
    int code_count = 0;
};

template <class Graph, class State>
class Expander {
public:
    constexpr Expander(const Graph& graph, const NodeInfo* info, const Form* const* forms,
                       State& state) noexcept
        : graph_(graph), info_(info), forms_(forms), state_(state), program_(state.program) {}

    /// Goes on for about so many elements.
    constexpr void advance(int budget) noexcept {
        if (state_.node_count == 0) program_.start();
        for (; node() < Graph::size && budget > 0 && !program_.is_full; ++state_.node_count) {
            state_.first[node()] = state_.element_count;
            if (!info_[node()].is_used) continue;
            budget -= work_of(graph_, info_, forms_, node());
            expand(*graph_.entries[node()].node, *forms_[node()]);
        }
    }

private:
    [[nodiscard]] constexpr int node() const noexcept { return state_.node_count; }

    [[nodiscard]] constexpr const int* operand(int i) const noexcept {
        return state_.elements + state_.first[graph_.input(node(), i)];
    }

    [[nodiscard]] constexpr Sizes sizes_of(int instr) const noexcept {
        return {*graph_.entries[instr].node, info_[instr].has_rows};
    }

    constexpr void expand(const Record& record, const Form& form) noexcept {
        const int count = info_[node()].count;
        if (form.kind == Form::view && info_[node()].zone != Zone::before &&
            !record.uniform.known) {
            state_.first[node()] = state_.first[graph_.input(node(), 0)];
            return;
        }
        int* const out = state_.elements + state_.element_count;
        state_.element_count += count;
        if (info_[node()].zone == Zone::before) {
            for (int i = 0; i < count; ++i)
                out[i] = program_.push({load, 0, 0, 0, 0, 0, address(state_.view_count, i)});
            ++state_.view_count;
        } else if (record.uniform.known) {
            const std::uint64_t bits = record.uniform.bits;
            const int number =
                program_.number(record.value->is_floating ? bits : to_bits(bits == 0 ? 0.0 : 1.0));
            for (int i = 0; i < count; ++i) out[i] = number;
        } else {
            constexpr int cycles_for_a_step = 8;
            state_.vector_cost +=
                kernels::registers_for(count, record.value->element_bytes) * form.cost +
                (form.kind == Form::elementwise ? 1 : cycles_for_a_step);
            compute(record, form, out, count);
        }
    }

    constexpr void compute(const Record& record, const Form& form, int* out, int count) noexcept {
        const Sizes own = sizes_of(node());
        if (form.kind == Form::elementwise) return apply(record, own, out, count);
        if (form.kind == Form::concat) return join(record, own, form.axis, out);
        if (form.kind == Form::identity) return unit_vectors(own.at[0], out);
        const Sizes in = sizes_of(graph_.input(node(), 0));
        if (form.kind == Form::matmul) return multiply_matrices(own, in, out, count);
        if (form.kind == Form::transpose) return permute(own, in, form.order, out, count);
        if (form.kind == Form::sum) return add_up(in, form, out, count);

        const int* const source = operand(0);
        const int width = own.count(form.axis, own.rank);
        const int other = in.count(form.axis, in.rank);
        const int offset = static_cast<int>(record.inputs[1]->uniform.bits) *
                           own.count(form.axis + 1, own.rank) * (form.kind == Form::slice ? 1 : -1);
        for (int i = 0; i < count; ++i) {
            const int column = i % width + offset;
            out[i] = column >= 0 && column < other ? source[i / width * other + column] : 0;
        }
    }

    /// Each row is a direction. One that has a register to itself keeps all its zeros.
    constexpr void unit_vectors(int size, int* out) noexcept {
        for (int row = 0; row < size; ++row) {
            const int first = row - row % state_.lanes;
            const int end = std::min(first + state_.lanes, size);
            for (int column = 0; column < size; ++column, ++out) {
                *out = column >= first && column < end ? 1 : 0;
                if (*out != 0 && end - first > 1)
                    *out = program_.unit_lane(column - first, row - first);
            }
        }
    }

    constexpr void join(const Record& record, const Sizes& own, int axis, int* out) const noexcept {
        const int outer = own.count(0, axis);
        for (int row = 0; row < outer; ++row) {
            for (int part = 0; part < record.operand_count; ++part) {
                const int instr = graph_.input(node(), part);
                const int width = info_[instr].count / outer;
                const int* source = state_.elements + state_.first[instr] + row * width;
                for (int i = 0; i < width; ++i) *out++ = *source++;
            }
        }
    }

    constexpr void permute(const Sizes& own, const Sizes& in, const int* order, int* out,
                           int count) const noexcept {
        const int* const source = operand(0);
        int strides[max_rank]{};
        for (int axis = 0; axis < own.rank; ++axis)
            strides[axis] = in.count(order[axis] + 1, in.rank);
        for (int i = 0; i < count; ++i) {
            int position = 0;
            for (int axis = own.rank - 1, rest = i; axis >= 0; rest /= own.at[axis--])
                position += rest % own.at[axis] * strides[axis];
            out[i] = source[position];
        }
    }

    constexpr void add_up(const Sizes& in, const Form& form, int* out, int count) noexcept {
        const int* const source = operand(0);
        const int length = in.count(form.axis, form.end);
        const int inner = in.count(form.end, in.rank);
        for (int i = 0; i < count; ++i) {
            int total = 0;
            for (int k = 0; k < length; ++k)
                total = program_.sum(total, source[(i / inner * length + k) * inner + i % inner]);
            out[i] = total;
        }
    }

    constexpr void multiply_matrices(const Sizes& own, const Sizes& left, int* out,
                                     int count) noexcept {
        const Sizes right = sizes_of(graph_.input(node(), 1));
        const int rows = own.at[own.rank - 2];
        const int columns = own.at[own.rank - 1];
        const int depth = left.at[left.rank - 1];
        for (int matrix = 0; matrix * rows * columns < count; ++matrix) {
            const int* const a = operand(0) + left.broadcast_to(own, matrix, 2) * rows * depth;
            const int* const b = operand(1) + right.broadcast_to(own, matrix, 2) * depth * columns;
            for (int i = 0; i < rows * columns; ++i) {
                int total = 0;
                for (int k = 0; k < depth; ++k) {
                    total = program_.sum(total, program_.product(a[i / columns * depth + k],
                                                                 b[k * columns + i % columns]));
                }
                *out++ = total;
            }
        }
    }

    constexpr void apply(const Record& record, const Sizes& own, int* out, int count) noexcept {
        const int* sources[max_elementwise_operands]{};
        int counts[max_elementwise_operands]{};
        for (int k = 0; k < record.operand_count; ++k) {
            sources[k] = operand(k);
            counts[k] = info_[graph_.input(node(), k)].count;
        }
        const int code = code_of(record);
        for (int i = 0; i < count; ++i) {
            int x[max_elementwise_operands]{};
            for (int k = 0; k < record.operand_count; ++k)
                x[k] = sources[k][counts[k] == count ? i
                                  : counts[k] == 1
                                      ? 0
                                      : sizes_of(graph_.input(node(), k)).broadcast_to(own, i)];
            out[i] = simplified(record.op_type, code, x);
        }
    }

    constexpr int sum(int a, int b) noexcept {
        return info_[node()].is_seeded ? program_.sum_in_any_order(a, b) : program_.sum(a, b);
    }

    constexpr int simplified(Hash op, int code, const int* x) noexcept {
        if (op == type_hash<Multiply>) return program_.product(x[0], x[1]);
        if (op == type_hash<Add>) return sum(x[0], x[1]);
        if (op == type_hash<Negate>) return program_.product(program_.minus_one, x[0]);
        if (op == type_hash<Subtract>) return sum(x[0], program_.product(program_.minus_one, x[1]));
        if (op == type_hash<Divide>) return program_.quotient(code, x[0], x[1]);
        if (op == type_hash<BroadcastTo> || (op == type_hash<Weigh> && x[0] == 0)) return x[0];
        if (op == type_hash<Where> && x[1] == x[2]) return x[1];
        return program_.apply(code, x[0], x[1], x[2], x[3]);
    }

    /// The first node with this op on these types, so that equal instructions have equal codes.
    constexpr int code_of(const Record& record) noexcept {
        Hash key = mix(record.op_type, Hash{record.value->is_floating});
        for (int k = 0; k < record.operand_count; ++k)
            key = 2 * key + Hash{record.inputs[k]->value->is_floating};
        for (int i = 0; i < state_.code_count; ++i) {
            if (state_.codes[i].key == key) return state_.codes[i].code;
        }
        state_.codes[state_.code_count++] = {key, node()};
        return node();
    }

    const Graph& graph_;
    const NodeInfo* info_;
    const Form* const* forms_;
    State& state_;
    decltype(State::program)& program_;
};

}  // namespace weft::detail::frozen::scalar
