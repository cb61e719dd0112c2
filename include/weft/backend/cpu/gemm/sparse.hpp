#pragma once

// A product that passes over the zeros of A, of which a ReLU and its gradient leave about half.
// A single row's terms each need a load, so its panel of B is kept in the first-level cache. The
// other terms keep their order, and the sums are those of the tiled product.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/simd/nonzero.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

// A block: so many rows of A, by one panel of B.
inline constexpr Index sparse_rows = 256;
template <class T>
inline constexpr Index sparse_width = row_vectors * lanes_of<T>;
template <class T>
inline constexpr Index sparse_depth =
    std::min(Index{64}, elements_in<T>(24 * 1024) / sparse_width<T>);

/// Up to this depth, a copy of a transposed A serves all columns.
template <class T>
inline constexpr Index sparse_kept_depth = 6 * sparse_depth<T>;

/// A panel, a block's sums, and a copy of its rows if A is transposed.
template <class T>
constexpr Index sparse_scratch(bool transposed_a) noexcept {
    return (sparse_depth<T> + sparse_rows) * sparse_width<T> +
           (transposed_a ? sparse_rows * sparse_kept_depth<T> : 0);
}

/// Whether a product is large enough to repay its copies of B.
template <class T>
constexpr bool may_skip_zeros(Index rows, Index columns, Index depth) noexcept {
    return std::same_as<T, float> && has_nonzero_lanes && rows >= 64 && depth >= 96 &&
           columns >= 6 * lanes_of<T>;
}

template <class T>
class SparseGemm {
    static constexpr Index lanes = lanes_of<T>;
    static constexpr Index width = sparse_width<T>;
    static constexpr Index panel_depth = sparse_depth<T>;

public:
    /// Whether a sample of A has enough zeros. Every part of a product gets the same answer.
    static bool suits(const Operands<T>& operands) noexcept {
        constexpr Index samples = 32;
        const Index last = operands.rows * operands.depth - lanes;
        Index terms = 0;
        for (Index i = 0; i < samples; ++i) {
            // Steps of the golden ratio fall in with no length of row.
            const T* const sample = operands.a.data + (i * 40503 % 65536) * last / 65536;
            terms += std::popcount(nonzero_lanes(Register<T>::load(sample, whole<T>)));
        }
        // Measured against tiles: a term costs a fifth more, and so does passing over one.
        constexpr Index all = samples * lanes;
        return (6 * terms + all) * round_up(operands.columns, width) <
               5 * all * round_up(operands.columns, lanes);
    }

    SparseGemm(const Operands<T>& operands, T* scratch, Sink<T> sink) noexcept
        : operands_(operands),
          sink_(sink),
          panel_(scratch),
          sums_(panel_ + panel_depth * width),
          packed_a_(sums_ + sparse_rows * width) {}

    [[gnu::noinline]] void run(Part part) const noexcept {
        const Index panels = round_up(operands_.columns, width) / width;
        const bool by_columns = panels % part.count == 0 || panels >= 4 * Index{part.count};
        const Range rows = (by_columns ? Part{} : part).of(operands_.rows);
        const Range columns = (by_columns ? part : Part{}).of(operands_.columns, width);
        const Range depths{0, operands_.depth};
        for (Index row = rows.first; row < rows.end(); row += sparse_rows) {
            for (Index column = columns.first; column < columns.end(); column += width) {
                for (Index k = 0; k < depths.size; k += panel_depth) {
                    multiply_block(rows.part(row, sparse_rows), columns.part(column, width),
                                   depths.part(k, panel_depth), column == columns.first);
                }
            }
        }
    }

private:
    /// A bit for each depth of a panel.
    using Terms = std::uint64_t;

    /// The processor overlaps the epilogue of so few rows with the next ones' product.
    static constexpr Index rows_at_once = 4;

