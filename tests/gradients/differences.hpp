// The derivatives and the batched form of every differentiable op.
#pragma once

#include "gradients/support.hpp"

namespace gradients_test {

TEST_CASE("elementwise ops pass finite differences") {
    // clang-format off
    check_derivatives(generic_point(),
        op("add", x + mirrored),
        op("subtract", -x - mirrored),
        op("multiply", x * mirrored),
        op("divide", mirrored / positive),
        op("pow", weft::pow(positive, mirrored)),
        op("abs", weft::abs(x)),
        op("maximum", weft::maximum(x, mirrored)),
        op("minimum", weft::minimum(x, mirrored)),
        op("where", weft::where(x > 0_w, x, mirrored)),
        op("exp", weft::exp(x)),
        op("expm1", weft::expm1(x)),
        op("log", weft::log(positive)),
        op("log1p", weft::log1p(positive)),
        op("sqrt", weft::sqrt(positive)),
        op("rsqrt", weft::rsqrt(positive)),
        op("tanh", weft::tanh(x)),
        op("sin", weft::sin(x)),
        op("cos", weft::cos(x)),
        op("erf", weft::erf(x)),
        op("relu", weft::relu(x)),
        op("relu6", weft::relu6(x * 5_w)),
        op("leaky_relu", weft::leaky_relu(x)),
        op("elu", weft::elu(x)),
        op("sigmoid", weft::sigmoid(x)),
        op("softplus", weft::softplus(x)),
        op("silu", weft::silu(x)),
        op("gelu", weft::gelu(x)));
    // clang-format on
}

TEST_CASE("products and ops that move elements pass finite differences") {
    constexpr auto matrix = weft::gather(x, 1_w);
    // clang-format off
    check_derivatives(generic_point(),
        op("batched matmul", weft::matmul(x, mirrored)),
        op("matmul by one matrix", weft::matmul(x, matrix)),
        op("broadcast matmul", weft::matmul(matrix, x)),
        op("transpose", weft::transpose<1, 2, 0>(x)),
        op("broadcast_to", weft::broadcast_to<2, 2, 9>(weft::reshape<2, 1, -1>(x))),
        op("slice", weft::slice<1, 1>(x)),
        op("concat", weft::concat<1>(x, mirrored)),
        op("gather", weft::gather<1>(x, weft::constant<int>(2_w, 0_w, 2_w))));
    // clang-format on
}

TEST_CASE("reductions and losses pass finite differences") {
    constexpr auto labels = weft::reshape<2, 3>(weft::constant<int>(0_w, 2_w, 1_w, 1_w, 0_w, 2_w));
    // clang-format off
    check_derivatives(generic_point(),
        op("sum", weft::sum<1>(x)),
        op("mean", weft::mean<0, 2>(x)),
        op("max", weft::max<-1>(x)),
        op("min", weft::min<0>(x)),
        op("softmax", weft::softmax(x)),
        op("log_softmax", weft::log_softmax(x)),
        op("sparse cross-entropy", weft::sparse_softmax_cross_entropy(x, labels)),
        op("dense cross-entropy", weft::softmax_cross_entropy(x, mirrored)),
        op("sigmoid cross-entropy", weft::sigmoid_cross_entropy(x, mirrored)),
        op("mean squared error", weft::mean_squared_error(x, mirrored)));
    // clang-format on
}

TEST_CASE("prod passes finite differences, with zeros too") {
    const Point zeros{2, 0, 3, 0, 1.5, 0, 0, 0, 0, 1, -2, 0.5, 0, -1, 2, 3, 0, 0};
    for (const Point& point : {generic_point(), zeros}) {
        // The 1 keeps the upstream gradient from vanishing with the product.
        check_derivatives(point, op("last axis", weft::prod<2>(x) + 1_w),
                          op("middle axis", weft::prod<1>(x) + 1_w));
    }
}

TEST_CASE("attention and Fourier transforms pass finite differences") {
    constexpr auto heads = weft::reshape<1, 3, 2, 3>(x);
    constexpr auto others = weft::reshape<1, 3, 2, 3>(mirrored);
    check_derivatives(generic_point(),
                      op("attention", weft::attention(heads, others, heads, x, weft::causal_mask)),
                      op("rfft", weft::rfft(weft::reshape<3, 6>(x))));
}

/// A small recurrent net over the rows of `x`, whose weights come from `x` too.
inline constexpr auto recur = [](auto state, auto row) {
    const auto mixed = weft::matmul(state, weft::sum<0>(mirrored)) + row;
    const auto next = weft::cond(weft::sum(row) > 0.1_w, weft::tanh(mixed), weft::sin(mixed) * row);
    return weft::list(next, state * next);
};

TEST_CASE("scan and cond pass finite differences") {
    constexpr auto both = weft::scan<1>(recur, weft::sum<2>(x), x);
    constexpr auto backward = weft::reverse_scan(
        [](auto product, auto item) { return product * item; }, weft::sum<0>(x), positive);
    check_derivatives(generic_point(), op("outputs", weft::get<1>(both)),
                      op("last carry", weft::get<0>(backward)));
}

}  // namespace gradients_test
