#pragma once

#include <algorithm>
#include <cstddef>

#include <weft/plan/table.hpp>

namespace weft::detail {

/// Roughly when each step would run if it started as soon as its needs were met, on a thread of its
/// own. The unit of time is one element's worth of work.
class Timeline {
public:
    template <std::size_t N>
    constexpr explicit Timeline(const Table<N>& table) : spans_(table.steps.size) {
        double total = 0;
        for (int position = 0; position < table.steps.size; ++position) {
            const Step& step = table.steps.at[position];
            double start = 0;
            for (int n = step.first_need; n < step.end_need; ++n) {
                start = std::max(start, spans_.at[table.needs.at[n]].end);
            }
            const double length = duration(table, step);
            spans_.at[position] = {start, start + length};
            total += length;
        }
        is_instant_ = total < negligible && table.sizes.size == 0;
    }

    constexpr double start(int position) const noexcept {
        return is_instant_ ? 0 : spans_.at[position].start;
    }
    constexpr double end(int position) const noexcept {
        return is_instant_ ? 0 : spans_.at[position].end;
    }

private:
    struct Span {
        double start = 0;
        double end = 0;
    };

    /// A plan of fixed sizes with less work than this stays on one thread, so it takes no time
    /// here.
    static constexpr double negligible = 16'384;

    /// Stands for a shape's run-time sizes together.
    static constexpr double typical_scale = 256;

    static constexpr double multiply_adds_per_element = 8;

    static constexpr double elements(const ValueInfo& value) noexcept {
        if (value.element_bytes == 0) return 0;
        const Index fixed = value.static_bytes / value.element_bytes;
        return static_cast<double>(fixed) * (value.scale == 0 ? 1 : typical_scale);
    }

    template <std::size_t N>
    static constexpr double duration(const Table<N>& table, const Step& step) noexcept {
        double total = 0;
        for (int index = table.instructions.at[step.instr].first_member; index != none;
             index = table.instructions.at[index].next_member) {
            const Instruction& instr = table.instructions.at[index];
            const double results = elements(*instr.node->value);
            total += results;
            if (instr.role == Role::gemm) {
                const Dims& left = *table.edges.at[instr.first_edge].as->value->dims;
                const Dim& depth = left[left.rank - 1];
                total += results *
                         (depth.is_static() ? static_cast<double>(depth.size()) : typical_scale) /
                         multiply_adds_per_element;
            } else if (instr.role == Role::kernel && instr.node->operand_count > 0) {
                total += elements(*table.edges.at[instr.first_edge].as->value);
            }
        }
        return total;
    }

    ConstexprVector<Span> spans_;
    bool is_instant_ = false;
};

}  // namespace weft::detail
