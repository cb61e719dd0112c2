#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include <weft/backend/cpu/gemm.hpp>
#include <weft/backend/cpu/gemm/packed.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

/// Stores the sums, and counts how often each arrives and how many prefetches fall outside.
template <class T>
struct Record {
    static constexpr bool reads_large_arrays = true;

    T* sums;
    int* visits;
    Index stride;
    Index rows;
    int* strays;

    void prefetch(Index row, Index column) const {
        if (row < 0 || row >= rows || column < 0 || column >= stride) ++*strays;
        weft::detail::prefetch(sums + row * stride + column);
    }

    void operator()(Index row, Index column, kernels::Register<T> values, auto count) const {
        values.store(sums + row * stride + column, count);
        for (Index i = 0; i < count; ++i) ++visits[row * stride + column + i];
    }
};

/// Multiplies with exactly the scratch memory that was asked for, and a guard value after it.
template <bool TransposeA, bool TransposeB, class T, class M, class N, class K>
Array<T> product_of(const T* a, const T* b, M m, N n, K k, int parts = 1) {
    constexpr Index size = kernels::gemm_scratch<TransposeA, TransposeB, T, M, N, K>;
    static_assert(size * sizeof(T) <= 1024 * 1024);
    struct Scratch {
        alignas(64) T values[size + 1];
    };
    const auto scratch = std::make_unique<Scratch>();
    std::fill_n(scratch->values, size + 1, T{77});

    Array<T> sums(m * n);
    const Array<int> visits(m * n);
    int strays = 0;
    const Record<T> record{sums.data(), visits.data(), n, m, &strays};
    for (int part = 0; part < parts; ++part) {
        kernels::multiply<TransposeA, TransposeB>(a, b, m, n, k, scratch->values, record,
                                                  {part, parts});
    }
    CHECK(std::count(visits.data(), visits.data() + m * n, 1) == m * n);
    CHECK(strays == 0);
    CHECK(scratch->values[size] == T{77});
    return sums;
}

template <class T>
Index wrong_sums(const T* a, const T* b, const T* sums, bool transpose_a, bool transpose_b, Index m,
                 Index n, Index k) {
    Index wrong = 0;
    for (Index i = 0; i < m; ++i) {
        for (Index j = 0; j < n; ++j) {
            std::int64_t sum = 0;
            for (Index p = 0; p < k; ++p) {
                sum += static_cast<std::int64_t>(a[transpose_a ? p * m + i : i * k + p]) *
                       static_cast<std::int64_t>(b[transpose_b ? j * k + p : p * n + j]);
            }
            if (sums[i * n + j] != static_cast<T>(sum)) ++wrong;
        }
    }
    return wrong;
}

template <class T, bool TransposeA = false, bool TransposeB = false>
void check_product(auto m, auto n, auto k) {
    INFO(Index{m} << " x " << Index{k} << " x " << Index{n} << ", transposed " << TransposeA
                  << TransposeB);
    const auto a = small_integers<T>(m * k, 1);
    const auto b = small_integers<T>(k * n, 2);
    const auto sums = product_of<TransposeA, TransposeB>(a.data(), b.data(), m, n, k);
    CHECK(wrong_sums(a.data(), b.data(), sums.data(), TransposeA, TransposeB, m, n, k) == 0);
}

template <class T>
void check_every_transposition(auto m, auto n, auto k) {
    check_product<T, false, false>(m, n, k);
    check_product<T, false, true>(m, n, k);
    check_product<T, true, false>(m, n, k);
    check_product<T, true, true>(m, n, k);
}

TEMPLATE_TEST_CASE("products are right at every small size", "[kernels]", float, double) {
    for (const Index m : {0, 1, 2, 3, 4, 5, 6, 7, 11, 17, 70}) {
        for (const Index n : {0, 1, 2, 3, 4, 5, 10, 16, 21, 37, 63, 64, 131}) {
            for (const Index k : {0, 1, 2, 7, 32, 67}) check_every_transposition<TestType>(m, n, k);
        }
    }
}

TEMPLATE_TEST_CASE("products are right across cache blocks", "[kernels]", float, double) {
    constexpr std::array<Index, 3> shapes[] = {
        {13, 300, 1100},   // several blocks of columns and of depth
        {790, 130, 1030},  // several blocks of rows too
        {1, 1100, 45},     // one row, streamed
        {7, 1100, 45},     // a few rows, streamed
        {1, 125, 150},     // one short row, streamed only on narrow targets
        {103, 1100, 270},  // groups of a transposed A, in blocks of their own
        {1100, 1, 45},     // narrow, and streamed when transposed
        {150, 3, 2100},    // narrow and deep
        {9, 2, 9000},      // too deep to gather
        {3, 20, 9000},
    };
    for (const auto& [m, n, k] : shapes) check_every_transposition<TestType>(m, n, k);
}

