#pragma once

#include <cstddef>

#include <weft/plan/sizes.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

template <std::size_t N>
constexpr void report_missing_feeds(Table<N>& table) noexcept {
    for (int index = 0; index < table.instructions.size; ++index) {
        const Instruction& instr = table.instructions.at[index];
        if (instr.is_live && instr.role == Role::placeholder) {
            table.report(Problem::Kind::missing_feed, instr.node->id);
        }
    }
}

/// Dead code elimination: marks the instructions that the fetches and the effects upstream of them
/// need.
template <std::size_t N>
constexpr Table<N> prune(Table<N> table) {
    list_fed_sizes(table);

    // A join that nothing waits for needs its inputs run, but is no step itself.
    ConstexprVector<bool> wanted(table.instructions.size, false);
    for (int index = table.instructions.size - 1; index >= 0; --index) {
        Instruction& instr = table.instructions.at[index];
        const bool is_effect =
            instr.commits != none || (instr.node->is_effect && instr.role != Role::fed);
        if (!wanted.at[index] && !is_effect && index < table.first_fetch) continue;
        if (instr.role != Role::join) instr.is_live = true;

        if (instr.role == Role::measure) {
            Edge& measured = table.edges.at[instr.first_edge];
            const bool is_needless = table.instructions.at[measured.instr].role == Role::constant ||
                                     feeds_give(table, *measured.as->value->dims);
            measured.use = is_needless ? Use::nothing : Use::order;
        }
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            const Edge& edge = table.edges.at[e];
            if (edge.use != Use::value && edge.use != Use::order) continue;
            wanted.at[edge.instr] = true;
            if (instr.is_live) table.instructions.at[edge.instr].is_live = true;
        }
    }

    report_missing_feeds(table);
    return table;
}

}  // namespace weft::detail
