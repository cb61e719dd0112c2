#pragma once

#include <algorithm>
#include <cstddef>

#include <weft/plan/table.hpp>

// Rows of one shape run as one loop, which may start from a product's sums. Walking backwards, a
// row joins the earliest step that uses it. Steps are ordered by their last rows, so every other
// user still comes later and no cycle can form.

namespace weft::detail {

/// Bounds a loop's code, and the registers that it spills.
inline constexpr int max_fused_rows = 40;

/// Who uses a row.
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
    int rows = 0;
    Index widest_element = 0;
    Index product_element = 0;  ///< Zero until it has a product.
    bool commits = false;
};

template <std::size_t N>
constexpr Index widest_element(const Table<N>& table, const Row& row) noexcept {
    Index widest = row.node->value->element_bytes;
    for (int e = row.first_edge; e < row.end_edge; ++e) {
        const Edge& edge = table.edges.at[e];
        if (edge.use != Use::order && edge.as->value->element_bytes > widest) {
            widest = edge.as->value->element_bytes;
        }
    }
    return widest;
}

/// A product hands over its rows one by one, and an update of rows that end within a register is
/// slow. If the result fits in a cache, it is better stored, and then walked as one long row.
constexpr bool is_small_and_ragged(const ValueInfo& value) noexcept {
    const Index row_bytes = value.dims->from_back(0).size() * value.element_bytes;
    return row_bytes % Index{alignment} != 0 && value.static_bytes <= Index{512} * 1024;
}

constexpr bool can_join(const Row& row, Index width, const Demand& demand, const Loop& loop) {
    // A write may have to wait for other steps, so it must not hold back what they need.
    const bool held_back = loop.commits && demand.read_later && row.commits == none;
    if (held_back || loop.rows == max_fused_rows) return false;
    if (row.role == Role::product) {
        if (loop.commits && is_small_and_ragged(*row.node->value)) return false;
        // A product fills whole registers, so nothing in its loop can have wider elements.
        return loop.product_element == 0 && loop.widest_element <= width;
    }
    return is_lanewise(row.role) && (loop.product_element == 0 || width <= loop.product_element);
}

/// Makes a row the first of a step.
template <std::size_t N>
constexpr void add_to_step(Table<N>& table, int r, int step) noexcept {
    table.rows.at[r].step = step;
    table.rows.at[r].next_member = table.rows.at[step].first_member;
    table.rows.at[step].first_member = r;
}

template <std::size_t N>
constexpr Table<N> fuse(Table<N> table) {
    Scratch<Demand> demands(table.rows.size);
    Scratch<Loop> loops(table.rows.size);

    for (int r = table.rows.size - 1; r >= 0; --r) {
        Row& row = table.rows.at[r];
        if (row.is_live && row.role == Role::result) {
            row.is_stored = true;
            add_to_step(table, r, table.edges.at[row.first_edge].row);
        }
        if (!row.is_live || !(has_code(row.role) || row.role == Role::join)) continue;
        const Demand& demand = demands.at[r];
        const Index width = widest_element(table, row);
        const bool joins = demand.fits_earliest &&
                           can_join(row, width, demand, loops.at[demand.earliest_step]) &&
                           same_guards(table, row, table.rows.at[demand.earliest_step]) &&
                           row.phase == table.rows.at[demand.earliest_step].phase;

        add_to_step(table, r, joins ? demand.earliest_step : r);
        row.is_stored =
            is_computed(row.role) &&
            (!joins || demand.read_later || row.commits != none || row.place != Place::nowhere);

        Loop& loop = loops.at[row.step];
        ++loop.rows;
        loop.widest_element = std::max(loop.widest_element, width);
        if (row.role == Role::product) loop.product_element = width;
        if (row.commits != none) loop.commits = true;

        const bool lanewise = is_lanewise(row.role);
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            const Edge& edge = table.edges.at[e];
            if (edge.use != Use::value && edge.use != Use::order) continue;
            const bool reads = edge.use == Use::value;
            const bool fits = reads && lanewise && edge.guard == Guard::absent &&
                              same_layout(edge.as, row.node) &&
                              same_layout(table.rows.at[edge.row].node, row.node);
            demands.at[edge.row].add(row.step, reads, fits);
        }
    }
    return table;
}

}  // namespace weft::detail
