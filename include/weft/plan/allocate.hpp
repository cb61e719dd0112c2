#pragma once

#include <algorithm>
#include <cstddef>

#include <weft/plan/table.hpp>
#include <weft/plan/timeline.hpp>

// Gives each stored value a buffer, and hands it on once the value's last reader has run. Values
// share a buffer only if their run-time sizes scale alike, so one plan serves every batch size.
//
// Reusing a buffer makes a step wait for the readers of its last tenant. So a step takes only a
// buffer that would be free by the time it could start, which leaves independent branches apart.

namespace weft::detail {

struct FreeBuffer {
    int slot = none;
    double since = 0;
};

/// The smallest free buffer that is large enough, or else the largest, which then grows. Among
/// equals the last one freed wins, as the likeliest to be in cache.
template <std::size_t N>
constexpr int take_buffer(Table<N>& table, Scratch<FreeBuffer>& free, const ValueInfo* value,
                          double now) {
    int best = none;
    Index best_bytes = 0;
    for (int i = free.size - 1; i >= 0; --i) {
        if (free.at[i].since > now) continue;
        const ValueInfo* candidate = table.buffers.at[free.at[i].slot].value;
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

    const int buffer = free.at[best].slot;
    free.at[best] = free.at[--free.size];
    if (best_bytes < value->static_bytes) table.buffers.at[buffer].value = value;
    return buffer;
}

/// When the last use of a value ends.
struct LastUse {
    int position = none;  ///< On one thread.
    double time = 0;      ///< On as many as the steps can use.
};

template <std::size_t N>
constexpr void find_last_uses(const Table<N>& table, const Timeline& timeline,
                              Scratch<LastUse>& last_uses) {
    for (int position = 0; position < table.steps.size; ++position) {
        const double end = timeline.end(position);
        const int first = table.rows.at[table.steps.at[position].row].first_member;
        for (int r = first; r != none; r = table.rows.at[r].next_member) {
            const Row& row = table.rows.at[r];
            last_uses.at[r] = {position, end};
            for (int e = row.first_edge; e < row.end_edge; ++e) {
                const Edge& edge = table.edges.at[e];
                if (edge.use != Use::value) continue;
                LastUse& use = last_uses.at[table.rows.at[edge.row].holder];
                use = {position, std::max(use.time, end)};
            }
        }
    }
}

template <std::size_t N>
constexpr Table<N> allocate(Table<N> table) {
    const Timeline timeline(table);
    Scratch<LastUse> last_uses(table.rows.size);
    find_last_uses(table, timeline, last_uses);

    Scratch<FreeBuffer> free;
    Buckets dead_after(table.steps.size);
    for (int position = 0; position < table.steps.size; ++position) {
        const int first = table.rows.at[table.steps.at[position].row].first_member;
        for (int r = first; r != none; r = table.rows.at[r].next_member) {
            Row& row = table.rows.at[r];
            if (!row.is_stored || row.place != Place::nowhere) continue;
            row.place = Place::buffer;
            row.slot = take_buffer(table, free, row.node->value, timeline.start(position));
            const bool is_staged = row.commits != none;
            if (!is_staged) dead_after.add(last_uses.at[r].position, r);
        }
        dead_after.for_each(
            position, [&](int r) { free.push({table.rows.at[r].slot, last_uses.at[r].time}); });
    }
    return table;
}

}  // namespace weft::detail
