#pragma once

#include "ops/support.hpp"

namespace ops_test {

TEST_CASE("matmul matches TensorFlow") {
    using weft::matmul, weft::matrix_transpose, weft::transpose;
    constexpr auto rows = placeholder<"rows", float, dynamic, 37>();
    constexpr auto kernel = placeholder<"kernel", float, 37, 5>();
    constexpr auto vector = placeholder<"vector", float, 37>();
    constexpr auto left = placeholder<"left", float, dynamic, 5, 7>();
    constexpr auto right = placeholder<"right", float, dynamic, 7, 3>();
    constexpr auto small = placeholder<"small", float, 7, 5>();
    constexpr auto grid = placeholder<"grid", float, 2, 1, 2, 7>();
    constexpr auto narrow = weft::slice<1, 0, 5>(rows);
    // clang-format off
    compare_with_tensorflow("products", weft::list(rows, kernel, vector, left, right, small, grid),
        op("plain", matmul(rows, kernel), rows, kernel),
        op("transposed_left", matmul(transpose(narrow), rows), rows),
        op("transposed_right", matmul(narrow, transpose(kernel)), rows, kernel),
        op("batched", matmul(left, right), left, right),
        op("transposed_batches", matmul(matrix_transpose(right), matrix_transpose(left)),
           right, left),
        op("one_right", matmul(left, small), left, small),
        op("one_left", matmul(small, left), small, left),
        op("broadcast", matmul(grid, right), grid, right),
        op("matrix_vector", matmul(rows, vector), rows, vector),
        op("vector_matrix", matmul(vector, kernel), vector, kernel),
        op("dot", matmul(vector, vector), vector));
    // clang-format on
}

}  // namespace ops_test
