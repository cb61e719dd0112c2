#pragma once

// Small products of fixed shape, such as one example through a small layer. Latency is all that
// counts here, so everything is inlined, and each sum is spread over several chains.

#include <cstddef>

#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/gemv.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::gemm {

template <class T>
constexpr bool is_small(Index rows, Index columns, Index depth) noexcept {
    const Index operations = rows * depth * vectors_for<T>(columns);
    if (columns == 1) return operations <= 64;  // Beyond this, dot products repay their set-up.
    return operations <= 256 || (rows == 1 && columns * depth <= elements_in<T>(64 * 1024));
}

/// With so few terms in a sum, a tile costs more to set up than to fill, however many rows there
/// are.
template <class T>
constexpr bool is_shallow(Index columns, Index depth) noexcept {
    return depth <= 4 && columns >= lanes_of<T> && columns * depth <= elements_in<T>(16 * 1024);
}

/// Computes `Width` columns of one row, from column `first`, and gives them to the epilogue.
template <Index MaxUnrolled, class T, Index Width, Index Depth>
[[gnu::always_inline]] inline void multiply_row_directly(Matrix<T> a, Matrix<T> b, Index row,
                                                         Index first, Fixed<Width>, Fixed<Depth>,
                                                         const auto& epilogue) noexcept {
    constexpr int vectors = vectors_for<T>(Width);
    Register<T> totals[std::size_t{vectors}];
    gemv::add_terms<Depth, MaxUnrolled>(
        totals, [&](Index k) WEFT_INLINE { return Register<T>(*a.at(row, k)); },
        [&](Index k, Index j) WEFT_INLINE {
            const T* const source = b.at(k, first + j * lanes_of<T>);
            return j + 1 < vectors ? Register<T>::load(source, whole<T>)
                                   : Register<T>::load(source, last_lanes<T, Width>);
        });
    for_each_vector<lanes_of<T>>(Fixed<Width>{}, [&](Index offset, auto count) WEFT_INLINE {
        epilogue(row, first + offset, totals[offset / lanes_of<T>], count);
    });
}

/// With a run-time number of `Rows`, this code is only one of several ways, and is kept short.
template <AnySize Rows, class T, Index Columns, Index Depth, class Epilogue>
[[gnu::always_inline]] inline void multiply_directly(Matrix<T> a, Matrix<T> b, Range rows,
                                                     Fixed<Columns> columns, Fixed<Depth> depth,
                                                     const Epilogue& shared) noexcept {
    constexpr Index max_unrolled = is_fixed<Rows> ? gemv::max_unrolled_terms : 64;
    const Epilogue epilogue = shared;
    for (Index row = rows.first; row < rows.end(); ++row) {
        for_each_vector<row_vectors * lanes_of<T>>(
            columns, [&](Index first, auto width) WEFT_INLINE {
                multiply_row_directly<max_unrolled>(a, b, row, first, width, depth, epilogue);
            });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::gemm
