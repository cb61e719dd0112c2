#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/plan/table.hpp>
#include <weft/train/node_text.hpp>

// A plan's table in words, from which its text, its picture and its profile are made.

namespace weft::detail::pictures {

/// A value in memory.
struct StoredValue {
    std::string place;  ///< `buffer 2`, `result 0`, `variable 'w'`, `placeholder 'x'`.
    std::string type;
    int producer = none;  ///< The step that writes it, if any.
    bool is_temporary = false;

    bool operator==(const StoredValue&) const = default;
    [[nodiscard]] std::string text() const { return place + ": " + type; }
};

struct StepSummary {
    std::vector<std::string> ops;
    std::vector<StoredValue> inputs;
    std::vector<StoredValue> outputs;
    std::vector<int> needs;
    bool is_conditional = false;
};

/// One atomic step over the variables, and what the call does around it.
struct StageSummary {
    std::vector<std::string> waits;
    std::vector<std::string> sections;
    std::vector<std::string> shared_locks;
    std::vector<std::string> exclusive_locks;
    std::vector<StepSummary> steps;
    std::vector<std::string> buffers;
    std::vector<std::string> publishes;
};

template <class T>
void add_once(std::vector<T>& list, T item) {
    if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(std::move(item));
}

/// A table of any capacity, so that no code here depends on a plan.
struct TableView {
    template <std::size_t N>
    explicit TableView(const Table<N>& table) noexcept
        : instructions(table.instructions.at, table.instructions.at + table.instructions.size),
          edges(table.edges.at),
          variables(table.variables.at, table.variables.at + table.variables.size),
          steps(table.steps.at, table.steps.at + table.steps.size),
          needs(table.needs.at),
          buffers(table.buffers.at, table.buffers.at + table.buffers.size) {}

    std::span<const Instruction> instructions;
    const Edge* edges;
    std::span<const VariableUse> variables;
    std::span<const Step> steps;
    const int* needs;
    std::span<const Buffer> buffers;
};

template <class = OnDemand>
class TableReader : TableView {
public:
    explicit TableReader(const TableView& table) noexcept : TableView(table) {}

    [[nodiscard]] StageSummary summary() const {
        StageSummary stage;
        for (const Instruction& each : instructions) {
            if (each.node->role == Role::enter)
                add_once(stage.sections, one_line(each.node->subject()->label));
        }
        for (const VariableUse& use : variables) {
            if (use.after == none && !use.is_read) continue;
            (use.after == none ? stage.shared_locks : stage.exclusive_locks)
                .push_back(one_line(use.node->label));
        }
        for (const Step& step : steps) stage.steps.push_back(summary_of(step));
        for (const Buffer& buffer : buffers) stage.buffers.push_back(size_of(*buffer.value));
        return stage;
    }

private:
    /// `512 * batch bytes`.
    static std::string size_of(const ValueInfo& value) {
        std::string text = std::to_string(value.static_bytes);
        for (int axis = 0; axis < value.dims->rank; ++axis) {
            const std::string size = one_line((*value.dims)[axis].formula());
            if (size.empty()) continue;
            text += " * " + (size.find(' ') == std::string::npos ? size : '(' + size + ')');
        }
        return text + " bytes";
    }

    [[nodiscard]] const Instruction& instr(int index) const noexcept {
        return instructions[static_cast<std::size_t>(index)];
    }

    [[nodiscard]] StepSummary summary_of(const Step& step) const {
        StepSummary summary;
        summary.needs.assign(needs + step.first_need, needs + step.end_need);
        std::sort(summary.needs.begin(), summary.needs.end());
        for (int index = instr(step.instr).first_member; index != none;
             index = instr(index).next_member) {
            const Instruction& member = instr(index);
            if (member.role != Role::result)
                summary.ops.push_back(member.role == Role::copy ? "copy"
                                                                : one_line(member.node->op));
            if (member.is_stored) summary.outputs.push_back(value_in(member));
            for (int e = member.first_edge; e < member.end_edge; ++e) {
                if (edges[e].guard != Guard::absent) summary.is_conditional = true;
                if (edges[e].use != Use::value) continue;
                const Instruction& holder = instr(instr(edges[e].instr).holder);
                if (holder.step != step.instr) add_once(summary.inputs, value_in(holder));
            }
        }
        return summary;
    }

    [[nodiscard]] StoredValue value_in(const Instruction& holder) const {
        const auto step = std::find_if(steps.begin(), steps.end(),
                                       [&](const Step& each) { return each.instr == holder.step; });
        return {place_of(holder), type_of(*holder.node),
                step == steps.end() ? none : static_cast<int>(step - steps.begin()),
                holder.place == Place::buffer && holder.commits == none};
    }

    [[nodiscard]] std::string place_of(const Instruction& holder) const {
        const auto variable = [&](int v) {
            return caption_of(*variables[static_cast<std::size_t>(v)].node);
        };
        if (holder.place == Place::variable) return variable(holder.slot);
        if (holder.place == Place::result) return "result " + std::to_string(holder.slot);
        if (holder.place != Place::buffer) return caption_of(*holder.node);
        return "buffer " + std::to_string(holder.slot) +
               (holder.commits == none ? "" : ", later copied to " + variable(holder.commits));
    }
};

template <class Later = OnDemand>
StageSummary summarize(const TableView& table) {
    return TableReader<Later>(table).summary();
}

}  // namespace weft::detail::pictures
