#pragma once

#include <algorithm>
#include <cstddef>

#include <weft/plan/table.hpp>
#include <weft/plan/timeline.hpp>

// Memory planning by liveness. It gives each stored value a buffer, and hands it on once the
// value's last reader has run. Values share a buffer only if their run-time sizes scale alike, so
// one plan serves every batch size.
//
// Reusing a buffer makes a step wait for the readers of its last occupant. So a step takes only a
// buffer that would be free by the time it could start, which leaves independent branches apart.

namespace weft::detail {

struct FreeBuffer {
    int slot = none;
    double since = 0;
};

/// The smallest free buffer that is large enough, or else the largest, which then grows. Among
/// equals the last one freed wins, as the likeliest to be in cache.
template <std::size_t N>
constexpr int take_buffer(Table<N>& table, ConstexprVector<FreeBuffer>& free,
                          const ValueInfo* value, double now) {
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
    int position = none;   ///< On one thread.
    double time = 0;       ///< On as many as the steps can use.
    bool is_kept = false;  ///< Until the call ends, for undoing a write.
};

template <std::size_t N>
constexpr void find_last_uses(const Table<N>& table, const Timeline& timeline,
                              ConstexprVector<LastUse>& last_uses) {
    for (int position = 0; position < table.steps.size; ++position) {
        const double end = timeline.end(position);
        const int first = table.instructions.at[table.steps.at[position].instr].first_member;
        for (int index = first; index != none; index = table.instructions.at[index].next_member) {
            const Instruction& instr = table.instructions.at[index];
            last_uses.at[index] = {position, end};
            for (int e = instr.first_edge; e < instr.end_edge; ++e) {
                const Edge& edge = table.edges.at[e];
                if (edge.use != Use::value) continue;
                LastUse& use = last_uses.at[table.instructions.at[edge.instr].holder];
                use = {position, std::max(use.time, end), use.is_kept || instr.can_be_undone};
            }
        }
    }
}

template <std::size_t N>
constexpr Table<N> allocate(Table<N> table) {
    const Timeline timeline(table);
    ConstexprVector<LastUse> last_uses(table.instructions.size);
    find_last_uses(table, timeline, last_uses);

    ConstexprVector<FreeBuffer> free;
    AdjacencyLists dead_after(table.steps.size);
    for (int position = 0; position < table.steps.size; ++position) {
        const int first = table.instructions.at[table.steps.at[position].instr].first_member;
        for (int index = first; index != none; index = table.instructions.at[index].next_member) {
            Instruction& instr = table.instructions.at[index];
            if (!instr.is_stored || instr.place != Place::nowhere) continue;
            instr.place = Place::buffer;
            // A view changes its buffer's address, and uses the memory only on a device.
            instr.slot = instr.is_view ? table.buffers.push({instr.node->value})
                                       : take_buffer(table, free, instr.node->value,
                                                     timeline.start(position));
            const bool is_staged = instr.commits != none;
            if (!is_staged && !instr.is_view && !last_uses.at[index].is_kept)
                dead_after.add(last_uses.at[index].position, index);
        }
        dead_after.for_each(position, [&](int index) {
            free.push({table.instructions.at[index].slot, last_uses.at[index].time});
        });
    }
    return table;
}

}  // namespace weft::detail
