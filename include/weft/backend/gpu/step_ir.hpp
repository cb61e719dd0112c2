#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/plan/kernel_ir.hpp>

// A plan's kernel IR as plain run-time data, so that nothing after this file depends on a plan.

namespace weft::detail::gpu {

class StepWriter;

/// An elementwise op as a C expression of its operands `a`, `b`, `c` and `d`.
struct Formula {
    std::string_view for_reals{};  ///< By the type of `a`. Empty if the op has none.
    std::string_view for_integers{};
};

/// What the device can do for one op.
struct DeviceOp {
    Hash op_type = 0;
    Formula formula{};
    void (*generate)(StepWriter&) = nullptr;  ///< Of an op that is not elementwise.
};

/// Elements that a step reads or writes.
struct Value {
    int holder = none;   ///< The instruction whose memory has them.
    int address = none;  ///< Among the frame's.
    Place place = Place::nowhere;
    int slot = none;
    const Record* node = nullptr;  ///< Gives their type, and their shape as this step sees it.
    std::array<int, max_rank> size_positions{};
    bool is_transposed = false;

    [[nodiscard]] Index extent(int axis, const Index* sizes) const noexcept {
        const int position = size_positions[static_cast<std::size_t>(axis)];
        return position == none ? (*node->value->dims)[axis].size() : sizes[position];
    }

    [[nodiscard]] Index bytes(const Index* sizes) const noexcept {
        Index product = node->value->element_bytes;
        for (int axis = 0; axis < node->value->dims->rank; ++axis) product *= extent(axis, sizes);
        return product;
    }
};

struct LoopOp : IrOp {
    int address = none;  ///< Of a load or a store.
    Formula formula{};
};

struct Condition {
    Value value;
    bool wanted = false;
};

struct StepIr {
    const Record* kernel = nullptr;  ///< The op that is not elementwise, if there is one.
    void (*generate)(StepWriter&) = nullptr;
    Value result;  ///< It gives the shape of the loop, even where that does not store it.
    std::vector<Value> operands;
    std::vector<LoopOp> loop;
    std::vector<Condition> conditions;

    std::vector<Value> reads;  ///< Each value in memory, once.
    std::vector<Value> writes;
    bool is_kept_on_host = false;  ///< By `weft::on_host`.
    bool can_be_undone = false;    ///< Which the host does.

    [[nodiscard]] bool can_fail() const noexcept { return kernel != nullptr && kernel->can_fail; }
};

struct PlanIr {
    /// After the plan's own, there is one for each staged variable, which copies its new value.
    std::vector<StepIr> steps;
    int own_steps = 0;
    int address_count = 0;
};

template <std::size_t N>
class PlanReader {
public:
    /// `ops` has an entry for each instruction. A view whose op is `on_host` keeps its source
    /// there.
    PlanReader(const Table<N>& table, std::span<const DeviceOp* const> ops, Hash on_host)
        : table_(table), ops_(ops) {
        std::vector<int> kept;
        for (int index = 0; index < table.first_fetch; ++index) {
            if (at(index).role == Role::view && at(index).node->op_type == on_host)
                kept.push_back(producer_of(table.edges.at[at(index).first_edge].instr));
        }
        for (int position = 0; position < table.steps.size; ++position) {
            const int key = table.steps.at[position].instr;
            plan.steps.push_back(read_step(key));
            plan.steps.back().is_kept_on_host = std::count(kept.begin(), kept.end(), key) > 0;
            plan.steps.back().can_be_undone = at(key).can_be_undone;
        }
        plan.own_steps = table.steps.size;
        plan.address_count = first_address(table, Place::buffer) + table.buffers.size;
        for (int slot = 0; slot < table.variables.size; ++slot) {
            if (table.variables.at[slot].is_staged) plan.steps.push_back(commit(slot));
        }
    }

    PlanIr plan;

private:
    [[nodiscard]] const Instruction& at(int index) const noexcept {
        return table_.instructions.at[index];
    }

    [[nodiscard]] int producer_of(int index) const noexcept {
        return at(at(index).holder == none ? index : at(index).holder).step;
    }

    [[nodiscard]] const DeviceOp& op_of(const Record& node) const noexcept {
        return **std::find_if(ops_.begin(), ops_.end(),
                              [&](const DeviceOp* op) { return op->op_type == node.op_type; });
    }

    /// Only the shape.
    [[nodiscard]] Value shaped_like(const Record& node) const noexcept {
        return {.node = &node, .size_positions = size_positions(table_, *node.value->dims)};
    }

    [[nodiscard]] Value value_of(int index, const Record& as) const noexcept {
        Value value = shaped_like(as);
        value.holder = at(index).holder;
        value.address = address_of(table_, index);
        value.place = at(value.holder).place;
        value.slot = at(value.holder).slot;
        return value;
    }

    [[nodiscard]] Value operand(const Edge& edge) const noexcept {
        Value value =
            edge.use == Use::value ? value_of(edge.instr, *edge.as) : shaped_like(*edge.as);
        value.is_transposed = edge.transposed;
        return value;
    }

    [[nodiscard]] StepIr read_step(int key) const {
        StepIr step;
        if (at(key).role == Role::join) return step;
        const KernelIr ir = KernelIrBuilder(table_, key).ir;
        const int leader = ir.kernel == none ? key : ir.kernel;
        step.result = value_of(leader, *ir.shape);
        if (ir.kernel != none) {
            step.kernel = ir.shape;
            step.generate = op_of(*step.kernel).generate;
        }
        for (int e = at(leader).first_edge; e < at(leader).end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.guard != Guard::absent) {
                step.conditions.push_back({operand(edge), edge.guard == Guard::if_true});
            } else if (step.kernel && std::ssize(step.operands) < step.kernel->operand_count) {
                step.operands.push_back(operand(edge));
            }
        }
        for (const IrOp& op : std::span(ir.loop.at, ir.loop.at + ir.loop.size)) {
            step.loop.push_back(
                {op, ir.ports.at[ir.first_address + op.port],
                 op.kind == IrOp::Kind::apply ? op_of(*op.node).formula : Formula{}});
        }
        list_accesses(key, step);
        return step;
    }

    void list_accesses(int key, StepIr& step) const {
        for (int index = at(key).first_member; index != none; index = at(index).next_member) {
            if (at(index).is_stored) step.writes.push_back(value_of(index, *at(index).node));
            for (int e = at(index).first_edge; e < at(index).end_edge; ++e) {
                const Edge& edge = table_.edges.at[e];
                if (edge.use != Use::value) continue;
                const int holder = at(edge.instr).holder;
                const auto is_it = [=](const Value& value) { return value.holder == holder; };
                if (at(holder).step != key &&
                    std::none_of(step.reads.begin(), step.reads.end(), is_it))
                    step.reads.push_back(value_of(holder, *at(holder).node));
            }
        }
    }

    [[nodiscard]] StepIr commit(int slot) const {
        const VariableUse& variable = table_.variables.at[slot];
        const Value from = value_of(variable.after, *variable.node);
        Value to = shaped_like(*variable.node);
        to.address = first_address(table_, Place::variable) + slot;
        to.place = Place::variable;
        to.slot = slot;

        StepIr step;
        step.result = to;
        step.loop = {
            {{.node = variable.node, .varying = axes_between(0, max_rank)}, from.address},
            {{.kind = IrOp::Kind::store, .node = variable.node, .argument_count = 1}, to.address}};
        step.reads = {from};
        step.writes = {to};
        return step;
    }

    const Table<N>& table_;
    std::span<const DeviceOp* const> ops_;
};

}  // namespace weft::detail::gpu
