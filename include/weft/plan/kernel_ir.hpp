#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/plan/addresses.hpp>
#include <weft/plan/fuse.hpp>

// The kernel IR, from which a back end makes the code of one step. It has two parts. The code
// names ops and shapes but no node or address, so equal steps of any plans share it. The ports say
// where this step's operands are in a call.

namespace weft::detail {

/// One operation of a fused loop, in SSA form: it refers to earlier ones by position.
struct IrOp {
    enum class Kind : std::uint8_t { load, splat, sums, apply, store };

    Kind kind = Kind::load;
    const Record* node = nullptr;  ///< Gives the element type, and the op that is applied.
    int port = 0;                  ///< Among the loop's addresses.
    Axes varying = 0;              ///< Of a load: the axes along which it is not broadcast.
    std::uint64_t bits = 0;        ///< Of a splat.
    int argument_count = 0;
    int arguments[max_elementwise_operands]{};
};

struct KernelIr {
    static constexpr std::size_t max_ops = max_fused_instructions * (max_elementwise_operands + 2);
    static constexpr std::size_t max_ports = max_ops * (max_rank + 1);

    static_assert(max_ops <= 256, "a loop is one fold, and an op's position is hashed as a byte");

    StaticVector<IrOp, max_ops> loop;  ///< The whole step, or the epilogue of its kernel.
    int kernel = none;                 ///< The instruction that is no loop, if there is one.
    const Record* shape = nullptr;     ///< The node whose shape the step runs over.
    int first_address = 0;             ///< Among the ports.
    int loop_ports = 0;                ///< How many addresses the loop has.
    int guard_count = 0;               ///< The step runs only if so many conditions
    unsigned guard_values = 0;         ///< equal these bits.
    Hash code = 0;                     ///< Equal for steps that differ only in their ports.

    /// In order: the addresses of the conditions; a size for each axis of each result and kernel
    /// operand whose shape is not static; the loop's addresses; the kernel's results and operands.
    StaticVector<int, max_ports> ports;
};

/// The further operands of a product that has a gradient are only for that.
constexpr int kernel_operands(const Instruction& instr) noexcept {
    return instr.role == Role::gemm && instr.node->is_differentiable ? 2
                                                                     : instr.node->operand_count;
}

template <std::size_t N>
class KernelIrBuilder {
public:
    constexpr KernelIrBuilder(const Table<N>& table, int step) : table_(table), step_(step) {
        const int first = at(step_).first_member;
        for (int index = first; index != none && ir.kernel == none; index = at(index).next_member) {
            if (!is_elementwise(at(index).role)) ir.kernel = index;
        }
        const Instruction& leader = at(ir.kernel == none ? step_ : ir.kernel);
        const bool has_kernel = ir.kernel != none && leader.role != Role::join;
        ir.shape = leader.node;
        ir.code = leader.node->value->type;

        add_guards(leader);
        add_sizes(leader, has_kernel);
        ir.first_address = ir.ports.size;
        if (ir.kernel == none || leader.role == Role::gemm) add_loop(first);
        ir.loop_ports = ir.ports.size - ir.first_address;
        if (has_kernel) add_kernel(leader);
    }

    KernelIr ir;

private:
    struct Known {
        int instr = 0;
        Axes varying = 0;
        int op = 0;
    };

    [[nodiscard]] constexpr const Instruction& at(int index) const noexcept {
        return table_.instructions.at[index];
    }

