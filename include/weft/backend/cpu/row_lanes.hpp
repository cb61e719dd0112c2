#pragma once

// Turns rows into lanes and back, so that scalar code for one row serves as many as a register has.

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Element `i` of each of `count` rows goes to register `i` of `lanes`. Further lanes repeat the
/// last row. A `stride` of 0 gives one row to them all.
template <Index Width, class T>
void rows_to_lanes(const T* rows, Index stride, Index count, T* lanes) noexcept {
    constexpr int side = lanes_of<T>;
    for_each_vector<side>(Fixed<Width>{}, [&](Index first, auto columns) WEFT_INLINE {
        constexpr Index width = decltype(columns){};
        Square<T, side> square;
#pragma GCC unroll 16
        for (std::size_t row = 0; row < side; ++row) {
            const Index source = std::min(static_cast<Index>(row), count - 1) * stride + first;
            square[row] = Register<T>::load(rows + source, columns);
        }
        transpose(square);
#pragma GCC unroll 16
        for (Index i = 0; i < width; ++i)
            square[static_cast<std::size_t>(i)].store(lanes + (first + i) * side, whole<T>);
    });
}

template <Index Width, class T>
void lanes_to_rows(const T* lanes, Index count, T* rows) noexcept {
    constexpr int side = lanes_of<T>;
    for_each_vector<side>(Fixed<Width>{}, [&](Index first, auto columns) WEFT_INLINE {
        constexpr Index width = decltype(columns){};
        Square<T, side> square;
#pragma GCC unroll 16
        for (Index i = 0; i < width; ++i)
            square[static_cast<std::size_t>(i)] =
                Register<T>::load(lanes + (first + i) * side, whole<T>);
        transpose(square);
#pragma GCC unroll 16
        for (Index row = 0; row < side; ++row) {
            if (row < count)
                square[static_cast<std::size_t>(row)].store(rows + row * Width + first, columns);
        }
    });
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
