#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include <weft/backend/cpu/narrow/pack.hpp>
#include <weft/backend/cpu/narrow_gemm.hpp>

#include "support/catch.hpp"

namespace narrow_test {

using weft::detail::Index;
namespace kernels = weft::detail::kernels;
namespace narrow = kernels::narrow;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Each row has a size of its own.
inline Matrix random_rows(Index rows, Index columns, unsigned seed) {
    std::mt19937 engine(seed);
    std::normal_distribution<float> normal;
    return Matrix::NullaryExpr(rows, columns, [&](Index row, Index) {
        return std::ldexp(normal(engine), static_cast<int>(row % 5) * 2 - 4);
    });
}

template <class Format>
Matrix product(narrow::Layout<Format> layout, const Matrix& a, const std::uint8_t* packed,
               int parts) {
    using Code = narrow::Product<Format>;
    const Index per_row = Code::Tile::inputs_per_row(layout);
    std::vector<typename Code::Input> inputs(static_cast<std::size_t>(a.rows() * per_row));
    if constexpr (weft::detail::Half<Format>) {
        std::copy_n(a.data(), a.size(), inputs.data());
    } else {
        for (Index row = 0; row < a.rows(); ++row)
            Code::Tile::quantize(&a(row, 0), layout.depth, inputs.data() + row * per_row);
    }
    Matrix sums = Matrix::Zero(a.rows(), layout.columns);
    const auto add = [&](const kernels::gemm::Tile<float>& tile) {
        for (Index i = 0; i < tile.rows; ++i) {
            for (Index j = 0; j < tile.columns; ++j)
                sums(tile.row + i, tile.column + j) += tile.sums[i * tile.stride + j];
        }
    };
    for (int part = 0; part < parts; ++part)
        Code::run(layout, inputs.data(), a.rows(), packed, kernels::gemm::Sink<float>(&add),
                  {part, parts});
    return sums;
}

/// `error` bounds that of each column of the weights, as a share of its norm.
template <class Format>
void check_format(Index depth, Index columns, float error) {
    CAPTURE(depth, columns);
    const narrow::Layout<Format> layout{depth, columns};
    Matrix turned = random_rows(columns, depth, 1);
    turned.row(3).setZero();
    turned.row(4).setConstant(-3);
    const Matrix b = turned.transpose();
    std::vector<std::uint8_t> packed(
        static_cast<std::size_t>(layout.panels() * layout.panel_bytes()));
    std::vector<std::uint8_t> again = packed;
    narrow::pack(layout, b.data(), false, packed.data());
    narrow::pack(layout, turned.data(), true, again.data());
    CHECK(packed == again);

    Matrix kept(depth, columns);
    for (Index j = 0; j < columns; ++j) {
        layout.unpack(packed.data(), j, &kept(0, j), columns);
        REQUIRE((kept - b).col(j).norm() <= error * b.col(j).norm());
    }

    for (const Index rows : {1, 2, 5, 13}) {
        // With 127 in each block, whole numbers lose nothing as bytes. The first row tries to
        // saturate.
        Matrix a = random_rows(rows, depth, 2).array().round().min(127).max(-127);
        a.row(0).setConstant(127);
        for (Index k = 0; k < depth; k += narrow::block_depth) a.col(k).setConstant(127);
        a.row(rows - 1) /= 1024;
        const Matrix found = product(layout, a, packed.data(), 1);
        const Matrix bound = a.cwiseAbs().lazyProduct(kept.cwiseAbs()) * 1e-5F;
        CHECK(((found - a.lazyProduct(kept)).cwiseAbs().array() <= bound.array()).all());
        CHECK(product(layout, a, packed.data(), 3) == found);
    }

    Matrix spoilt = random_rows(1, depth, 3);
    spoilt(0, depth - 1) = weft::detail::quiet_nan<float>();
    CHECK(weft::detail::is_nan(product(layout, spoilt, packed.data(), 1)(0, 0)));
}

TEST_CASE("a narrow product is that of the weights as they were rounded") {
    for (const auto& [depth, columns] : {std::pair{32, 16}, {75, 85}, {128, 290}}) {
        check_format<weft::bfloat16>(depth, columns, 0x1p-8F);
        check_format<weft::float16>(depth, columns, 0x1p-11F);
        check_format<std::int8_t>(depth, columns, 0.01F);
        check_format<weft::int4>(depth, columns, 0.13F);
    }
}

}  // namespace narrow_test
