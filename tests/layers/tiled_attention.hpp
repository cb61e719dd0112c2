// `weft::attention` at lengths of several tiles, against loops that store every weight.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <random>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace tiled_attention_test {

using Values = std::vector<double>;

inline constexpr std::size_t batch = 2;
inline constexpr std::size_t heads = 2;
inline constexpr std::size_t depth = 5;
inline constexpr std::size_t width = 19;

struct Problem {
    std::size_t queries;
    std::size_t keys;
    bool is_causal;
    std::minstd_rand engine{1};
    Values q = noise(batch * queries * heads * depth);
    Values k = noise(batch * keys * heads * depth);
    Values v = noise(batch * keys * heads * width);
    Values dy = noise(batch * queries * heads * width);
    /// A key may be attended to where this is positive.
    Values allowed = noise(batch * keys);

    Values noise(std::size_t count) {
        Values values(count);
        for (double& value : values) value = static_cast<double>(engine() % 65) / 16 - 2;
        return values;
    }
};

struct Solution {
    explicit Solution(const Problem& p)
        : y(p.dy.size()), dq(p.q.size()), dk(p.k.size()), dv(p.v.size()) {
        for (std::size_t row = 0; row < batch * p.queries * heads; ++row) add_query(p, row);
    }

    void add_query(const Problem& p, std::size_t row) {
        const std::size_t first = row / heads / p.queries * p.keys;
        const auto key_row = [&](std::size_t j) { return (first + j) * heads + row % heads; };
        const auto dot = [&](const Values& a, const Values& b, std::size_t j, std::size_t n) {
            return std::inner_product(&a[row * n], &a[row * n] + n, &b[key_row(j) * n], 0.0);
        };
        Values weights(p.keys);
        double total = 0;
        for (std::size_t j = 0; j < p.keys; ++j) {
            if (p.allowed[first + j] > 0 && (!p.is_causal || j <= row / heads % p.queries))
                total += weights[j] = std::exp(dot(p.q, p.k, j, depth));
        }
        if (total == 0) return;
        double mean = 0;
        for (std::size_t j = 0; j < p.keys; ++j)
            mean += weights[j] / total * dot(p.dy, p.v, j, width);
        for (std::size_t j = 0; j < p.keys; ++j) {
            const double weight = weights[j] / total;
            const double of_score = weight * (dot(p.dy, p.v, j, width) - mean);
            for (std::size_t c = 0; c < width; ++c) {
                y[row * width + c] += weight * p.v[key_row(j) * width + c];
                dv[key_row(j) * width + c] += weight * p.dy[row * width + c];
            }
            for (std::size_t c = 0; c < depth; ++c) {
                dq[row * depth + c] += of_score * p.k[key_row(j) * depth + c];
                dk[key_row(j) * depth + c] += of_score * p.q[row * depth + c];
            }
        }
    }

    Values y;
    Values dq;
    Values dk;
    Values dv;
};

template <class... Causal>
void check_attention(std::size_t queries, std::size_t keys, Causal... causal) {
    using weft::dim, weft::dynamic, weft::placeholder;
    using namespace weft::literals;
    constexpr auto q = placeholder<"q", float, dynamic, dim<"queries">, heads, depth>();
    constexpr auto k = placeholder<"k", float, dynamic, dim<"keys">, heads, depth>();
    constexpr auto v = placeholder<"v", float, dynamic, dim<"keys">, heads, width>();
    constexpr auto dy = placeholder<"dy", float, dynamic, dim<"queries">, heads, width>();
    constexpr auto allowed = placeholder<"allowed", float, dynamic, 1, 1, dim<"keys">>();
    const auto y = weft::attention(q, k, v, allowed > 0_w, causal...);

    Problem problem{queries, keys, sizeof...(Causal) > 0};
    // So the first causal query has no key, and a whole tile of the second sequence is hidden.
    problem.allowed[0] = -1;
    std::fill_n(problem.allowed.rbegin() + static_cast<std::ptrdiff_t>(keys / 8), keys - keys / 8,
                -1);
    const Solution expected(problem);

    const auto fed = [](auto input, const Values& values, std::size_t length) {
        weft::detail::TensorOf<float, typename decltype(input)::Shape> tensor(batch, length);
        std::ranges::transform(values, tensor.begin(), [](double x) { return float(x); });
        return tensor;
    };
    const auto [value, dq, dk, dv] = tested::eval(
        y, weft::gradient(y * dy, q), weft::gradient(y * dy, k), weft::gradient(y * dy, v),
        q = fed(q, problem.q, queries), k = fed(k, problem.k, keys), v = fed(v, problem.v, keys),
        dy = fed(dy, problem.dy, queries), allowed = fed(allowed, problem.allowed, keys));
    const auto check = [](const auto& found, const Values& wanted) {
        reference::check_close({{}, {found.begin(), found.end()}}, {{}, wanted}, 5e-5);
    };
    CAPTURE(queries, keys, problem.is_causal);
    check(value, expected.y);
    check(dq, expected.dq);
    check(dk, expected.dk);
    check(dv, expected.dv);
}

TEST_CASE("attention and its gradients match plain loops, across tiles") {
    check_attention(1, 1);
    check_attention(3, 37);
    check_attention(101, 601);
    check_attention(17, 9, weft::causal_mask);
    check_attention(299, 299, weft::causal_mask);
}

}  // namespace tiled_attention_test
