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

/// Reads a table of any capacity, so that no code here depends on a plan.
template <class = OnDemand>
class TableReader {
public:
    template <std::size_t N>
    explicit TableReader(const Table<N>& table) noexcept
        : instructions_(used(table.instructions)),
          edges_(table.edges.at),
          variables_(used(table.variables)),
          steps_(used(table.steps)),
          needs_(table.needs.at),
          buffers_(used(table.buffers)) {}

    [[nodiscard]] StageSummary summary() const {
        StageSummary stage;
        for (const Instruction& each : instructions_) {
            if (each.node->role == Role::enter)
                add_once(stage.sections, one_line(each.node->subject()->label));
        }
        for (const VariableUse& use : variables_) {
            if (use.after == none && !use.is_read) continue;
            (use.after == none ? stage.shared_locks : stage.exclusive_locks)
                .push_back(one_line(use.node->label));
        }
        for (const Step& step : steps_) stage.steps.push_back(summary_of(step));
        for (const Buffer& buffer : buffers_) stage.buffers.push_back(size_of(*buffer.value));
        return stage;
    }

private:
    template <class T, std::size_t N>
    static std::span<const T> used(const StaticVector<T, N>& list) noexcept {
        return {list.at, static_cast<std::size_t>(list.size)};
    }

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
        return instructions_[static_cast<std::size_t>(index)];
    }

    [[nodiscard]] StepSummary summary_of(const Step& step) const {
        StepSummary summary;
        summary.needs.assign(needs_ + step.first_need, needs_ + step.end_need);
        std::sort(summary.needs.begin(), summary.needs.end());
        for (int index = instr(step.instr).first_member; index != none;
             index = instr(index).next_member) {
            const Instruction& member = instr(index);
            if (member.role != Role::result)
                summary.ops.push_back(member.role == Role::copy ? "copy"
                                                                : one_line(member.node->op));
            if (member.is_stored) summary.outputs.push_back(value_in(member));
            for (int e = member.first_edge; e < member.end_edge; ++e) {
                if (edges_[e].guard != Guard::absent) summary.is_conditional = true;
                if (edges_[e].use != Use::value) continue;
                const Instruction& holder = instr(instr(edges_[e].instr).holder);
                if (holder.step != step.instr) add_once(summary.inputs, value_in(holder));
            }
        }
        return summary;
    }

    [[nodiscard]] StoredValue value_in(const Instruction& holder) const {
        const auto step = std::find_if(steps_.begin(), steps_.end(),
                                       [&](const Step& each) { return each.instr == holder.step; });
        return {place_of(holder), type_of(*holder.node),
                step == steps_.end() ? none : static_cast<int>(step - steps_.begin()),
                holder.place == Place::buffer && holder.commits == none};
    }

    [[nodiscard]] std::string place_of(const Instruction& holder) const {
        const auto variable = [&](int v) {
            return caption_of(*variables_[static_cast<std::size_t>(v)].node);
        };
        if (holder.place == Place::variable) return variable(holder.slot);
        if (holder.place == Place::result) return "result " + std::to_string(holder.slot);
        if (holder.place != Place::buffer) return caption_of(*holder.node);
        return "buffer " + std::to_string(holder.slot) +
               (holder.commits == none ? "" : ", later copied to " + variable(holder.commits));
    }

    std::span<const Instruction> instructions_;
    const Edge* edges_;
    std::span<const VariableUse> variables_;
    std::span<const Step> steps_;
    const int* needs_;
    std::span<const Buffer> buffers_;
};

}  // namespace weft::detail::pictures
