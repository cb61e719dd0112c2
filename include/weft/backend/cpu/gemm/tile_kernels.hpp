#pragma once

// The microkernel for each shape of tile, as functions that all matrix products share.

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// Two rows do too little work for each load, so the last eight are split evenly.
constexpr Index next_tile_rows(Index rows_left) noexcept {
    return tile_rows == 6 && rows_left == 8 ? 4 : std::min(rows_left, Index{tile_rows});
}

/// The work of one tile. Its sums lie row after row, each padded to whole registers.
template <class T>
struct TileJob {
    Matrix<T> a;
    const T* b;
    Index b_stride;
    Index rows;
    Index columns;
    Index depth;
    T* sums;
    bool resume;  ///< Whether `sums` holds the terms of earlier depths.
};

/// `Rows` rows of a tile, from row `first`, while they are in registers.
template <int Rows, int Vectors, class T>
class TileSums {
public:
    // GCC would read the job again after each store or masked load, so its members are copied.
    [[gnu::always_inline]] TileSums(const TileJob<T>& job, Index first) noexcept
        : a_(job.a.from(first, 0)),
          b_(job.b),
          b_stride_(job.b_stride),
          memory_(job.sums + first * width) {
        if (job.resume) sums_.load(memory_, width);
    }

    /// Adds the terms of the next `depth` rows of B.
    [[gnu::always_inline]] void advance(Index depth, AnySize auto last) noexcept {
        for (const Index end = k_ + depth; k_ < end; ++k_)
            sums_.add_outer_product(a_.column(k_), 0, b_ + k_ * b_stride_, last);
    }

    [[gnu::always_inline]] void store() const noexcept { sums_.store(memory_, width); }

private:
    static constexpr Index width = Vectors * lanes_of<T>;

    Matrix<T> a_;
    const T* b_;
    Index b_stride_;
    T* memory_;
    Index k_ = 0;
    Microkernel<T, Rows, Vectors> sums_;
};

template <int Rows, int Vectors, class T>
[[gnu::always_inline]] inline void multiply_rows(const TileJob<T>& job, Index first,
                                                 AnySize auto last) noexcept {
    TileSums<Rows, Vectors, T> sums(job, first);
    sums.advance(job.depth, last);
    sums.store();
}

/// Computes a tile of up to `tile_rows` rows. `Last` is the type of its last vector's count.
template <class T, int Vectors, AnySize Last>
void multiply_tile(const TileJob<T>& job) noexcept {
    Last last{};
    if constexpr (!is_fixed<Last>) last = job.columns - (Vectors - 1) * lanes_of<T>;

    if (job.rows == tile_rows) return multiply_rows<tile_rows, Vectors>(job, 0, last);
    if constexpr (tile_rows > 4) {
        if (job.rows == 3) return multiply_rows<3, Vectors>(job, 0, last);
        if ((job.rows & 4) != 0) multiply_rows<4, Vectors>(job, 0, last);
    }
    if ((job.rows & 2) != 0) multiply_rows<2, Vectors>(job, job.rows & 4, last);
    if ((job.rows & 1) != 0) multiply_rows<1, Vectors>(job, job.rows & 6, last);
}

/// Computes a tile of one row and `row_vectors` whole vectors.
template <class T>
void multiply_wide_row(const TileJob<T>& job) noexcept {
    multiply_rows<1, row_vectors>(job, 0, whole<T>);
}

template <class T>
using TileKernel = void (*)(const TileJob<T>&) noexcept;

/// The kernels for a product's full panels and for its last, narrower one. A fixed width names only
/// those that it needs, so no others are compiled.
template <class T>
struct TileKernels {
    TileKernel<T> full = nullptr;
    TileKernel<T> edge = nullptr;
};

template <class T, Index Columns>
constexpr TileKernels<T> kernels_for(Fixed<Columns>) noexcept {
    TileKernels<T> chosen;
    if constexpr (Columns >= panel_width<T>) {
        chosen.full = multiply_tile<T, tile_vectors, Fixed<lanes_of<T>>>;
    }
    if constexpr (constexpr Index edge = Columns % panel_width<T>; edge > 0) {
        chosen.edge = multiply_tile<T, vectors_for<T>(edge), Fixed<last_lanes<T, edge>.value>>;
    }
    return chosen;
}

template <class T>
TileKernels<T> kernels_for(Index columns) noexcept {
    static constexpr auto edges = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array<TileKernel<T>, tile_vectors + 1>{nullptr,
                                                           multiply_tile<T, I + 1, Index>...};
    }(std::make_integer_sequence<int, tile_vectors>{});
    const auto vectors = static_cast<std::size_t>(vectors_for<T>(columns % panel_width<T>));
    return {multiply_tile<T, tile_vectors, Fixed<lanes_of<T>>>, edges[vectors]};
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
