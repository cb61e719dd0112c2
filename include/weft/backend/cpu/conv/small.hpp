#pragma once

// A 1-D convolution with few weights, as in a stream of audio. Its sizes are constants and its
// epilogue is inlined, so a single row costs little beyond its arithmetic. A row has the same bits
// alone as in a tile.

#include <algorithm>
#include <cstddef>
#include <functional>

#include <weft/backend/cpu/gemm/gemv.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

template <class T, Index Taps, Index Depth, Index Columns>
class SmallConvolution {
    static constexpr Index lanes = lanes_of<T>;
    static constexpr Index padded = round_up(Columns, lanes);

    /// With one column, the lanes run along the depth instead.
    static constexpr bool by_dots = Columns == 1 && Depth >= 4;
    static constexpr Index width = by_dots ? 1 : padded;

    /// A single row waits for each term in turn, so even and odd channels have a sum each.
    static constexpr Index chains =
        !by_dots && Depth >= 4 && Depth % 2 == 0 && padded < gemm::row_vectors * lanes ? 2 : 1;

public:
    static constexpr Index tile_height = padded == lanes ? 8 : gemm::tile_rows;

    /// The packed weights are [Taps * Depth, Columns], in rows of whole registers.
    static constexpr Index size = Taps * Depth * width;
    static constexpr Index position(Index k, Index column) noexcept { return k * width + column; }

    /// Computes `rows` of one sequence, and calls `finish(row, column, sums, count)`.
    /// `input(row, tap)` gives the address of the channels under a tap.
    [[gnu::always_inline]] static void run(const auto& input, const T* weights, Range rows,
                                           const auto& finish) noexcept {
        alignas(alignment) T sums[std::size_t{tile_height * padded}];
        for (Index row = rows.first; row < rows.end();) {
            // The last tile steps back over finished rows, unless a single row is left.
            const bool is_tile = rows.size >= tile_height && rows.end() - row > 1;
            const Index first = is_tile ? std::min(row, rows.end() - tile_height) : row;
            if (is_tile) {
                multiply_tile(input, first, weights, sums);
            } else {
                multiply_row(input, first, weights, sums);
            }
            // Both ways share this loop, since a compiler might round two copies of it differently.
            for (const Index end = first + (is_tile ? tile_height : 1); row < end; ++row) {
                const T* const own = sums + (row - first) * padded;
                for_each_vector<lanes>(Fixed<Columns>{}, [&](Index column, auto count) WEFT_INLINE {
                    finish(row, column, total(Register<T>::load(own + column, whole<T>)), count);
                });
            }
        }
    }

private:
    template <int Rows, Index Count>
    using Sums = gemm::Microkernel<T, Rows, gemm::vectors_for<T>(Count)>;

    [[gnu::always_inline]] static void multiply_row(const auto& input, Index row, const T* weights,
                                                    T* out) noexcept {
        for_each_vector<gemm::row_vectors / chains * lanes>(
            Fixed<Columns>{}, [&]<Index Count>(Index column, Fixed<Count>) WEFT_INLINE {
                Sums<1, Count> sums[std::size_t{chains}];
#pragma GCC unroll 4
                for (Index tap = 0; tap < Taps; ++tap) {
                    // As in a GEMV, the factors must not come from a register.
                    const T* const a = opaque(input(row, tap));
                    const T* const b = weights + tap * Depth * width + column;
                    if constexpr (by_dots) {
                        add_dots(sums[0], &a, b);
                    } else {
#pragma GCC unroll 8
                        for (Index k = 0; k < Depth; k += chains) {
                            gemv::unrolled<chains>([&](auto i) WEFT_INLINE {
                                sums[i].add_outer_product(&a, k + i, b + (k + i) * width, whole<T>);
                            });
                        }
                    }
                }
                gemv::unrolled<chains>(
                    [&](auto chain) WEFT_INLINE { add_up(sums[chain], chain, out + column); });
            });
    }

    /// A tile has registers for only one chain at a time.
    [[gnu::always_inline]] static void multiply_tile(const auto& input, Index first,
                                                     const T* weights, T* out) noexcept {
        const T* rows[std::size_t{Taps}][std::size_t{tile_height}];
        for (Index tap = 0; tap < Taps; ++tap) {
            for (Index i = 0; i < tile_height; ++i) rows[tap][i] = input(first + i, tap);
        }
        for_each_vector<gemm::panel_width<T>>(
            Fixed<Columns>{}, [&](Index column, auto count) WEFT_INLINE {
                for (Index chain = 0; chain < chains; ++chain)
                    add_chain<count.value>(rows, chain, weights + column, out + column);
            });
    }

    /// Out of line, so that layers which differ only in their dilation or epilogue share it.
    template <Index Count>
    [[gnu::noinline]] static void add_chain(const auto& rows, Index chain, const T* weights,
                                            T* out) noexcept {
        Sums<tile_height, Count> sums;
        for (Index tap = 0; tap < Taps; ++tap) {
            const T* const b = weights + tap * Depth * width;
            if constexpr (by_dots) {
                add_dots(sums, rows[tap], b);
            } else {
#pragma GCC unroll 2
                for (Index k = 0; k < Depth; k += chains)
                    sums.add_outer_product(rows[tap], k + chain, b + (k + chain) * width, whole<T>);
            }
        }
        add_up(sums, chain, out);
    }

    [[gnu::always_inline]] static void add_dots(auto& sums, const T* const* a,
                                                const T* b) noexcept {
        for_each_vector<lanes>(Fixed<Depth>{}, [&](Index k, auto count) WEFT_INLINE {
            sums.add_dot_products(a, k, b + k, 0, count);
        });
    }

    [[gnu::always_inline]] static void add_up(auto& sums, Index chain, T* out) noexcept {
        if (chain > 0) sums.add(out, padded);
        sums.store(out, padded);
    }

    [[gnu::always_inline]] static auto total(Register<T> sums) noexcept {
        if constexpr (by_dots) {
            return Lanes<T, 1>(fold_lanes(sums, std::plus{}));
        } else {
            return sums;
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
