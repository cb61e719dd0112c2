#pragma once

// Eigen's decompositions, in place on row-major memory. `N` is a matrix's side, as Eigen takes it.

#include <algorithm>
#include <cmath>
#include <limits>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/LU>

#include <weft/core/index.hpp>
#include <weft/core/real.hpp>
#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::linalg {

/// Up to this size Eigen needs no heap.
inline constexpr Index largest_fixed_side = 64;

template <class Side>
inline constexpr int eigen_side = Eigen::Dynamic;
template <Index N>
    requires(N > 0 && N <= largest_fixed_side)
inline constexpr int eigen_side<Fixed<N>> = N;

template <class T, int N>
using Square = Eigen::Matrix<T, N, N, Eigen::RowMajor>;

/// Whether a pivot is only the rounding error of the terms that were subtracted to get it. Scaling
/// a row or a column does not change that. A NaN is not, and so passes on into the results.
template <class T>
bool has_cancelled(const T& pivot, const T& terms) noexcept {
    return is_finite(pivot) && std::abs(pivot) <= 8 * std::numeric_limits<T>::epsilon() * terms;
}

/// Replaces `b`, of so many columns, with the `x` for which `triangle * x == b`.
template <int N, class T>
void substitute(const auto& triangle, T* b, Index columns) noexcept {
    if constexpr (N == Eigen::Dynamic) {
        triangle.solveInPlace(Eigen::Map<Square<T, N>>(b, triangle.rows(), columns));
    } else {
        using Column = Eigen::Map<Eigen::Matrix<T, N, 1>, 0, Eigen::InnerStride<>>;
        for (Index j = 0; j < columns; ++j) {
            Column place(b + j, Eigen::InnerStride<>(columns));
            Eigen::Matrix<T, N, 1> x = place;
            triangle.solveInPlace(x);
            place = x;
        }
    }
}

/// With partial pivoting.
template <class T, int N>
class Lu {
public:
    /// The factors go to `work`.
    Lu(const T* matrix, Index side, T* work) noexcept
        : factors_(work, side, side),
          lu_(factors_ = Eigen::Map<const Square<T, N>>(matrix, side, side)) {}

    [[nodiscard]] bool is_singular() const noexcept {
        for (Index k = 0; k < factors_.rows(); ++k) {
            T terms = 0;
            for (Index j = 0; j < k; ++j) terms += std::abs(factors_(k, j) * factors_(j, k));
            if (has_cancelled(factors_(k, k), terms)) return true;
        }
        return false;
    }

    void solve(const T* b, T* x, Index columns) const noexcept {
        for (Index row = 0; row < factors_.rows(); ++row)
            std::copy_n(b + row * columns, columns,
                        x + lu_.permutationP().indices()[row] * columns);
        substitute<N>(factors_.template triangularView<Eigen::UnitLower>(), x, columns);
        substitute<N>(factors_.template triangularView<Eigen::Upper>(), x, columns);
    }

    [[nodiscard]] T log_of_absolute_determinant() const noexcept {
        T total = 0;
        for (Index k = 0; k < factors_.rows(); ++k) total += std::log(std::abs(factors_(k, k)));
        return total;
    }

private:
    Eigen::Map<Square<T, N>> factors_;
    Eigen::PartialPivLU<Eigen::Ref<Square<T, N>>> lu_;
};

/// The lower factor of a matrix's symmetric part. False if that is not positive definite.
template <int N, class T>
bool cholesky(const T* matrix, Index side, T* out) noexcept {
    const Eigen::Map<const Square<T, N>> given(matrix, side, side);
    Eigen::Map<Square<T, N>> factor(out, side, side);
    factor = given / 2 + given.transpose() / 2;
    if (Eigen::LLT<Eigen::Ref<Square<T, N>>>(factor).info() != Eigen::Success) return false;
    for (Index k = 0; k < side; ++k) {
        if (has_cancelled(factor(k, k) * factor(k, k), given(k, k))) return false;
        std::fill(out + k * side + k + 1, out + (k + 1) * side, T{});
    }
    return true;
}

/// False if the triangle has a zero on its diagonal.
template <int N, bool IsLower, class T>
bool solve_triangular(const T* matrix, Index side, const T* b, T* x, Index columns) noexcept {
    const Eigen::Map<const Square<T, N>> given(matrix, side, side);
    for (Index k = 0; k < side; ++k) {
        if (has_cancelled(given(k, k), T{})) return false;
    }
    std::copy_n(b, side * columns, x);
    substitute<N>(given.template triangularView<(IsLower ? Eigen::Lower : Eigen::Upper)>(), x,
                  columns);
    return true;
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::linalg