TEST_CASE("integer products are right, and wrap", "[kernels]") {
    check_product<int>(Index{7}, Fixed<19>{}, Index{33});
    check_product<std::int64_t, true, true>(Index{3}, Fixed<9>{}, Index{70});
    check_product<std::uint8_t, false, true>(Index{8}, Fixed<65>{}, Index{1100});

    const int big = 1 << 16;
    CHECK(product_of<false, false>(&big, &big, Fixed<1>{}, Fixed<1>{}, Fixed<1>{})[0] == 0);
}

TEST_CASE("products of fixed shapes are right", "[kernels]") {
    check_product<float>(Fixed<1>{}, Fixed<32>{}, Fixed<16>{});
    check_product<float>(Fixed<1>{}, Fixed<139>{}, Fixed<33>{});
    check_product<float>(Fixed<1>{}, Fixed<5>{}, Fixed<37>{});
    check_product<float>(Fixed<1>{}, Fixed<1>{}, Fixed<32>{});
    check_product<double, true>(Fixed<3>{}, Fixed<5>{}, Fixed<2>{});
    check_product<float>(Fixed<2>{}, Fixed<3>{}, Fixed<0>{});
    check_product<float>(Fixed<0>{}, Fixed<0>{}, Fixed<3>{});
    check_product<float>(Fixed<14>{}, Fixed<192>{}, Fixed<70>{});
    check_product<float>(Fixed<1>{}, Fixed<100>{}, Fixed<300>{});
    check_product<float, true>(Fixed<53>{}, Fixed<10>{}, Fixed<300>{});
    check_product<float>(Index{9}, Fixed<192>{}, Fixed<70>{});
    check_product<float>(Index{9}, Fixed<139>{}, Fixed<3>{});
    for (const Index rows : {0, 1, 2, 40}) check_product<float>(rows, Fixed<27>{}, Fixed<13>{});
    check_product<float>(Index{33}, Fixed<128>{}, Fixed<784>{});
    check_product<float, false, true>(Index{33}, Fixed<128>{}, Fixed<10>{});
    check_product<float, true>(Fixed<128>{}, Fixed<10>{}, Index{33});
    check_every_transposition<float>(Fixed<19>{}, Fixed<2>{}, Fixed<70>{});

    STATIC_REQUIRE(kernels::gemm_scratch<false, false, float, Fixed<1>, Fixed<32>, Fixed<16>> == 0);
    STATIC_REQUIRE(kernels::gemm_scratch<false, false, float, Index, Fixed<10>, Fixed<128>> == 0);
}

TEST_CASE("a gradient of weights is right from any batch, and in parts", "[kernels]") {
    const auto check = [](auto columns) {
        for (const Index rows : {1, 2, 3, 4, 20}) {
            for (const Index depth : {0, 1, 4, 16, 17, 200}) {
                const auto a = small_integers<float>(rows * depth, 1);
                const auto b = small_integers<float>(depth * columns, 2);
                const auto sums =
                    product_of<true, false>(a.data(), b.data(), rows, columns, depth, 3);
                CHECK(wrong_sums(a.data(), b.data(), sums.data(), true, false, rows, columns,
                                 depth) == 0);
            }
        }
    };
    check(Fixed<10>{});
    check(Fixed<64>{});
    check(Fixed<165>{});
}

TEST_CASE("a product computed in parts has the same bits", "[kernels]") {
    const Index m = 41;
    const Index n = 150;
    const Index k = 1100;
    const auto a = uniform_reals<float>(m * k, 3, 1);
    const auto b = uniform_reals<float>(k * n, 4, 1);

    SECTION("by rows") {
        const auto all = product_of<false, false>(a.data(), b.data(), m, n, k);
        for (const Index first : {5, 34, 40}) {
            const auto part = product_of<false, false>(&a[first * k], b.data(), m - first, n, k);
            CHECK(std::equal(&all[first * n], all.data() + m * n, part.data()));
        }
    }
    SECTION("as an update") {
        const Index depth = GENERATE(2, 5, 1100);
        const Index rows = GENERATE(1, 13, 41);
        const auto all = product_of<true, false>(a.data(), b.data(), rows, n, depth);
        for (const int parts : {2, 3, 7}) {
            const auto cut = product_of<true, false>(a.data(), b.data(), rows, n, depth, parts);
            CHECK(std::equal(all.data(), all.data() + rows * n, cut.data()));
        }
    }
    SECTION("by columns") {
        const Index rows = GENERATE(1, 41);
        const Index first = 21;
        const auto all = product_of<false, true>(a.data(), b.data(), rows, n, k);
        const auto part = product_of<false, true>(a.data(), &b[first * k], rows, n - first, k);
        CHECK(std::equal(&all[first], all.data() + n, part.data()));
    }
}

