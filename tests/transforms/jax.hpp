// Values and Jacobians against those that tools/jax-reference recorded.
#pragma once

#include <cstddef>
#include <string>
#include <tuple>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/upstream.hpp"

namespace transforms_test::jax {

using namespace weft::literals;

inline constexpr auto a = weft::placeholder<"a", double, 2, 3, 3>();
inline constexpr auto m = weft::placeholder<"m", double, 3, 3>();
inline constexpr auto v = weft::placeholder<"v", double, 3>();

class Recorded {
public:
    explicit Recorded(std::size_t index)
        : section_(reference::load("transforms", "jax").at(index)),
          a_(section_.take("a")),
          m_(section_.take("m")),
          v_(section_.take("v")) {}

    void check(const std::string& name, auto y) { section_.check(name, evaluate(y), tolerance); }

    /// Each Jacobian by the mode that its sizes choose, and weighted by reverse mode.
    void check_with_jacobians(const std::string& name, auto y, auto... inputs) {
        const auto [value, jacobians, gradients] =
            evaluate(y, weft::list(weft::jacobian(y, inputs)...),
                     weft::gradients(y * reference::upstream_weight(y), weft::list(inputs...)));
        section_.check(name, value, tolerance);
        const auto names = std::tuple(weft::detail::record_of<decltype(inputs)>.label...);
        [&, &all = jacobians, &weighted = gradients]<std::size_t... I>(std::index_sequence<I...>) {
            (compare(name + "/" + std::string(std::get<I>(names)),
                     reference::array_of(std::get<I>(all)),
                     reference::array_of(std::get<I>(weighted))),
             ...);
        }(std::make_index_sequence<sizeof...(inputs)>{});
    }

    void check_all_taken() const { section_.check_all_taken(); }

private:
    static constexpr double tolerance = 1e-9;

    auto evaluate(auto... fetches) const {
        return weft::eval(fetches..., a = a_.elements, m = m_.elements, v = v_.elements);
    }

    void compare(const std::string& name, const reference::Array& jacobian,
                 const reference::Array& gradient) {
        INFO(name);
        const reference::Array expected = section_.take(name);
        reference::check_close(jacobian, expected, tolerance);
        const std::size_t width = gradient.elements.size();
        reference::Array weighted{gradient.sizes, std::vector<double>(width)};
        for (std::size_t i = 0; i < expected.elements.size(); ++i)
            weighted.elements[i % width] +=
                reference::upstream_weight_at(i / width) * expected.elements[i];
        reference::check_close(gradient, weighted, tolerance);
    }

    reference::Section section_;
    reference::Array a_;
    reference::Array m_;
    reference::Array v_;
};

constexpr auto positive_definite(auto s) {
    return weft::matmul(s, weft::matrix_transpose(s)) + weft::one_hot<3, double>(weft::iota<3>());
}

constexpr auto settle(auto start) {
    return weft::get<1>(weft::while_loop([](auto time, auto) { return time < 1_w; },
                                         [](auto time, auto y) {
                                             return weft::list(
                                                 time + 0.01_w + 0.001_w * weft::sum(y * y),
                                                 y + 0.02_w * weft::sin(weft::matmul(m, y)));
                                         },
                                         weft::list(weft::cast<double>(0_w), start)));
}

inline constexpr auto recurred = [] {
    const auto [last, outputs] = weft::scan(
        [](auto state, auto row) {
            return weft::list(weft::tanh(weft::matmul(m, state) + row), state * row);
        },
        v, m);
    return last * outputs;
}();

TEST_CASE("the solvers and their derivatives give what JAX's do") {
    Recorded jax(0);
    jax.check_with_jacobians("solve", weft::solve(a, weft::slice<1, 0, 2>(m)), a, m);
    jax.check_with_jacobians("solve_vector", weft::solve(m, v), m, v);
    jax.check_with_jacobians("lower", weft::triangular_solve(m, v), m, v);
    jax.check_with_jacobians(
        "upper", weft::triangular_solve(m, weft::transpose(m), weft::upper_triangle), m);
    jax.check_with_jacobians("inverse", weft::inverse(a), a);
    jax.check_with_jacobians("cholesky", weft::cholesky(positive_definite(a) + a / 8_w), a);
    jax.check_with_jacobians("log_determinant", weft::log_determinant(a), a);
    jax.check_all_taken();
}

TEST_CASE("so do atan2, sort, einsum, irfft and loops") {
    Recorded jax(1);
    jax.check_with_jacobians("atan2", weft::atan2(m, v), m, v);
    jax.check_with_jacobians("sort", weft::sort<0>(m), m);
    jax.check_with_jacobians("einsum", weft::einsum<"bij,jk,i->kb">(a, m, v), a, m, v);
    jax.check_with_jacobians("einsum_diagonal", weft::einsum<"bii, ij -> bi">(a, m), a, m);
    jax.check_with_jacobians("einsum_implied", weft::einsum<"...ij,...ki">(a, m), a, m);
    jax.check_with_jacobians("irfft", weft::irfft<5>(weft::slice<1, 0, 2>(m)), m);
    jax.check_with_jacobians("while_loop", settle(v), v, m);
    jax.check_with_jacobians("scan", recurred, v, m);
    jax.check_all_taken();
}

TEST_CASE("transformations nest as JAX's do") {
    Recorded jax(2);
    // Forward mode over reverse mode, and reverse mode twice.
    constexpr auto slope = weft::gradient(settle(v), v);
    jax.check("hessian_of_while",
              (weft::hessian(settle(v), v) +
               weft::vmap([=](auto row) { return weft::gradient(slope * row, v); },
                          weft::one_hot<3, double>(weft::iota<3>()))) /
                  2_w);
    jax.check("hessian_of_scan", weft::hessian(recurred, v));
    jax.check("hessian_of_solvers",
              weft::hessian(weft::log_determinant(m) +
                                weft::sum(weft::solve(weft::cholesky(positive_definite(m)), v)),
                            m));
    jax.check("vmap_of_while", weft::vmap([](auto row) { return settle(row); }, m));
    jax.check(
        "vmap_of_jacobian",
        weft::vmap(
            [](auto s, auto row) { return weft::jacobian(weft::solve(s, weft::sin(row)), row); }, a,
            weft::slice<0, 0, 2>(m)));
    constexpr auto of_rows = [](auto s) {
        return weft::vmap([](auto row) { return weft::tanh(weft::matmul(row, v)); }, s);
    };
    jax.check("jacobian_of_vmap", weft::jacobian(weft::vmap(of_rows, a), v));
    jax.check_all_taken();
}

}  // namespace transforms_test::jax
