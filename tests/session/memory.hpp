#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <weft/weft.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace memory_test {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 40>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto noisy = x + weft::random_normal<"noise", float, weft::dynamic, 40>();
constexpr auto logits = weft::dense<"out", 5>()(weft::dense<"hidden", 70>(weft::relu)(noisy));
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::adam().minimize(loss);

TEST_CASE("after warm-up, a call allocates only its large results") {
    const Eigen::MatrixXf needs_a_copy = Eigen::MatrixXf::Ones(100, 40);
    const std::vector<int> labels(100, 1);
    std::vector<float> out(500);
    weft::Session<train> session;
    const auto step = [&](int rows) {
        return allocations_in([&] {
            session.run(train, loss, x = needs_a_copy.topRows(rows),
                        y = std::span(labels.data(), static_cast<std::size_t>(rows)));
        });
    };
    CHECK(step(100) > 0);
    CHECK(step(100) + step(7) + step(0) + step(100) == 0);

    const auto predict = [&](int rows) {
        return allocations_in([&] { session.run(logits, x = needs_a_copy.topRows(rows)); });
    };
    predict(100);
    CHECK(predict(100) == 1);
    CHECK(predict(1) == 0);
    CHECK(allocations_in(
              [&] { session.run(weft::into(logits, out), x = needs_a_copy.topRows(100)); }) == 0);
}

TEST_CASE("eval reuses its memory too") {
    const std::vector<float> values(4000, 1);
    const auto evaluate = [&] { return weft::eval(weft::sum(weft::softmax(x)), x = values); };
    CHECK(std::abs(evaluate() - 100) < 1e-3f);
    CHECK(allocations_in(evaluate) == 0);
}

}  // namespace memory_test
