#pragma once

#include <cstddef>
#include <limits>
#include <random>
#include <vector>

#include <weft/backend/cpu/gemm/gemv.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test::one_row {

using weft::detail::Index;

/// Small whole numbers make every order of addition exact.
template <template <class, Index, Index> class Method, class T, Index Depth, Index Columns>
void check_method() {
    using Chosen = Method<T, Depth, Columns>;
    std::minstd_rand engine(1);
    const auto draw = [&] { return static_cast<T>(static_cast<int>(engine() % 19) - 9); };

    std::vector<T> row(Depth);
    std::vector<T> packed(Chosen::size);
    std::vector<T> expected(Columns);
    for (Index k = 0; T & factor : row) {
        factor = draw();
        for (Index column = 0; T & sum : expected) {
            const T weight = draw();
            packed.at(static_cast<std::size_t>(Chosen::position(k, column++))) = weight;
            sum += factor * weight;
        }
        ++k;
    }
    // Whatever follows the row must not reach the sums.
    if constexpr (std::numeric_limits<T>::has_quiet_NaN) row.resize(Depth + 16, nan<T>);

    std::vector<T> sums(Columns, T{12345});
    Chosen::multiply(row.data(), packed.data(), [&](Index column, auto some, auto count) {
        some.store(sums.data() + column, count);
    });
    CAPTURE(Depth, Columns);
    CHECK(sums == expected);
}

template <class T, Index Depth, Index Columns>
void check_both_methods() {
    check_method<kernels::gemv::ByStrips, T, Depth, Columns>();
    check_method<kernels::gemv::ByDots, T, Depth, Columns>();
}

TEST_CASE("a row times a packed matrix is right by either method", "[kernels]") {
    check_both_methods<float, 1, 1>();
    check_both_methods<float, 37, 2>();
    check_both_methods<float, 20, 3>();
    check_both_methods<float, 70, 21>();
    check_both_methods<float, 50, 7>();
    check_both_methods<float, 5, 209>();
    check_both_methods<float, 301, 1>();
    check_both_methods<double, 19, 11>();
    check_both_methods<int, 19, 6>();
}

}  // namespace kernels_test::one_row
