#pragma once

// The innermost loops of a convolution and of its gradients: a product's tile of sums, whose rows
// of A start anywhere and whose depth is a nest of loops. So images are read where they lie, and no
// matrix of patches is ever built.

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

using gemm::Microkernel;
using gemm::panel_width;
using gemm::tile_rows;
using sliding::Walk;

// A shallow product spends much of its time handing sums on, so it finishes several tiles at once:
// a list of rows, by a strip of columns.
inline constexpr Index list_length = 8 * tile_rows;
template <class T>
inline constexpr Index strip_width = round_up(256 / sizeof(T), panel_width<T>);

/// The terms of a sum. Each loop moves by elements in A, the source, and by rows in B.
struct Terms {
    Walk outer;
    Walk middle;
    Walk inner;

    constexpr bool empty() const noexcept {
        return outer.count == 0 || middle.count == 0 || inner.count == 0;
    }

    /// The same terms in the same order, with as long an inner loop as can be.
    constexpr Terms tightened() const noexcept { return merged().merged(); }

private:
    constexpr Terms merged() const noexcept {
        if (inner.count == 1) return {{}, outer, middle};
        const bool continues = middle.source_step == inner.count * inner.source_step &&
                               middle.step == inner.count * inner.step;
        if (middle.count != 1 && !continues) return *this;
        return {{}, outer, {middle.count * inner.count, inner.source_step, inner.step}};
    }
};

/// A walk over pixels, as one over their elements in A and over `rows` rows of B for each step.
constexpr Walk scaled(const Walk& walk, Index channels, Index rows) noexcept {
    return {walk.count, walk.source_step * channels, walk.step * rows};
}

/// The rows of some tiles, as they are gathered.
struct RowList {
    Index count = 0;
    Index starts[list_length];   ///< Where each begins in A.
    Index results[list_length];  ///< The row of the result that each belongs to.

    /// Gives the new count.
    constexpr Index add(Index start, Index result) noexcept {
        starts[count] = start;
        results[count] = result;
        return ++count;
    }

    /// A tile that reaches past the end repeats the last row.
    template <class T, std::size_t Rows>
    [[gnu::always_inline]] void locate(const T* a, Index first,
                                       const T* (&rows)[Rows]) const noexcept {
#pragma GCC unroll 8
        for (Index i = 0; i < Index{Rows}; ++i)
            rows[i] = a + starts[std::min(first + i, count - 1)];
    }
};

/// The operands of one panel of columns. Its sums need at least one term.
template <class T>
struct Panel {
    const T* a;
    const T* b;
    Index b_stride;
};

/// With `Lanewise`, each column has its own element of A.
template <int Rows, Index Columns, bool Lanewise, class T>
[[gnu::always_inline]] inline void sum_tile(const RowList& rows, Index first, const Terms& terms,
                                            const Panel<T>& panel, T* out) noexcept {
    constexpr auto last = gemm::last_lanes<T, Columns>;
    const T* a[std::size_t{Rows}];
    rows.locate(panel.a, first, a);

    const auto& [outer, middle, inner] = terms;
    const Index b_step = inner.step * panel.b_stride;
    Microkernel<T, Rows, gemm::vectors_for<T>(Columns)> sums;
    for (Index i = 0; i < outer.count; ++i) {
        for (Index j = 0; j < middle.count; ++j) {
            Index in_a = i * outer.source_step + j * middle.source_step;
            Index in_b = (i * outer.step + j * middle.step) * panel.b_stride;
            for (Index k = inner.count; k > 0; --k, in_a += inner.source_step, in_b += b_step) {
                if constexpr (Lanewise) {
                    sums.add_elementwise(a, in_a, panel.b + in_b, last);
                } else {
                    sums.add_outer_product(a, in_a, panel.b + in_b, last);
                }
            }
        }
    }
    sums.store(out + first * strip_width<T>, strip_width<T>);
}

/// Writes the sums of a list to `out`, in rows that are `strip_width` apart.
template <class T, Index Columns, bool Lanewise>
void sum_list(const RowList& rows, const Terms& terms, const Panel<T>& panel, T* out) noexcept {
    Index first = 0;
    for (; rows.count - first > tile_rows / 2; first += tile_rows)
        sum_tile<tile_rows, Columns, Lanewise>(rows, first, terms, panel, out);
    if (first < rows.count)
        sum_tile<tile_rows / 2, Columns, Lanewise>(rows, first, terms, panel, out);
}

/// The code for full panels and for a last, narrower one.
template <class T>
struct TileKernels {
    using Kernel = void (*)(const RowList&, const Terms&, const Panel<T>&, T*) noexcept;

    Kernel full = nullptr;
    Kernel edge = nullptr;

    constexpr Kernel of_width(Index columns) const noexcept {
        return columns == panel_width<T> ? full : edge;
    }
};

template <class T, Index Columns, bool Lanewise>
constexpr TileKernels<T> tile_kernels() noexcept {
    TileKernels<T> chosen;
    if constexpr (Columns >= panel_width<T>) chosen.full = sum_list<T, panel_width<T>, Lanewise>;
    if constexpr (Columns % panel_width<T> != 0) {
        chosen.edge = sum_list<T, Columns % panel_width<T>, Lanewise>;
    }
    return chosen;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
