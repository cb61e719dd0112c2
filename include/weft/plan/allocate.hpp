#pragma once

#include <cstddef>

#include <weft/plan/table.hpp>

// Gives each stored value a buffer, and hands it on once the value's last reader has run. Values
// share a buffer only if their run-time sizes scale alike, so one plan serves every batch size.

namespace weft::detail {

/// The smallest free buffer that is large enough, or else the largest, which then grows. Among
/// equals the last one freed wins, as the likeliest to be in cache.
template <std::size_t N>
constexpr int take_buffer(Table<N>& table, Scratch<int>& free, const ValueInfo* value) {
    int best = none;
    Index best_bytes = 0;
    for (int i = free.size - 1; i >= 0; --i) {
        const ValueInfo* candidate = table.buffers.at[free.at[i]].value;
        if (candidate->scale != value->scale) continue;
        const Index bytes = candidate->static_bytes;
        const bool better = best_bytes < value->static_bytes
                                ? bytes > best_bytes
                                : bytes >= value->static_bytes && bytes < best_bytes;
        if (best == none || better) {
            best = i;
            best_bytes = bytes;
        }
        if (bytes == value->static_bytes) break;
    }
    if (best == none) return table.buffers.push({value});

    const int buffer = free.at[best];
    free.at[best] = free.at[--free.size];
    if (best_bytes < value->static_bytes) table.buffers.at[buffer].value = value;
    return buffer;
}

/// For each row that holds a value, the position of the last step that needs it.
template <std::size_t N>
constexpr void find_last_uses(const Table<N>& table, Scratch<int>& last_use) {
    for (int position = 0; position < table.steps.size; ++position) {
        const int first = table.rows.at[table.steps.at[position].row].first_member;
        for (int r = first; r != none; r = table.rows.at[r].next_member) {
            const Row& row = table.rows.at[r];
            last_use.at[r] = position;
            for (int e = row.first_edge; e < row.end_edge; ++e) {
                const Edge& edge = table.edges.at[e];
                if (edge.use == Use::value) last_use.at[table.rows.at[edge.row].holder] = position;
            }
        }
    }
}

template <std::size_t N>
constexpr Table<N> allocate(Table<N> table) {
    Scratch<int> last_use(table.rows.size, none);
    find_last_uses(table, last_use);

    Scratch<int> free;
    Buckets freed_after(table.steps.size);
    for (int position = 0; position < table.steps.size; ++position) {
        const int first = table.rows.at[table.steps.at[position].row].first_member;
        for (int r = first; r != none; r = table.rows.at[r].next_member) {
            Row& row = table.rows.at[r];
            if (!row.is_stored || row.place != Place::nowhere) continue;
            row.place = Place::buffer;
            row.slot = take_buffer(table, free, row.node->value);
            const bool is_staged = row.commits != none;
            if (!is_staged) freed_after.add(last_use.at[r], row.slot);
        }
        freed_after.for_each(position, [&](int buffer) { free.push(buffer); });
    }
    return table;
}

}  // namespace weft::detail
