#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include <weft/backend/cpu/reduce.hpp>

#include "../support/catch.hpp"
#include "support.hpp"

namespace kernels_test {

using kernels::Reduction;
using kernels::reduction::Combine;

inline constexpr std::array<Index, 3> reduction_shapes[] = {{3, 1, 1},     {3, 10, 1}, {2, 131, 1},
                                                            {2, 9001, 1},  {2, 7, 3},  {2, 101, 19},
                                                            {1, 70, 1100}, {0, 4, 4},  {2, 4, 0}};

template <Reduction R, class T>
Index wrong_reductions(auto combine) {
    Index wrong = 0;
    for (const auto& [outer, length, inner] : reduction_shapes) {
        const auto in = small_integers<T>(outer * length * inner, 5);
        // Products of small integers are mostly zero, or overflow.
        if (R == Reduction::product) {
            std::for_each_n(in.data(), outer * length * inner,
                            [](T& x) { x = x < T{1} ? T(-1) : T{1}; });
        }
        const Array<T> out(outer * inner);
        kernels::reduce<Combine<R, T>>(in.data(), out.data(), outer, length, inner);
        for (Index i = 0; i < outer * inner; ++i) {
            const T* first = &in[i / inner * length * inner + i % inner];
            T expected = *first;
            for (Index j = 1; j < length; ++j)
                expected = static_cast<T>(combine(expected, first[j * inner]));
            if (out[i] != expected) ++wrong;
        }
    }
    return wrong;
}

template <Reduction R, class T>
T reduced(const T* in, Index length) {
    T result{};
    kernels::reduce<Combine<R, T>>(in, &result, Index{1}, length, Index{1});
    return result;
}

template <bool Largest, class T>
Index wrong_positions(const Array<T>& in, Index outer, Index length, Index inner) {
    const Array<std::int64_t> out(outer * inner);
    kernels::arg_reduce<Largest>(in.data(), out.data(), outer, length, inner);
    Index wrong = 0;
    for (Index i = 0; i < outer * inner; ++i) {
        const T* first = &in[i / inner * length * inner + i % inner];
        Index best = -1;
        for (Index j = 0; j < length; ++j) {
            const T value = first[j * inner];
            if (std::isnan(value)) continue;
            if (best < 0 || (Largest ? value > first[best * inner] : value < first[best * inner]))
                best = j;
        }
        if (out[i] != std::max(best, Index{0})) ++wrong;
    }
    return wrong;
}

TEST_CASE("reductions agree with plain loops", "[kernels]") {
    const auto add = [](auto a, auto b) { return a + b; };
    const auto larger = [](auto a, auto b) { return std::max(a, b); };
    const auto smaller = [](auto a, auto b) { return std::min(a, b); };
    CHECK(wrong_reductions<Reduction::sum, float>(add) == 0);
    CHECK(wrong_reductions<Reduction::sum, std::uint8_t>(add) == 0);
    CHECK(wrong_reductions<Reduction::product, double>([](double a, double b) { return a * b; }) ==
          0);
    CHECK(wrong_reductions<Reduction::maximum, float>(larger) == 0);
    CHECK(wrong_reductions<Reduction::minimum, std::int64_t>(smaller) == 0);
    CHECK(wrong_reductions<Reduction::minimum, bool>(smaller) == 0);

    const auto in = small_integers<int>(6, 6);
    std::array<int, 3> sums{};
    kernels::reduce<Combine<Reduction::sum, int>>(in.data(), sums.data(), Fixed<1>{}, Fixed<2>{},
                                                  Fixed<3>{});
    CHECK(sums == std::array{in[0] + in[3], in[1] + in[4], in[2] + in[5]});
}

TEST_CASE("an empty reduction gives the identity", "[kernels]") {
    CHECK(reduced<Reduction::sum, float>(nullptr, 0) == 0);
    CHECK(reduced<Reduction::product, double>(nullptr, 0) == 1);
    CHECK(reduced<Reduction::maximum, float>(nullptr, 0) == -inf<float>);
    CHECK(reduced<Reduction::minimum, std::int64_t>(nullptr, 0) ==
          std::numeric_limits<std::int64_t>::max());
    CHECK(reduced<Reduction::minimum, bool>(nullptr, 0));
    CHECK_FALSE(reduced<Reduction::maximum, bool>(nullptr, 0));
}

TEST_CASE("a maximum passes NaN through from any position", "[kernels]") {
    const Index length = 83;
    for (Index position = 0; position < length; ++position) {
        const auto in = small_integers<float>(length, 7);
        in[position] = nan<float>;
        CHECK(std::isnan(reduced<Reduction::maximum>(in.data(), length)));
    }
}

TEST_CASE("long sums stay accurate", "[kernels]") {
    const Index size = Index{1} << 25;
    const Array<float> in(size);
    std::fill_n(in.data(), size, 1.0f);
    CHECK(reduced<Reduction::sum>(in.data(), size) == 0x1p25f);

    const Index rows = Index{1} << 20;
    std::fill_n(in.data(), 2 * rows, 0.1f);
    std::array<float, 2> sums{};
    kernels::reduce<Combine<Reduction::sum, float>>(in.data(), sums.data(), Index{1}, rows,
                                                    Index{2});
    CHECK_THAT(sums[1], WithinRel(0.1f * rows, 1e-6f));
    CHECK_THAT(reduced<Reduction::sum>(in.data(), rows), WithinRel(0.1f * rows, 1e-6f));
}

TEST_CASE("arg_reduce takes the first of equals and skips NaN", "[kernels]") {
    for (const auto& [outer, length, inner] : reduction_shapes) {
        CAPTURE(outer, length, inner);
        const Index size = outer * length * inner;
        const auto in = small_integers<float>(size, 8);
        for (const float replaced : {0.0f, -1.0f, -2.0f, -3.0f}) {
            std::replace(in.data(), in.data() + size, replaced, nan<float>);
            CHECK(wrong_positions<true>(in, outer, length, inner) == 0);
            CHECK(wrong_positions<false>(in, outer, length, inner) == 0);
        }
        CHECK(wrong_positions<true>(small_integers<bool>(size, 9), outer, length, inner) == 0);
    }

    const Array<float> extremes(4);
    std::fill_n(extremes.data(), 4, nan<float>);
    extremes[3] = -inf<float>;
    CHECK(wrong_positions<true>(extremes, 2, 2, 1) == 0);
    CHECK(wrong_positions<true>(extremes, 1, 2, 2) == 0);
}

}  // namespace kernels_test
