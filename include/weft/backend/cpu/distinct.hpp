#pragma once

// Finds the repeats in a list of indices, in time and memory that depend only on its length.

#include <algorithm>
#include <cstdint>

#include <weft/core/hash.hpp>
#include <weft/core/index.hpp>
#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// A hash table, in the caller's memory, of positions in `indices`. It needs more slots than there
/// are indices.
template <class Slot, class Position>
struct PositionTable {
    static constexpr std::int64_t vacant = -1;

    Slot* slots;
    Index size;
    const Position* indices;

    /// The slot that holds a position of `index`, or else the vacant one where it belongs.
    Slot& find(Position index) const noexcept {
        auto at = static_cast<Index>(mix(0, static_cast<Hash>(index)) % static_cast<Hash>(size));
        while (slots[at] != vacant && indices[slots[at]] != index) at = at + 1 == size ? 0 : at + 1;
        return slots[at];
    }

    /// Enters the first position of each of `count` indices.
    void fill(Index count) const noexcept {
        std::fill_n(slots, size, vacant);
        for (Index i = count - 1; i >= 0; --i) find(indices[i]) = i;
    }
};

template <class Slot, class Position>
PositionTable(Slot*, Index, const Position*) -> PositionTable<Slot, Position>;

}  // namespace weft::detail::inline WEFT_TARGET::kernels
