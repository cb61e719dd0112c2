#pragma once

// A product whose right operand was packed beforehand, as a frozen model's weights are.
//
// A strip of panels stays in the second-level cache while all the rows pass it. Weights seldom fit
// any cache from call to call, so the last rows fetch the next strip meanwhile.

#include <algorithm>
#include <type_traits>

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/sinks.hpp>
#include <weft/backend/cpu/gemm/tile_kernels.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// Memory that a loop asks for, `step` bytes further in each turn.
struct Lookahead {
    const char* next = nullptr;
    Index step = 0;
};

/// Shares out the fetching of the next strip among the tiles that come before it.
class StripFetcher {
public:
    StripFetcher(const void* next_strip, Index rows, Index bytes_per_turn) noexcept
        : first_row_(std::max(rows - most_tiles * tile_rows, Index{0})),
          ahead_{static_cast<const char*>(next_strip), 0} {
        const Index tiles = round_up(rows - first_row_, tile_rows) / tile_rows;
        step_ = round_up(bytes_per_turn, tiles) / tiles;
    }

    /// For a tile that starts at `row`, and has so many turns.
    Lookahead next(Index row, Index turns) noexcept {
        ahead_.next += turns * ahead_.step;
        ahead_.step = row >= first_row_ ? step_ : 0;
        return ahead_;
    }

private:
    static constexpr Index most_tiles = 16;

    Index first_row_;
    Index step_;
    Lookahead ahead_;
};

inline constexpr Index widest_strip = 256;

/// The width of a strip, whose panels have `bytes` for each column.
template <class T>
constexpr Index strip_columns(Index bytes) noexcept {
    return std::clamp(64 * 1024 / bytes / panel_width<T>, Index{1}, widest_strip / panel_width<T>) *
           panel_width<T>;
}

/// The work of some rows on one panel, whose rows are `panel_width` apart.
template <class T, class A, class B>
struct PanelJob {
    StridedRows<const A> a;
    const B* b;
    Index depth;
    StridedRows<T> sums;
    Lookahead ahead;
    const T* starts;
};

/// Sums of integers start from a row of corrections, and those of reals from zero.
template <class T, int Rows, int Vectors>
[[gnu::always_inline]] inline void start(Microkernel<T, Rows, Vectors>& sums, const T* starts,
                                         Index column = 0) noexcept {
    if constexpr (std::is_integral_v<T>) sums.load(starts + column, 0);
}

template <int Rows, int Vectors, class T, class A, class B>
[[gnu::always_inline]] inline void multiply_rows(PanelJob<T, A, B> job, Index first) noexcept {
    const StridedRows<const A> a{job.a[first], job.a.stride};
    Microkernel<T, Rows, Vectors> sums;
    start(sums, job.starts);
    constexpr Index unrolled = std::max<Index>(Index{alignment} / (panel_width<T> * sizeof(B)), 1);
    Index k = 0;
#pragma GCC unroll 2
    for (; k + unrolled <= job.depth; k += unrolled) {
        for (Index line = 0; line < panel_width<T> * Index{sizeof(B)}; line += alignment)
            prefetch<2>(job.ahead.next + line);
        job.ahead.next += unrolled * job.ahead.step;
#pragma GCC unroll 4
        for (Index i = 0; i < unrolled; ++i)
            sums.add_outer_product(a, k + i, job.b + (k + i) * panel_width<T>, whole<T>);
    }
    for (; unrolled > 1 && k < job.depth; ++k)
        sums.add_outer_product(a, k, job.b + k * panel_width<T>, whole<T>);
    sums.store(job.sums[first], job.sums.stride);
}

/// Without a vector unit, a few sums fill the registers.
template <class T, class A, class B>
[[gnu::noinline]] void multiply_in_scalars(const PanelJob<T, A, B>& job, Index rows,
                                           Index columns) noexcept {
    for (Index row = 0; row < rows; ++row) {
        const A* const a = job.a[row];
        const A* const end = a + job.depth;
        for (Index column = 0; column < columns; column += lanes_of<T>) {
            T sums[std::size_t{lanes_of<T>}]{};
            if constexpr (std::is_integral_v<T>) {
#pragma GCC unroll 4
                for (Index j = 0; j < lanes_of<T>; ++j) sums[j] = job.starts[column + j];
            }
            const B* b = job.b + column;
            for (const A* factor = a; factor != end; ++factor, b += panel_width<T>) {
#pragma GCC unroll 4
                for (Index j = 0; j < lanes_of<T>; ++j) sums[j] += *factor * b[j];
            }
#pragma GCC unroll 4
            for (Index j = 0; j < lanes_of<T>; ++j) job.sums[row][column + j] = sums[j];
        }
    }
}

/// Takes up to `tile_rows` rows.
template <int Vectors, class T, class A, class B>
[[gnu::noinline]] void multiply_panel(const PanelJob<T, A, B>& job, Index rows) noexcept {
    if constexpr (!has_vector_unit) {
        multiply_in_scalars(job, rows, Vectors * lanes_of<T>);
    } else if (rows == tile_rows) {
        multiply_rows<tile_rows, Vectors>(job, 0);
    } else {
        if constexpr (tile_rows > 4) {
            if ((rows & 4) != 0) multiply_rows<4, Vectors>(job, 0);
        }
        if ((rows & 2) != 0) multiply_rows<2, Vectors>(job, rows & 4);
        if ((rows & 1) != 0) multiply_rows<1, Vectors>(job, rows & 6);
    }
}

