// Arithmetic on bytes, against plain loops. The sums are exact.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "ops/support.hpp"

namespace ops_test {

/// Half of them are the ends of the range, on which a saturating instruction would go wrong.
template <class T>
std::vector<T> random_bytes(int count, unsigned seed) {
    using Limits = std::numeric_limits<T>;
    std::minstd_rand engine(seed);
    std::vector<T> bytes(static_cast<std::size_t>(count));
    for (T& byte : bytes) {
        const auto draw = engine() >> 8;
        byte = draw % 2 == 0   ? static_cast<T>(draw / 2)
               : draw % 4 == 1 ? Limits::min()
                               : Limits::max();
    }
    return bytes;
}

TEST_CASE("quantize rounds halves to even, and stops at the ends of its type") {
    constexpr auto x = placeholder<"x", float, dynamic>();
    const std::vector<float> values{0.25, 0.75, 1.25, -0.75, -1.6F, 63, 1e30F, -inf, nan};
    const auto [as_signed, as_unsigned, restored] = tested::eval(
        weft::quantize<std::int8_t>(x, 0.5_w, 3_w), weft::quantize<std::uint8_t>(x, 0.5_w, 1_w),
        weft::fake_quantize<std::int8_t>(x, 0.5_w, 3_w), x = values);
    check_elements(as_signed, {3, 5, 5, 1, 0, 127, 127, -128, -128});
    check_elements(as_unsigned, {1, 3, 3, 0, 0, 127, 255, 0, 0});
    check_elements(restored, {0, 1, 1, -1, -1.5, 62, 62, -65.5, -65.5});
}

template <class A, class B, int Depth, int Columns>
void check_integer_matmul(int least, int most) {
    constexpr auto a = placeholder<"a", A, dynamic, Depth>();
    constexpr auto b = placeholder<"b", B, Depth, Columns>();
    constexpr auto a_zero = placeholder<"a_zero", A>();
    constexpr auto b_zero = placeholder<"b_zero", B, Columns>();
    auto right = random_bytes<B>(Depth * Columns, 1);
    for (B& weight : right) weight = static_cast<B>(std::clamp(int{weight}, least, most));
    const auto zeros = random_bytes<B>(Columns, 2);
    for (const int rows : {0, 1, 7, 23}) {
        CAPTURE(Depth, Columns, least, most, rows);
        const auto left = random_bytes<A>(rows * Depth, 3);
        const auto expected = [&](int left_zero, const std::vector<B>& right_zeros) {
            std::vector<double> sums(left.size() / Depth * Columns);
            for (std::size_t at = 0; at < sums.size(); ++at) {
                const std::size_t j = at % Columns;
                for (std::size_t k = 0; k < Depth; ++k) {
                    sums[at] += (left[at / Columns * Depth + k] - left_zero) *
                                (right[k * Columns + j] - right_zeros[j]);
                }
            }
            return sums;
        };
        const auto [shifted, with_literal] = tested::eval(
            weft::integer_matmul(a, b, a_zero, b_zero), weft::integer_matmul(a, b, 100_w), a = left,
            b = right, a_zero = A{77}, b_zero = zeros);
        check_elements(shifted, expected(77, zeros));
        check_elements(with_literal, expected(100, std::vector<B>(Columns)));
    }
}

TEST_CASE("integer_matmul is exact for every kind of byte") {
    // Weights within 64 of the middle of their range have a kernel of their own.
    for (const auto& [least, most] : {std::pair{-128, 127}, {-64, 64}, {-65, 64}, {-64, 65}}) {
        check_integer_matmul<std::uint8_t, std::int8_t, 60, 275>(least, most);
        check_integer_matmul<std::int8_t, std::uint8_t, 7, 3>(least + 128, most + 128);
    }
}

/// A 3x2 window with a stride of 2 down, and one cell of padding all round.
template <int Groups, int Inputs, int Outputs>
void check_integer_conv() {
    constexpr int images = 2;
    constexpr int height = 5;
    constexpr int width = 9;
    constexpr int channels = Groups * Inputs;
    constexpr int filters = Groups * Outputs;
    constexpr auto x = placeholder<"x", std::uint8_t, images, height, width, channels>();
    constexpr auto w = placeholder<"w", std::int8_t, 3, 2, Inputs, filters>();
    constexpr auto x_zero = placeholder<"x_zero", std::uint8_t>();
    const auto pixels = random_bytes<std::uint8_t>(images * height * width * channels, 4);
    const auto weights = random_bytes<std::int8_t>(6 * Inputs * filters, 5);

    const auto sum_at = [&](int image, int top, int left, int filter) {
        int sum = 0;
        for (int term = 0; term < 6 * Inputs; ++term) {
            const int row = top + term / Inputs / 2;
            const int column = left + term / Inputs % 2;
            if (row < 0 || row >= height || column < 0 || column >= width) continue;
            const int pixel = (image * height + row) * width + column;
            sum +=
                (pixels.begin()[pixel * channels + filter / Outputs * Inputs + term % Inputs] - 9) *
                (weights.begin()[term * filters + filter] + 4);
        }
        return sum;
    };
    std::vector<double> expected;
    for (int row = 0; row < images * 3; ++row) {
        for (int at = 0; at < (width + 1) * filters; ++at)
            expected.push_back(sum_at(row / 3, row % 3 * 2 - 1, at / filters - 1, at % filters));
    }
    CAPTURE(Groups);
    const auto sums = [=](auto zero) {
        return weft::integer_conv2d(x, w, zero, -4_w, weft::stride<2, 1>, weft::padding<1>,
                                    weft::groups<Groups>);
    };
    const auto [fed, constant] =
        tested::eval(sums(x_zero), sums(9_w), x = pixels, w = weights, x_zero = std::uint8_t{9});
    check_elements(fed, expected);
    check_elements(constant, expected);
}

TEST_CASE("integer_conv2d is exact, and pads with the zero point") {
    check_integer_conv<2, 3, 19>();
    check_integer_conv<19, 1, 1>();
}

}  // namespace ops_test
