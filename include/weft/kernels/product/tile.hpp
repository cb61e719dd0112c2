#pragma once

// The innermost loop: a tile of sums stays in registers while rows of B stream past it. Each sum
// takes its terms in order of depth, whatever the tile's shape or place.

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/kernels/lanes.hpp>
#include <weft/kernels/product/operands.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::product {

// The sums, one row of B and one element of A fill the registers. Targets without a fused
// multiply-add mostly pay a shuffle for each element of A, so their tiles are wide instead of tall.
inline constexpr int tile_rows = has_fused_multiply_add ? 6 : 3;
inline constexpr int tile_vectors = has_fused_multiply_add && register_count == 16 ? 2 : 4;

/// A lone row needs this many vectors to keep the multipliers busy.
inline constexpr int row_vectors = 8;

/// The columns of a full tile. The part of B that a tile reads is a panel.
template <class T>
inline constexpr Index panel_width = tile_vectors * lanes_of<T>;

template <class T>
constexpr int vectors_for(Index columns) noexcept {
    return static_cast<int>(round_up(columns, lanes_of<T>) / lanes_of<T>);
}

/// Two rows do too little work for each load, so the last eight are split evenly.
constexpr Index next_tile_rows(Index rows_left) noexcept {
    return tile_rows == 6 && rows_left == 8 ? 4 : std::min(rows_left, Index{tile_rows});
}

/// Adds the outer product of one column of A and one row of B. The row's last vector has `last`
/// elements.
template <class T, std::size_t Rows, std::size_t Vectors>
[[gnu::always_inline]] inline void add_outer_product(Register<T> (&sums)[Rows][Vectors], const T* a,
                                                     Index a_stride, const T* b,
                                                     AnySize auto last) noexcept {
    constexpr Index final = Vectors - 1;
    Register<T> b_row[Vectors];
#pragma GCC unroll 8
    for (Index j = 0; j < final; ++j) b_row[j] = Register<T>::load(b + j * lanes_of<T>, whole<T>);
    b_row[final] = Register<T>::load(b + final * lanes_of<T>, last);
    if constexpr (Rows > 1 && has_fused_multiply_add) {
#pragma GCC unroll 8
        for (Register<T>& vector : b_row) native::keep_in_register(vector.raw);
    }
#pragma GCC unroll 8
    for (Index i = 0; i < Index{Rows}; ++i) {
        const Register<T> factor(a[i * a_stride]);
#pragma GCC unroll 8
        for (Index j = 0; j <= final; ++j) sums[i][j] = multiply_add(factor, b_row[j], sums[i][j]);
    }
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
          memory_(job.sums + first * Vectors * lanes_of<T>) {
        if (!job.resume) return;
#pragma GCC unroll 32
        for (int i = 0; i < Rows * Vectors; ++i) {
            sums_[i / Vectors][i % Vectors] =
                Register<T>::load(memory_ + i * lanes_of<T>, whole<T>);
        }
    }

    /// Adds the terms of the next `depth` rows of B.
    [[gnu::always_inline]] void advance(Index depth, AnySize auto last) noexcept {
        for (const Index end = k_ + depth; k_ < end; ++k_) {
            add_outer_product<T>(sums_, a_.at(0, k_), a_.row_stride, b_ + k_ * b_stride_, last);
        }
    }

    [[gnu::always_inline]] void store() const noexcept {
#pragma GCC unroll 32
        for (int i = 0; i < Rows * Vectors; ++i) {
            sums_[i / Vectors][i % Vectors].store(memory_ + i * lanes_of<T>, whole<T>);
        }
    }

private:
    Matrix<T> a_;
    const T* b_;
    Index b_stride_;
    T* memory_;
    Index k_ = 0;
    Register<T> sums_[std::size_t{Rows}][std::size_t{Vectors}];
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
        constexpr int vectors = vectors_for<T>(edge);
        chosen.edge = multiply_tile<T, vectors, Fixed<edge - (vectors - 1) * lanes_of<T>>>;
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

}  // namespace weft::detail::inline WEFT_TARGET::kernels::product
