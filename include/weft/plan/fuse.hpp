#pragma once

#include <algorithm>
#include <cstddef>

#include <weft/plan/table.hpp>

// Instructions of one shape run as one loop, which may start from a product's sums. Walking
// backwards, an instruction joins the earliest step that uses it. Steps are ordered by their last
// instructions, so every other user still comes later and no cycle can form.

namespace weft::detail {

/// Bounds a loop's code, and the registers that it spills.
inline constexpr int max_fused_instructions = 40;

/// Who uses an instruction.
struct Demand {
    int earliest_step = none;
    bool earliest_reads = false;  ///< That step reads the value, and does not just follow it.
    bool fits_earliest = false;   ///< It reads only the element that it is working on.
    bool read_later = false;

    constexpr void add(int step, bool reads, bool fits) noexcept {
        if (earliest_step == none || step < earliest_step) {
            *this = {step, reads, fits, read_later || earliest_reads};
        } else if (step == earliest_step) {
            earliest_reads = earliest_reads || reads;
            fits_earliest = fits_earliest && fits;
        } else {
            read_later = read_later || reads;
        }
    }
};

/// A step that is being filled.
struct Loop {
    int instructions = 0;
    Index widest_element = 0;
    Index gemm_element = 0;  ///< Zero until it has a product.
    bool commits = false;
};

template <std::size_t N>
constexpr Index widest_element(const Table<N>& table, const Instruction& instr) noexcept {
    Index widest = instr.node->value->element_bytes;
    for (int e = instr.first_edge; e < instr.end_edge; ++e) {
        const Edge& edge = table.edges.at[e];
        if (edge.use != Use::order && edge.as->value->element_bytes > widest) {
            widest = edge.as->value->element_bytes;
        }
    }
    return widest;
}

/// A GEMM hands over its rows one by one, and an update of rows that end within a register is slow.
/// If the result fits in a cache, it is better stored, and then walked as one long row.
constexpr bool is_small_and_ragged(const ValueInfo& value) noexcept {
    const Index row_bytes = value.dims->from_back(0).size() * value.element_bytes;
    return row_bytes % Index{alignment} != 0 && value.static_bytes <= Index{512} * 1024;
}

constexpr bool can_join(const Instruction& instr, Index width, const Demand& demand,
                        const Loop& loop) {
    // A write may have to wait for other steps, so it must not hold back what they need.
    const bool held_back = loop.commits && demand.read_later && instr.commits == none;
    if (held_back || loop.instructions == max_fused_instructions) return false;
    if (instr.role == Role::gemm) {
        if (loop.commits && is_small_and_ragged(*instr.node->value)) return false;
        // A product fills whole registers, so nothing in its loop can have wider elements.
        return loop.gemm_element == 0 && loop.widest_element <= width;
    }
    return is_elementwise(instr.role) && (loop.gemm_element == 0 || width <= loop.gemm_element);
}

/// Makes an instruction the first of a step.
template <std::size_t N>
constexpr void add_to_step(Table<N>& table, int index, int step) noexcept {
    table.instructions.at[index].step = step;
    table.instructions.at[index].next_member = table.instructions.at[step].first_member;
    table.instructions.at[step].first_member = index;
}

template <std::size_t N>
constexpr Table<N> fuse(Table<N> table) {
    ConstexprVector<Demand> demands(table.instructions.size);
    ConstexprVector<Loop> loops(table.instructions.size);

    for (int index = table.instructions.size - 1; index >= 0; --index) {
        Instruction& instr = table.instructions.at[index];
        if (instr.is_live && instr.role == Role::result) {
            instr.is_stored = true;
            add_to_step(table, index, table.edges.at[instr.first_edge].instr);
        }
        if (!instr.is_live || (!has_code(instr.role) && instr.role != Role::join)) continue;
        const Demand& demand = demands.at[index];
        const Index width = widest_element(table, instr);
        const bool joins = demand.fits_earliest &&
                           can_join(instr, width, demand, loops.at[demand.earliest_step]) &&
                           same_guards(table, instr, table.instructions.at[demand.earliest_step]) &&
                           instr.phase == table.instructions.at[demand.earliest_step].phase;

        add_to_step(table, index, joins ? demand.earliest_step : index);
        instr.is_stored =
            is_computed(instr.role) &&
            (!joins || demand.read_later || instr.commits != none || instr.place != Place::nowhere);

        Loop& loop = loops.at[instr.step];
        ++loop.instructions;
        loop.widest_element = std::max(loop.widest_element, width);
        if (instr.role == Role::gemm) loop.gemm_element = width;
        if (instr.commits != none) loop.commits = true;

        const bool lanewise = is_elementwise(instr.role);
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            const Edge& edge = table.edges.at[e];
            if (edge.use != Use::value && edge.use != Use::order) continue;
            const bool reads = edge.use == Use::value;
            const bool fits = reads && lanewise && edge.guard == Guard::absent &&
                              same_layout(edge.as, instr.node) &&
                              same_layout(table.instructions.at[edge.instr].node, instr.node);
            demands.at[edge.instr].add(instr.step, reads, fits);
        }
    }
    return table;
}

}  // namespace weft::detail