/// A single row takes this many panels at once, so that it does not wait for its own sums.
inline constexpr Index row_panels = row_vectors / tile_vectors;

template <class T, class A, class B>
[[gnu::noinline]] void multiply_row(StridedRows<const A> a, const B* b, Index depth,
                                    const T* starts, T* sums) noexcept {
    Microkernel<T, 1, tile_vectors> tiles[row_panels];
#pragma GCC unroll 4
    for (Index i = 0; i < row_panels; ++i) start(tiles[i], starts, i * panel_width<T>);
    for (Index k = 0; k < depth; ++k) {
#pragma GCC unroll 4
        for (Index i = 0; i < row_panels; ++i)
            tiles[i].add_outer_product(a, k, b + (i * depth + k) * panel_width<T>, whole<T>);
    }
#pragma GCC unroll 4
    for (Index i = 0; i < row_panels; ++i) tiles[i].store(sums + i * panel_width<T>, 0);
}

/// Packed panels, and the code for the last of them, which may be narrower.
template <class T, class A, class B>
struct PackedPanels {
    using Kernel = void (*)(const PanelJob<T, A, B>&, Index rows) noexcept;

    template <Index Columns>
    static constexpr Kernel edge_for =
        multiply_panel<vectors_for<T>((Columns - 1) % panel_width<T> + 1), T, A, B>;

    const B* data;
    Index depth;
    Kernel edge;
    const T* starts = nullptr;  ///< Of each column's sums, if they are integers.

    [[nodiscard]] const T* starts_at(Index column) const noexcept {
        return std::is_integral_v<T> ? starts + column : nullptr;
    }
};

/// Multiplies some rows by some columns. `a` starts at the first of those rows.
template <class T, class A, class B>
[[gnu::noinline]] void multiply_packed(StridedRows<const A> a, Range rows, PackedPanels<T, A, B> b,
                                       Range columns, Sink<T> sink) noexcept {
    constexpr Index row_width = row_panels * panel_width<T>;
    const Index width =
        rows.size == 1 ? widest_strip : strip_columns<T>(b.depth * Index{sizeof(B)});
    alignas(alignment) T sums[tile_rows * widest_strip];
    for (Index first = columns.first; first < columns.end() && rows.size > 0; first += width) {
        const Range strip = columns.part(first, width);
        const Index stride = round_up(strip.size, panel_width<T>);
        const B* const panels = b.data + first * b.depth;
        StripFetcher fetcher(panels + stride * b.depth, rows.size, panel_width<T> * sizeof(B));
        for (Index row = 0, count = 0; row < rows.size; row += count) {
            count = next_tile_rows(rows.size - row);
            Index done = 0;
            for (; has_vector_unit && rows.size == 1 && done + row_width <= strip.size;
                 done += row_width)
                multiply_row(a, panels + done * b.depth, b.depth, b.starts_at(first + done),
                             sums + done);
            for (; done < strip.size; done += panel_width<T>) {
                const PanelJob<T, A, B> job{
                    {a[row], a.stride},    panels + done * b.depth,    b.depth,
                    {sums + done, stride}, fetcher.next(row, b.depth), b.starts_at(first + done)};
                done + panel_width<T> <= strip.size ? multiply_panel<tile_vectors>(job, count)
                                                    : b.edge(job, count);
            }
            sink({sums, stride, rows.first + row, first, count, strip.size});
        }
    }
}

/// The last panel is filled up with zeros.
template <class T>
[[gnu::noinline]] void pack_whole_panels(const T* b, Index depth, Index columns,
                                         T* packed) noexcept {
    // A few rows at a time, so that B is read in the order that it lies in.
    for (Index top = 0; top < depth; top += streaming_depth) {
        for (Index first = 0; first < columns; first += panel_width<T>) {
            const Index width = std::min(panel_width<T>, columns - first);
            for (Index k = top; k < std::min(top + streaming_depth, depth); ++k) {
                T* const row = packed + first * depth + k * panel_width<T>;
                std::fill(std::copy_n(b + k * columns + first, width, row), row + panel_width<T>,
                          T{});
            }
        }
    }
}

template <class T, Index Depth, Index Columns>
struct PackedGemm {
    using Panels = PackedPanels<T, T, T>;

    /// In `T`s.
    static constexpr Index size = Depth * round_up(Columns, panel_width<T>);

    static void pack(const T* b, T* packed) noexcept {
        pack_whole_panels(b, Depth, Columns, packed);
    }

    /// As `multiply` does.
    template <class Epilogue>
    static void run(const T* a, Index rows, const T* packed, const Epilogue& epilogue,
                    Part part) noexcept {
        const ApplyEpilogue<T, Fixed<Columns>, Epilogue> apply{&epilogue, rows};
        const auto [own, columns] = part_of_product<T>(rows, Columns, part);
        multiply_packed<T>(StridedRows<const T>{a + own.first * Depth, Depth}, own,
                           Panels{packed, Depth, Panels::template edge_for<Columns>}, columns,
                           Sink<T>(&apply));
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
