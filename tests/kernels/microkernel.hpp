#pragma once

#include <cstdint>
#include <vector>

#include <weft/backend/cpu/gemm/microkernel.hpp>

#include "support/catch.hpp"

namespace microkernel_tests {

using weft::detail::Index;
namespace kernels = weft::detail::kernels;

template <class Stored>
std::vector<Stored> small_numbers(Index count, int step) {
    std::vector<Stored> values;
    for (Index i = 0; i < count; ++i) values.push_back(static_cast<Stored>(i * step % 251));
    return values;
}

template <class T, class StoredA, class StoredB>
void check_tile() {
    constexpr int rows = 3;
    constexpr Index depth = 5;
    constexpr Index lanes = kernels::lanes_of<T>;
    constexpr Index columns = 2 * lanes - 1;
    const auto a = small_numbers<StoredA>(rows * depth, 7);
    const auto b = small_numbers<StoredB>(depth * columns, 13);

    kernels::gemm::Microkernel<T, rows, 2> sums;
    for (Index k = 0; k < depth; ++k) {
        sums.add_outer_product(kernels::gemm::StridedRows<const StoredA>{a.data(), depth}, k,
                               b.data() + k * columns, kernels::gemm::last_lanes<T, columns>);
    }
    T stored[rows * 2 * lanes];
    sums.store(stored, 2 * lanes);

    for (Index i = 0; i < rows; ++i) {
        for (Index j = 0; j < columns; ++j) {
            std::int64_t expected = 0;
            for (Index k = 0; k < depth; ++k) {
                expected += static_cast<std::int64_t>(a.data()[i * depth + k]) *
                            static_cast<std::int64_t>(b.data()[k * columns + j]);
            }
            CHECK(stored[i * 2 * lanes + j] == static_cast<T>(expected));
        }
    }
}

TEST_CASE("the microkernel takes operands that are stored in a narrower type", "[kernels]") {
    check_tile<float, float, std::uint8_t>();
    check_tile<int, std::uint8_t, std::uint8_t>();
    check_tile<double, float, float>();
}

}  // namespace microkernel_tests
