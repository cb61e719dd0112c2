#pragma once

// Sizes at which kernels change their method. The CPU's kernels, which TensorFlow and plain loops
// check, give the expected values.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "gpu/support.hpp"

namespace gpu_test {

/// Runs some fetches with no step on the host, and on the CPU.
void compare_on(auto& session, double tolerance, auto fetches, const auto&... feeds) {
    CHECK(session.placement(fetches, feeds...).on_host() == 0);
    check_close(session.run(fetches, feeds...), weft::eval(fetches, feeds...), tolerance);
}

void compare(double tolerance, auto fetches, const auto&... feeds) {
    compare_on(on_device::stateless(), tolerance, fetches, feeds...);
}

/// One operand is transposed in each product, and the second has an epilogue.
void compare_products(auto& session, std::array<int, 4> sizes) {
    const auto [batch, m, k, n] = sizes;
    CAPTURE(batch, m, k, n);
    constexpr auto a = placeholder<"a", float, dynamic, dim<"m">, dim<"k">>();
    constexpr auto b = placeholder<"b", float, dim<"n">, dim<"k">>();
    constexpr auto c = placeholder<"c", float, dynamic, dim<"m">, dim<"n">>();
    compare_on(session, 0,
               weft::list(weft::matmul(a, weft::matrix_transpose(b)),
                          weft::relu(weft::matmul(weft::matrix_transpose(c), a) + b)),
               a = filled(Tensor<float, dynamic, dynamic, dynamic>(batch, m, k)),
               b = filled(Tensor<float, dynamic, dynamic>(n, k)),
               c = filled(Tensor<float, dynamic, dynamic, dynamic>(batch, m, n)));
}

TEST_CASE("products of every tile, whole or in slices") {
    for (const auto& sizes : std::vector<std::array<int, 4>>{{0, 3, 2, 5},
                                                             {2, 3, 0, 5},
                                                             {1, 2, 700, 3},
                                                             {3, 17, 33, 19},
                                                             {1, 33, 1000, 20},
                                                             {256, 18, 40, 70},
                                                             {256, 18, 40, 40},
                                                             {256, 18, 20, 70},
                                                             {256, 18, 10, 70}})
        compare_products(on_device::stateless(), sizes);
}

TEST_CASE("a product's batch axes broadcast, and its integers wrap") {
    constexpr auto a = placeholder<"a", int, 2, 1, 5, 20>();
    constexpr auto b = placeholder<"b", int, dynamic, 20, 6>();
    compare(0, weft::list(weft::matmul(a, b)), a = filled(Tensor<int, 2, 1, 5, 20>(), 0, 1 << 20),
            b = filled(Tensor<int, dynamic, 20, 6>(3), 0, 1 << 20));
}

TEST_CASE("large products go to BLAS where there is one", "[driver]") {
    const auto spy = std::make_shared<Spy>();
    auto session = session_on<>(spy);
    compare_products(session, {2, 250, 270, 260});
    CHECK(spy->counts.blas_products == (spy->has_blas() ? 2 : 0));
}

TEST_CASE("convolutions with many pixels, and their gradients") {
    constexpr auto x = placeholder<"x", float, dynamic, 19, 18, 12>();
    constexpr auto k = placeholder<"k", float, 3, 2, 6, 20>();
    constexpr auto y = weft::conv2d(x, k, weft::groups<2>, weft::stride<1, 2>, weft::same_padding);
    compare(0, weft::list(y, weft::gradient(y * y, x), weft::gradient(weft::sum(y), k)),
            x = filled(Tensor<float, dynamic, 19, 18, 12>(13)),
            k = filled(Tensor<float, 3, 2, 6, 20>()));
}

TEST_CASE("reductions of short and long lines, across and along memory") {
    constexpr auto x = placeholder<"x", float, dynamic, dim<"n">>();
    for (const auto& [rows, columns] : {std::pair{1, 1}, {300, 17}, {3, 20'000}}) {
        CAPTURE(rows, columns);
        compare(1e-6,
                weft::list(weft::sum<0>(x), weft::sum<1>(x), weft::min<0>(x), weft::argmax<0>(x),
                           weft::argmin<1>(x), weft::log_softmax(x), weft::standardize<0>(x, 1_w)),
                x = filled(Tensor<float, dynamic, dynamic>(rows, columns), -50, 50));
    }
}

TEST_CASE("a long sum's rounding error stays small") {
    constexpr auto x = placeholder<"x", float, dynamic>();
    const std::vector<float> tenths(3'000'000, 0.1f);
    CHECK_THAT(on_device::eval(weft::sum(x), x = tenths), WithinRel(3e6 * double{0.1f}, 2e-6));
}

TEST_CASE("repeated indices add their gradients, however many there are") {
    constexpr auto table = placeholder<"table", float, 2, 50, 3>();
    constexpr auto at = placeholder<"at", std::uint8_t, dynamic>();
    constexpr auto picked = weft::gather<1>(table, at);
    for (const int count : {0, 1, 32, 33, 1500}) {
        compare(0, weft::list(weft::gradient(picked * picked, table)),
                table = filled(Tensor<float, 2, 50, 3>()),
                at = filled(Tensor<std::uint8_t, dynamic>(count), 0, 49));
    }
}

TEST_CASE("one seed gives the same draws on every device") {
    constexpr auto exact = weft::list(weft::random_uniform<"a", float, 1000>(),
                                      weft::random_uniform<"b", double, 7, 11>(),
                                      weft::random_uniform<"c", int, 100>(-5_w, 1000_w));
    constexpr auto rounded = weft::list(weft::random_normal<"d", float, 333>(),
                                        weft::truncated_normal<"e", double, 333>());
    weft::Session<> cpu{{.seed = 11}};
    weft::gpu::Session<> device{{.seed = 11}};
    CHECK(device.placement(exact, rounded).on_host() == 0);
    for (int call = 0; call < 2; ++call) {
        check_close(device.run(exact), cpu.run(exact), 0);
        check_close(device.run(rounded), cpu.run(rounded), 1e-6);
    }
}

TEST_CASE("an array of over a billion elements is indexed in 64 bits") {
    constexpr auto x = placeholder<"x", std::uint8_t, dynamic, 1>();
    constexpr auto y = placeholder<"y", std::uint8_t, dim<"n">>();
    const auto some = filled(Tensor<std::uint8_t, dynamic>(47'000), 0, 100);
    const auto sums =
        on_device::eval(weft::max<1>(x + y), x = std::span(some.data(), some.size()), y = some);
    CHECK(sums.array().cast<int>().matrix() == (some.array().cast<int>() + 100).matrix());
}

}  // namespace gpu_test