    constexpr void add_guards(const Instruction& instr) {
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.guard == Guard::absent) continue;
            if (edge.guard == Guard::if_true) ir.guard_values |= 1U << ir.guard_count;
            ++ir.guard_count;
            ir.code = mix(ir.code, static_cast<Hash>(edge.guard));
            add_port(edge.instr);
        }
    }

    constexpr void add_sizes(const Instruction& leader, bool has_kernel) {
        if (leader.role == Role::tuple) {
            for (int index = leader.next_member; index != none; index = at(index).next_member)
                add_sizes_of(at(index).node);
        } else if (leader.role != Role::join) {
            add_sizes_of(leader.node);
        }
        for (int i = 0; has_kernel && i < kernel_operands(leader); ++i)
            add_sizes_of(table_.edges.at[leader.first_edge + i].as);
    }

    constexpr void add_sizes_of(const Record* node) {
        if (node->value->scale == 0) return;
        const Dims& dims = *node->value->dims;
        for (int axis = 0; axis < dims.rank; ++axis)
            ir.ports.push(size_position(table_, dims.at[axis]));
    }

    constexpr void add_kernel(const Instruction& instr) {
        ir.code = mix(ir.code, instr.node->op_type + (instr.is_view ? 1 : 0));
        if (instr.role == Role::kernel || instr.role == Role::measure) add_port(ir.kernel);
        for (int index = instr.next_member; instr.role == Role::tuple && index != none;
             index = at(index).next_member) {
            ir.code = mix(ir.code, at(index).node->op_type + at(index).node->value->type);
            add_port(index);
        }
        for (int e = instr.first_edge; e < instr.first_edge + kernel_operands(instr); ++e) {
            const Edge& edge = table_.edges.at[e];
            ir.code = mix(ir.code, edge.as->value->type + (edge.transposed ? 1 : 0));
            if (edge.use == Use::value) add_port(edge.instr);
        }
    }

    constexpr void add_loop(int first) {
        for (int index = first; index != none; index = at(index).next_member) {
            const int op = compute(at(index));
            known_.push({index, 0, op});
        }
        // Stores come last, since one may overwrite a variable that a later instruction still
        // loads.
        for (int index = first; index != none; index = at(index).next_member) {
            if (!at(index).is_stored) continue;
            add({.kind = IrOp::Kind::store,
                 .node = at(index).node,
                 .port = add_port(index),
                 .argument_count = 1,
                 .arguments = {find(index, 0)}});
        }
    }

    constexpr int add_port(int index) {
        return ir.ports.push(address_of(table_, index)) - ir.first_address;
    }

    constexpr int add(const IrOp& op) {
        Hash fields = 8 * op.varying + static_cast<Hash>(op.kind);
        for (const int argument : op.arguments) fields = 256 * fields + static_cast<Hash>(argument);
        const Hash what = op.kind == IrOp::Kind::apply ? op.node->op_type : op.bits;
        ir.code = mix(mix(ir.code + op.node->value->type, fields), what);
        return ir.loop.push(op);
    }

    [[nodiscard]] constexpr int find(int index, Axes varying) const noexcept {
        for (int i = known_.size - 1; i >= 0; --i) {
            if (known_.at[i].instr == index && known_.at[i].varying == varying)
                return known_.at[i].op;
        }
        return none;
    }

    constexpr int splat(const Instruction& constant) {
        return add({.kind = IrOp::Kind::splat,
                    .node = constant.node,
                    .bits = constant.node->uniform.bits});
    }

    constexpr int compute(const Instruction& instr) {
        if (instr.role == Role::constant) return splat(instr);
        if (instr.role == Role::gemm) return add({IrOp::Kind::sums, instr.node});
        IrOp op{IrOp::Kind::apply, instr.node};
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.guard != Guard::absent) break;
            if (edge.use == Use::value || edge.use == Use::immediate)
                op.arguments[op.argument_count++] = load(edge);
        }
        return instr.role == Role::copy ? op.arguments[0] : add(op);
    }

    constexpr int load(const Edge& edge) {
        const Instruction& source = at(edge.instr);
        if (edge.use == Use::immediate) return splat(source);
        if (source.step == step_) return find(edge.instr, 0);

        const Axes varying = varying_axes(*edge.as->value->dims, *ir.shape->value->dims);
        if (const int op = find(edge.instr, varying); op != none) return op;
        const int op = add({IrOp::Kind::load, edge.as, add_port(edge.instr), varying});
        known_.push({edge.instr, varying, op});
        return op;
    }

    const Table<N>& table_;
    int step_;
    StaticVector<Known, KernelIr::max_ops> known_;
};

}  // namespace weft::detail
