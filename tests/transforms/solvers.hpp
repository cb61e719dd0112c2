// What the solvers refuse, and sizes that JAX's cases do not have.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include <weft/weft.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"

namespace transforms_test::solvers {

using Catch::Contains;
using reference::check_elements;

inline constexpr auto a = weft::placeholder<"matrices", double, weft::dynamic, 3, 3>();
inline constexpr auto b = weft::placeholder<"right", double, 3>();

inline std::vector<double> after_identity(const std::vector<double>& second) {
    std::vector<double> both{1, 0, 0, 0, 1, 0, 0, 0, 1};
    for (const double element : second) both.push_back(element);
    return both;
}

TEST_CASE("a singular or indefinite matrix is an error that names the node") {
    const auto fails = [](auto node, const std::vector<double>& matrix, const char* message) {
        CHECK_THROWS_WITH(weft::eval(node, a = after_identity(matrix), b = {1.0, 2.0, 3.0}),
                          Contains(message));
    };
    // Its last pivot is a rounding error, and not zero.
    const std::vector dependent{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
    fails(weft::solve<"gain">(a, b), dependent, "solve 'gain': matrix 1 is singular");
    fails(weft::log_determinant(a), dependent, "log_determinant: matrix 1 is singular");
    fails(weft::triangular_solve(a, b), {1, 0, 0, 1, 0, 0, 1, 1, 1}, "matrix 1 is singular");
    fails(weft::cholesky(a), {1, 2, 0, 2, 1, 0, 0, 0, 1}, "matrix 1 is not positive definite");
}

TEST_CASE("a frozen solver takes any scale, gives a status, and does not allocate") {
    constexpr auto x = weft::solve(a, b);
    weft::Frozen<1, x> model;
    const std::array right{1.0, 2.0, 3.0};
    std::array<double, 3> found{};
    const auto run = [&](const std::array<double, 9>& matrix) {
        return model(a = matrix, b = right, weft::into(x, found));
    };
    weft::Status status;
    CHECK(allocations_in([&] { status = run({0, 1e-30, 0, 1e30, 0, 0, 0, 0, 1}); }) == 0);
    CHECK(status.ok());
    CHECK(found == std::array{2 / 1e30, 1 / 1e-30, 3.0});
    CHECK(run({}).code == weft::Status::Code::refused);
}

TEST_CASE("a matrix of one element is solved") {
    constexpr auto single = weft::placeholder<"single", double, 1, 1>();
    check_elements(weft::eval(weft::solve(single, weft::ones_like(single)), single = {4.0}),
                   {0.25});
}

TEST_CASE("matrices of a run-time size are solved, also of none") {
    constexpr auto square = weft::placeholder<"square", double, weft::dim<"n">, weft::dim<"n">>();
    constexpr auto product = weft::matmul(square, weft::inverse(square));
    for (const std::size_t side : {0U, 1U, 70U}) {
        weft::Tensor<double, weft::dynamic, weft::dynamic> matrix(side, side);
        std::vector<double> identity(side * side);
        for (std::size_t i = 0; i < side * side; ++i) {
            matrix.data()[i] = std::sin(static_cast<double>(i * i + 1));
            identity[i] = i % (side + 1) == 0 ? 1 : 0;
        }
        check_elements(weft::eval(product, square = matrix), identity);
    }
}

}  // namespace transforms_test::solvers
