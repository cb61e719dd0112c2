#pragma once

// The microkernel of every matrix product, convolution and recurrent gate: an MR x NR tile of sums
// stays in registers while a panel of B streams past it. See Goto and van de Geijn, "Anatomy of
// High-Performance Matrix Multiplication" (2008), and for rows of A that lie anywhere, Dukhan, "The
// Indirect Convolution Algorithm" (2019).
//
// Callers differ only in the loops around it. Each sum takes its terms in the order of the updates,
// whatever the tile's shape or place.

#include <cstddef>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

// MR, and NR in registers. The sums, one row of B and one element of A fill the registers: 24 + 4
// + 1 of 32, or 12 + 2 + 1 of 16. Targets without a fused multiply-add mostly pay a shuffle for
// each element of A, so their tiles are wide instead of tall.
inline constexpr int tile_rows = has_fused_multiply_add ? 6 : 3;
inline constexpr int tile_vectors = has_fused_multiply_add && register_count == 16 ? 2 : 4;

/// A single row needs this many vectors to keep the multipliers busy.
inline constexpr int row_vectors = 8;

/// NR in elements. The columns of B that one tile reads are a panel.
template <class T>
inline constexpr Index panel_width = tile_vectors * lanes_of<T>;

template <class T>
constexpr int vectors_for(Index columns) noexcept {
    return static_cast<int>(round_up(columns, lanes_of<T>) / lanes_of<T>);
}

/// How many of `Columns` lie in the last of their vectors.
template <class T, Index Columns>
inline constexpr Fixed<Columns - (vectors_for<T>(Columns) - 1) * lanes_of<T>> last_lanes{};

/// Loads `count` elements into a register of `T`. The microkernel reads its operands only through
/// this and `broadcast_as`, so they may be stored in a narrower type than its sums.
template <class T, class Stored>
[[gnu::always_inline]] inline Register<T> load_as(const Stored* source,
                                                  AnySize auto count) noexcept {
    return convert<T>(load_computed<lanes_of<T>>(source, count));
}

template <class T>
[[gnu::always_inline]] inline Register<T> broadcast_as(auto element) noexcept {
    return Register<T>(static_cast<T>(element));
}

/// Keeps a value that is used several times from being loaded again for each.
template <class T>
[[gnu::always_inline]] inline Register<T> held(Register<T> value) noexcept {
    auto raw = value.raw;
    if constexpr (has_fused_multiply_add) native::keep_in_register(raw);
    return Register<T>::from_raw(raw);
}

/// Evenly spaced rows. An array of pointers serves wherever this does.
template <class Element>
struct StridedRows {
    Element* first;
    Index stride;

    [[gnu::always_inline]] Element* operator[](Index row) const noexcept {
        return first + row * stride;
    }
};

/// A tile of sums, which start at zero. In each update, `a[i]` points to row `i` of A, and `last`
/// is the number of elements in the last vector of `b`.
template <class T, int Rows, int Vectors>
class Microkernel {
public:
    /// The rank-1 update: adds `a[i][k] * b[j]` to each sum.
    [[gnu::always_inline]] void add_outer_product(const auto& a, Index k, const auto* b,
                                                  AnySize auto last) noexcept {
        add_outer_product(a, k, b, lanes, last);
    }

    /// The same where the vectors of `b` are `b_stride` apart.
    [[gnu::always_inline]] void add_outer_product(const auto& a, Index k, const auto* b,
                                                  Index b_stride, AnySize auto last) noexcept {
        Register<T> b_row[vectors];
        load_row(b_row, b, b_stride, whole<T>, last);
#pragma GCC unroll 16
        for (Index i = 0; i < Rows; ++i) add_to_row(i, broadcast_as<T>(a[i][k]), b_row);
    }

    /// Adds `a[i][k + j] * b[j]`, for a convolution in which each channel has its own input.
    [[gnu::always_inline]] void add_elementwise(const auto& a, Index k, const auto* b,
                                                AnySize auto last) noexcept {
        Register<T> b_row[vectors];
        load_row(b_row, b, lanes, whole<T>, last);
#pragma GCC unroll 32
        for (Index n = 0; n < Rows * Vectors; ++n) {
            const Index j = n % Vectors;
            const auto* const source = a[n / Vectors] + k + j * lanes;
            const Register<T> factor =
                j + 1 < Vectors ? load_as<T>(source, whole<T>) : load_as<T>(source, last);
            sums_[n / Vectors][j] = multiply_add(factor, b_row[j], sums_[n / Vectors][j]);
        }
    }

    /// For results too narrow to fill a register, the lanes run along the depth instead. This adds
    /// `count` terms of the dot product of row `i` of A and the run at `b + j * b_stride`.
    [[gnu::always_inline]] void add_dot_products(const auto& a, Index k, const auto* b,
                                                 Index b_stride, AnySize auto count) noexcept {
        Register<T> runs[vectors];
        load_row(runs, b, b_stride, count, count);
#pragma GCC unroll 16
        for (Index i = 0; i < Rows; ++i) {
            const Register<T> factor = load_as<T>(a[i] + k, count);
            add_to_row(i, Rows > 1 ? held<T>(factor) : factor, runs);
        }
    }

    [[gnu::always_inline]] Register<T> operator()(Index row, Index vector) const noexcept {
        return sums_[row][vector];
    }

    /// These move whole registers. Rows are `row_stride` elements apart.
    [[gnu::always_inline]] void load(const T* source, Index row_stride) noexcept {
#pragma GCC unroll 32
        for (Index n = 0; n < Rows * Vectors; ++n) {
            sums_[n / Vectors][n % Vectors] = Register<T>::load(
                source + n / Vectors * row_stride + n % Vectors * lanes, whole<T>);
        }
    }

    [[gnu::always_inline]] void add(const T* source, Index row_stride) noexcept {
#pragma GCC unroll 32
        for (Index n = 0; n < Rows * Vectors; ++n) {
            Register<T>& sum = sums_[n / Vectors][n % Vectors];
            sum = sum + Register<T>::load(source + n / Vectors * row_stride + n % Vectors * lanes,
                                          whole<T>);
        }
    }

    [[gnu::always_inline]] void store(T* target, Index row_stride) const noexcept {
#pragma GCC unroll 32
        for (Index n = 0; n < Rows * Vectors; ++n) {
            sums_[n / Vectors][n % Vectors].store(
                target + n / Vectors * row_stride + n % Vectors * lanes, whole<T>);
        }
    }

private:
    static constexpr Index lanes = lanes_of<T>;
    static constexpr std::size_t vectors = Vectors;

    [[gnu::always_inline]] static void load_row(Register<T> (&row)[vectors], const auto* b,
                                                Index stride, AnySize auto each,
                                                AnySize auto last) noexcept {
#pragma GCC unroll 8
        for (Index j = 0; j + 1 < Vectors; ++j) row[j] = load_as<T>(b + j * stride, each);
        row[Vectors - 1] = load_as<T>(b + (Vectors - 1) * stride, last);
        if constexpr (Rows > 1) {
#pragma GCC unroll 8
            for (Register<T>& vector : row) vector = held<T>(vector);
        }
    }

    [[gnu::always_inline]] void add_to_row(Index row, auto factor,
                                           const Register<T> (&b_row)[vectors]) noexcept {
#pragma GCC unroll 8
        for (Index j = 0; j < Vectors; ++j)
            sums_[row][j] = multiply_add(factor, b_row[j], sums_[row][j]);
    }

    Register<T> sums_[std::size_t{Rows}][vectors];
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