    void multiply_block(Range rows, Range columns, Range depths,
                        bool is_first_panel) const noexcept {
        pack_panel(operands_.b.from(depths.first, columns.first), depths.size, columns.size);
        // Zero times an infinity or a NaN is no zero.
        const Terms needed = is_panel_finite(depths.size) ? 0 : ~Terms{0} >> (64 - depths.size);

        const Matrix<T> a = contiguous_rows(rows, depths, is_first_panel);
        for (Index done = 0; done < rows.size; done += rows_at_once) {
            const Index count = std::min(rows_at_once, rows.size - done);
            for (Index i = done; i < done + count; ++i) {
                const T* const later = a.at(std::min(i + rows_at_once, rows.size - 1), 0);
                for (Index k = 0; k < depths.size; k += elements_in<T>(alignment))
                    prefetch(later + k);
                add_terms(a.at(i, 0), needed | nonzero_terms(a.at(i, 0), depths.size),
                          sums_ + i * width, depths.first > 0);
            }
            if (depths.end() == operands_.depth) {
                sink_({sums_ + done * width, width, rows.first + done, columns.first, count,
                       columns.size});
            }
        }
    }

    Matrix<T> contiguous_rows(Range rows, Range depths, bool is_first_panel) const noexcept {
        const Matrix<T> a = operands_.a.from(rows.first, depths.first);
        if (a.column_stride == 1) return a;
        const bool is_kept = operands_.depth <= sparse_kept_depth<T>;
        T* const packed = packed_a_ + (is_kept ? depths.first * sparse_rows : 0);
        if (is_first_panel || !is_kept)
            transpose(a.data, a.column_stride, packed, panel_depth, depths.size, rows.size);
        return {packed, panel_depth, 1};
    }

    void pack_panel(const Matrix<T>& b, Index depth, Index columns) const noexcept {
        if (columns < width) std::fill_n(panel_, depth * width, T{0});
        if (const Index stored_rows = columns; b.column_stride != 1)
            return transpose(b.data, b.column_stride, panel_, width, stored_rows, depth);
        for (Index k = 0; k < depth; ++k) {
            for_each_vector<lanes>(columns, [&](Index j, auto count) {
                Register<T>::load(b.at(k, j), count).store(panel_ + k * width + j, whole<T>);
            });
        }
    }

    bool is_panel_finite(Index depth) const noexcept {
        unsigned strays = 0;
        for (Index i = 0; i < depth * width; i += lanes)
            strays |= nonzero_lanes(Register<T>::load(panel_ + i, whole<T>) * Register<T>(0));
        return strays == 0;
    }

    [[gnu::always_inline]] static Terms nonzero_terms(const T* row, Index depth) noexcept {
        Terms terms = 0;
        for_each_vector<lanes>(depth, [&](Index k, auto count) WEFT_INLINE {
            terms |= Terms{nonzero_lanes(Register<T>::load(row + k, count))} << k;
        });
        return terms;
    }

    [[gnu::always_inline]] void add_terms(const T* row, Terms terms, T* memory,
                                          bool resume) const noexcept {
        Microkernel<T, 1, row_vectors> sums;
        if (resume) sums.load(memory, width);
        for (; terms != 0; terms &= terms - 1) {
            const Index k = std::countr_zero(terms);
            // With an index in its address, a multiply-add costs more.
            const T* const line = opaque(panel_ + k * width);
            sums.add_outer_product(&row, k, line, whole<T>);
        }
        sums.store(memory, width);
    }

    const Operands<T>& operands_;
    Sink<T> sink_;
    T* panel_;
    T* sums_;
    T* packed_a_;
};

/// Does nothing, and returns false, unless A has enough zeros.
template <class T>
[[gnu::noinline]] bool try_multiply_sparse(const Operands<T>& operands, T* scratch, Sink<T> sink,
                                           Part part) noexcept {
    if (!SparseGemm<T>::suits(operands)) return false;
    SparseGemm<T>(operands, scratch, sink).run(part);
    return true;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
