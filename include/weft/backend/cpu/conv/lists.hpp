#pragma once

// The pixels of a region as lists of rows, and their sums on the way to a sink.

#include <weft/backend/cpu/conv/indirect_gemm.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// Enough that even a corner, which has one pixel in each, fills its tiles.
inline constexpr Index images_at_once = 2 * tile_rows;

/// Calls `visit` with lists of up to `length` pixels, whose source has so many `channels`.
void for_each_list(const sliding::Region& region, Range pixels, Index channels, Index length,
                   const auto& visit) noexcept {
    RowList rows;
    sliding::for_each_pixel(region, pixels, [&](Index source, Index target) {
        if (rows.add(source * channels, target) < length) return;
        visit(rows);
        rows.count = 0;
    });
    if (rows.count > 0) visit(rows);
}

/// The sink takes neighbouring pixels together.
template <class T>
void give(gemm::Sink<T> sink, const RowList& rows, const T* sums, Index stride,
          Range columns) noexcept {
    for (Index first = 0, end = 1; first < rows.count; first = end++) {
        while (end < rows.count && rows.results[end] == rows.results[end - 1] + 1) ++end;
        sink({sums + first * stride, stride, rows.results[first], columns.first, end - first,
              columns.size});
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
