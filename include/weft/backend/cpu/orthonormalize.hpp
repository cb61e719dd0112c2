#pragma once

#include <cmath>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Makes independent rows orthonormal, in place, by Gram and Schmidt's method. The result is the Q
/// of a QR decomposition whose R has a positive diagonal.
template <class T>
void orthonormalize_rows(T* matrix, Index rows, Index columns) noexcept {
    using V = Register<T>;
    const auto dot = [columns](const T* a, const T* b) {
        V sums;
        for_each_vector<V::size>(columns, [&](Index at, auto count) {
            sums = multiply_add(V::load(a + at, count), V::load(b + at, count), sums);
        });
        T total = 0;
        for (int lane = 0; lane < V::size; ++lane) total += sums[lane];
        return total;
    };

    for (T* row = matrix; row != matrix + rows * columns; row += columns) {
        // The second round removes what rounding left of the first.
        for (int round = 0; round < 2; ++round) {
            for (const T* earlier = matrix; earlier != row; earlier += columns) {
                const V overlap(-dot(row, earlier));
                for_each_vector<V::size>(columns, [&](Index at, auto count) {
                    multiply_add(overlap, V::load(earlier + at, count), V::load(row + at, count))
                        .store(row + at, count);
                });
            }
        }
        const T norm = std::sqrt(dot(row, row));
        for (Index column = 0; column < columns; ++column) row[column] /= norm;
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
