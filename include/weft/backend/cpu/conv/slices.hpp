#pragma once

// Small weights have too few rows and columns to share out among threads. Their gradient is found
// for slices of the batch, which are then added up. Only sizes decide the slices, so the number of
// threads changes no bit.

#include <algorithm>
#include <bit>
#include <cstddef>

#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

constexpr Index power_of_two_within(Index limit) noexcept {
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::max(limit, Index{1}))));
}

/// The most slices for weights of some size. Together they take 1 MB at most.
constexpr Index max_slices(Index bytes) noexcept {
    return power_of_two_within(std::min(1024 * 1024 / bytes, Index{16}));
}

/// A slice has enough pixels to repay a pass over the weights.
constexpr Index count_slices(Index images, Index pixels, Index room) noexcept {
    return power_of_two_within(std::min({images, pixels / 1024, room}));
}

/// Calls `visit(slice, images, share)` for each slice in which `part` has a share.
void for_each_slice(Index images, Index slices, Part part, const auto& visit) noexcept {
    const auto count = static_cast<int>(slices);
    Range own = part.of(slices);
    Part share;
    if (part.count > count) {
        const int slice = part.index % count;
        own = {slice, 1};
        share = {part.index / count, (part.count - slice + count - 1) / count};
    }
    for (Index slice = own.first; slice < own.end(); ++slice)
        visit(slice, Part{static_cast<int>(slice), count}.of(images), share);
}

/// The consumer of tiles that only stores them.
template <class T>
struct StoreTile {
    T* out;
    Index columns;

    void operator()(const gemm::Tile<T>& tile) const noexcept {
        for (Index i = 0; i < tile.rows; ++i) {
            std::copy_n(tile.sums + i * tile.stride, tile.columns,
                        out + (tile.row + i) * columns + tile.column);
        }
    }
};

/// Gives the sum of `count` matrices to `epilogue(row, column, sums, count)`.
template <class T, class Epilogue>
void add_slices(const T* slices, Index count, AnySize auto rows, AnySize auto columns,
                const Epilogue& shared, Part part) noexcept {
    const Epilogue epilogue = shared;
    const Range own = part.of(rows);
    for (Index row = own.first; row < own.end(); ++row) {
        for_each_vector<lanes_of<T>>(columns, [&](Index column, auto lanes) {
            Register<T> total;
            for (Index slice = 0; slice < count; ++slice)
                total = total +
                        Register<T>::load(slices + (slice * rows + row) * columns + column, lanes);
            epilogue(row, column, total, lanes);
        });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