/// Keeps about one element in five.
inline Array<float> mostly_zeros(Index size, unsigned seed) {
    auto values = uniform_reals<float>(size, seed, 1);
    for (Index i = 0; i < size; ++i) values[i] = std::abs(values[i]) < 0.8F ? 0 : values[i];
    return values;
}

/// An ordinary product is the reference: one with too few rows to skip zeros.
template <bool TransposeA, bool TransposeB>
void check_sparse_product(Index m, Index n, Index k, float special) {
    INFO(m << " x " << k << " x " << n << ", transposed " << TransposeA << TransposeB);
    auto a = mostly_zeros(m * k, 5);
    auto b = uniform_reals<float>(k * n, 6, 1);
    a[k + 1] = b[k * n - 1] = b[n / 2] = special;

    Array<float> stored(m * k);
    for (Index i = 0; i < m * k; ++i) stored[TransposeA ? i % k * m + i / k : i] = a[i];
#if defined(__SSE2__)
    REQUIRE(kernels::gemm::may_skip_zeros<float>(m, n, k));
    REQUIRE(kernels::gemm::SparseGemm<float>::suits({{stored.data(), k, 1}, {}, m, n, k}));
#endif

    const auto are_same = [](float x, float y) {
        return x == y || (std::isnan(x) && std::isnan(y));
    };
    for (const int parts : {1, 2, 3}) {
        const auto sums =
            product_of<TransposeA, TransposeB>(stored.data(), b.data(), m, n, k, parts);
        constexpr Index rows = 32;
        for (const Index first : {Index{0}, m - rows}) {
            const auto wanted = product_of<false, TransposeB>(&a[first * k], b.data(), rows, n, k);
            CHECK(std::equal(wanted.data(), wanted.data() + rows * n, &sums[first * n], are_same));
        }
    }
}

template <Index Depth, Index Columns>
void check_packed_product() {
    using Code = kernels::gemm::PackedGemm<float, Depth, Columns>;
    const auto b = small_integers<float>(Depth * Columns, 1);
    const Array<float> packed(Code::size);
    Code::pack(b.data(), packed.data());
    for (const Index rows : {0, 1, 7, 8, 125}) {
        const auto a = small_integers<float>(rows * Depth, 2);
        Array<float> expected(rows * Columns);
        for (Index at = 0; at < rows * Columns; ++at) {
            for (Index k = 0; k < Depth; ++k)
                expected[at] += a[at / Columns * Depth + k] * b[k * Columns + at % Columns];
        }
        for (const int parts : {1, 3}) {
            CAPTURE(Depth, Columns, rows, parts);
            const Array<float> sums(rows * Columns);
            const Array<int> visits(rows * Columns);
            int strays = 0;
            const Record<float> record{sums.data(), visits.data(), Columns, rows, &strays};
            for (int part = 0; part < parts; ++part)
                Code::run(a.data(), rows, packed.data(), record, {part, parts});
            CHECK(std::count(visits.data(), &visits[rows * Columns], 1) == rows * Columns);
            CHECK(std::equal(sums.data(), &sums[rows * Columns], expected.data()));
            CHECK(strays == 0);
        }
    }
}

TEST_CASE("a product with packed weights is exact, over several strips", "[kernels]") {
    check_packed_product<131, 275>();
    check_packed_product<3, 5>();
}

TEST_CASE("skipping zeros changes no sum, even beside an infinity or a NaN", "[kernels]") {
    const float special = GENERATE(0.5F, std::numeric_limits<float>::infinity(),
                                   std::numeric_limits<float>::quiet_NaN());
    for (const auto& [m, n, k] :
         {std::array<Index, 3>{64, 128, 96}, {263, 245, 133}, {65, 140, 390}}) {
        check_sparse_product<false, false>(m, n, k, special);
        check_sparse_product<false, true>(m, n, k, special);
        check_sparse_product<true, false>(m, n, k, special);
        check_sparse_product<true, true>(m, n, k, special);
    }
}

}  // namespace kernels_test
