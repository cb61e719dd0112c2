#pragma once

// How a product is cut to fit the caches, and the scratch memory that takes. No choice here changes
// any result.

#include <algorithm>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

template <class T>
constexpr Index elements_in(Index bytes) noexcept {
    return bytes / Index{sizeof(T)};
}

/// A tile's rows of A, this deep, stay in the first-level cache.
template <class T>
inline constexpr Index max_depth = std::min(Index{1024}, elements_in<T>(4096));

/// A block of B stays in the second-level cache, which is larger where registers are.
template <class T>
inline constexpr Index max_block = elements_in<T>(register_bytes == 64 ? 512 * 1024 : 256 * 1024);

/// Unfinished sums, which wait for the next block of depth.
template <class T>
inline constexpr Index max_unfinished = elements_in<T>(384 * 1024);

/// How far along its rows an update asks for memory.
template <class T>
inline constexpr Index prefetch_distance = elements_in<T>(512);

// So few rows cannot repay a copy of B. They stream through it instead, along as many of its rows
// at once as a prefetcher can follow, a page of each at a time.
inline constexpr Index streaming_rows = 2 * tile_rows;
inline constexpr Index streaming_depth = 16;
template <class T>
inline constexpr Index streaming_columns = elements_in<T>(4096);

// A transposed A spends a cache line on a tile's few rows at each depth. Beyond a shallow depth,
// groups of rows are copied instead, in blocks that stay near the first-level cache.
inline constexpr Index shallow_depth = 64;
inline constexpr Index group_rows = 48;
inline constexpr Index group_depth = 256;

constexpr bool is_worth_packing_a(bool transposed_a, Index rows, Index depth) noexcept {
    return transposed_a && rows > group_rows && depth > shallow_depth;
}

template <class T>
constexpr Index depth_limit(bool pack_a) noexcept {
    return pack_a ? group_depth : max_depth<T>;
}

/// Whether B is both wider than `width` and too large to walk down, panel by panel, where it lies.
template <class T>
constexpr bool is_large_and_wide(Index columns, Index depth,
                                 Index width = elements_in<T>(512)) noexcept {
    return columns > width && depth > streaming_depth &&
           columns * depth > elements_in<T>(32 * 1024);
}

/// A single row reads each element of B just once, so only the order of its reads counts.
template <class T>
constexpr bool is_worth_streaming(Index rows, Index columns, Index depth) noexcept {
    if (rows == 1) return is_large_and_wide<T>(columns, depth, row_vectors * lanes_of<T>);
    return rows <= streaming_rows && is_large_and_wide<T>(columns, depth);
}

/// Every part reads all of one operand, which had better be the smaller. But panels are wide, and
/// a few of them may not go evenly into the parts.
template <class T>
constexpr bool is_cut_by_columns(Index rows, Index columns, Index parts) noexcept {
    if (parts == 1 || rows < parts * tile_rows) return true;
    const Index panels = round_up(columns, panel_width<T>) / panel_width<T>;
    return columns >= rows && (columns % (parts * panel_width<T>) == 0 || panels >= 4 * parts);
}

/// The sums that one part of a product computes.
struct PartOfProduct {
    Range rows;
    Range columns;
};

template <class T>
constexpr PartOfProduct part_of_product(Index rows, Index columns, Part part) noexcept {
    const bool by_columns = is_cut_by_columns<T>(rows, columns, part.count);
    return {(by_columns ? Part{} : part).of(rows, tile_rows),
            (by_columns ? part : Part{}).of(columns, panel_width<T>)};
}

/// The extents of a block, and which operands are first copied into the order they are read in.
struct Blocking {
    Index rows;
    Index columns;
    Index depth;
    bool pack_a;
    bool pack_b;
};

template <class T>
Blocking choose_blocking(const Operands<T>& operands) noexcept {
    const auto& [a, b, rows, columns, depth] = operands;
    const bool transposed_b = b.column_stride != 1;
    const bool large_and_wide = is_large_and_wide<T>(columns, depth);

    if (!transposed_b && is_worth_streaming<T>(rows, columns, depth)) {
        // Short rows share pages, so more of them make no more streams.
        const Index height =
            columns <= streaming_columns<T> / 4 ? 4 * streaming_depth : streaming_depth;
        return {rows, streaming_columns<T>, height, false, false};
    }

    const bool pack_a = is_worth_packing_a(a.column_stride != 1, rows, depth);
    Blocking block{rows, columns, depth, pack_a, transposed_b || large_and_wide};
    if (const Index limit = depth_limit<T>(pack_a); depth > limit) {
        const Index parts = round_up(depth, limit) / limit;
        block.depth = round_up(depth, parts) / parts;
    }
    if (block.depth * round_up(columns, panel_width<T>) > max_block<T>) {
        block.columns = max_block<T> / block.depth / panel_width<T> * panel_width<T>;
    }
    if (block.depth < depth) {
        block.rows =
            max_unfinished<T> / round_up(block.columns, lanes_of<T>) / tile_rows * tile_rows;
    }
    return block;
}

/// The lengths of the parts of the scratch memory, in the order they lie in.
struct ScratchLayout {
    Index packed_b = 0;
    Index unfinished = 0;
    Index packed_a = 0;

    constexpr Index size() const noexcept { return packed_b + unfinished + packed_a; }
};

/// Enough for whatever `choose_blocking` decides, for any product up to the given extents.
template <class T>
constexpr ScratchLayout scratch_layout(bool transposed_a, bool transposed_b, Index rows,
                                       Index columns, Index depth) noexcept {
    const bool large_and_wide = is_large_and_wide<T>(columns, depth);
    const bool pack_a = is_worth_packing_a(transposed_a, rows, depth);
    const Index padded_columns = round_up(columns, lanes_of<T>);
    const Index block_depth = std::min(depth, max_depth<T>);

    ScratchLayout layout;
    if (transposed_b || large_and_wide)
        layout.packed_b = std::min(max_block<T>, block_depth * padded_columns);
    if (depth > depth_limit<T>(pack_a)) {
        layout.unfinished = std::min(max_unfinished<T>, rows * padded_columns);
    } else if (!transposed_b && is_worth_streaming<T>(1, columns, depth)) {
        layout.unfinished =
            std::min(rows, streaming_rows) * std::min(padded_columns, streaming_columns<T>);
    }
    if (pack_a) layout.packed_a = std::min(depth, group_depth) * group_rows;
    return layout;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
