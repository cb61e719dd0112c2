#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <weft/backend/cpu/permute.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

template <class T, int... Axes>
Index misplaced(const std::array<Index, sizeof...(Axes)>& extents) {
    const auto size = (Index{1} * ... * extents[Axes]);
    const auto in = small_integers<T>(size, 11);
    const Array<T> out(size);
    kernels::permute<Axes...>(in.data(), out.data(), extents);

    Index wrong = 0;
    for (Index source = 0; source < size; ++source) {
        std::array<Index, sizeof...(Axes)> position{};
        Index rest = source;
        for (std::size_t axis = position.size(); axis-- > 0; rest /= extents[axis]) {
            position[axis] = rest % extents[axis];
        }
        Index target = 0;
        ((target = target * extents[Axes] + position[Axes]), ...);
        if (out[target] != in[source]) ++wrong;
    }
    return wrong;
}

TEST_CASE("permute moves every element to its place", "[kernels]") {
    CHECK(misplaced<float>({}) == 0);
    CHECK(misplaced<float, 0, 1>({3, 5}) == 0);
    CHECK(misplaced<float, 1, 0>({67, 131}) == 0);
    CHECK(misplaced<float, 1, 0>({1, 9}) == 0);
    CHECK(misplaced<float, 1, 0>({0, 9}) == 0);
    CHECK(misplaced<double, 1, 0, 2>({3, 5, 7}) == 0);
    CHECK(misplaced<double, 2, 1, 0>({19, 3, 11}) == 0);
    CHECK(misplaced<bool, 0, 3, 1, 2>({2, 9, 11, 3}) == 0);
    CHECK(misplaced<std::int64_t, 4, 0, 5, 2, 3, 1>({2, 3, 1, 4, 5, 3}) == 0);
}

}  // namespace kernels_test
