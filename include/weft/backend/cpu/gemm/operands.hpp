#pragma once

// What every way of multiplying takes and gives.
//
// Products are computed a tile at a time and handed to a sink through a function pointer. So the
// loops are compiled once for each element type, and only the epilogue once for each use.

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

/// A size's value if it is fixed, and otherwise one beyond every block size and threshold.
template <AnySize Size>
inline constexpr Index at_most = Index{1} << 20;
template <Index N>
inline constexpr Index at_most<Fixed<N>> = N;

/// A size's value if it is fixed, and otherwise the least for which a product has any work to do.
template <AnySize Size>
inline constexpr Index at_least = is_fixed<Size> ? at_most<Size> : 1;

/// A matrix in someone else's memory, with any strides.
template <class T>
struct Matrix {
    const T* data;
    Index row_stride;
    Index column_stride;

    const T* at(Index row, Index column) const noexcept {
        return data + row * row_stride + column * column_stride;
    }

    /// The part whose first element is at `row` and `column`.
    Matrix from(Index row, Index column) const noexcept {
        return {at(row, column), row_stride, column_stride};
    }

    /// Each row's element in one column.
    [[gnu::always_inline]] StridedRows<const T> column(Index position) const noexcept {
        return {at(0, position), row_stride};
    }

    Matrix transposed() const noexcept { return {data, column_stride, row_stride}; }
};

/// Views a matrix that is stored row by row, or column by column if `Transposed`.
template <bool Transposed, class T>
Matrix<T> view(const T* data, Index rows, Index columns) noexcept {
    return Transposed ? Matrix<T>{data, 1, rows} : Matrix<T>{data, columns, 1};
}

/// The product of `a`, [rows, depth], and `b`, [depth, columns].
template <class T>
struct Operands {
    Matrix<T> a;
    Matrix<T> b;
    Index rows;
    Index columns;
    Index depth;

    /// The operands of the transposed product.
    Operands transposed() const noexcept {
        return {b.transposed(), a.transposed(), columns, rows, depth};
    }
};

/// Finished sums, and their place in the product. A tile starts at a whole register of columns, and
/// ends at one or at the product's edge.
template <class T>
struct Tile {
    const T* sums;
    Index stride;
    Index row;
    Index column;
    Index rows;
    Index columns;
};

/// A reference to whatever consumes tiles.
template <class T>
class Sink {
public:
    template <class Consumer>
    explicit Sink(const Consumer* consumer) noexcept
        : consumer_(consumer), call_([](const void* erased, const Tile<T>& tile) noexcept {
              (*static_cast<const Consumer*>(erased))(tile);
          }) {}

    void operator()(const Tile<T>& tile) const noexcept { call_(consumer_, tile); }

private:
    const void* consumer_;
    void (*call_)(const void*, const Tile<T>&) noexcept;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
