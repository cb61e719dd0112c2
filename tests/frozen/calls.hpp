#pragma once

#include <array>
#include <limits>
#include <span>
#include <vector>

#include "frozen/support.hpp"

namespace frozen_tests::calls {

TEST_CASE("A model frozen for one row takes one example of a dynamic batch") {
    Network session;
    auto model = weft::freeze<1>(session, logits);
    static_assert(std::same_as<decltype(model), weft::Frozen<1, logits>>);
    const auto input = noise(3, 1);
    static_assert(
        std::same_as<decltype(model(features = input)), const weft::Tensor<float, 1, 2>&>);

    const auto expected = session.run(logits, features = input);
    CHECK(is_close(model(features = input), expected));
    CHECK(model.status().ok());

    SECTION("its weights are its own") {
        session[weft::variable_named<"out/bias">(logits)].assign({5.F, 5.F});
        CHECK(is_close(model(features = input), expected));
    }
    SECTION("a second example is refused, with NaN for a result") {
        const auto two = noise(6, 1);
        for (const float& score : model(features = two)) CHECK(is_nan(score));
        CHECK(model.status().code == Code::wrong_size);
        CHECK(model.status().message() == "weft: the size 6 does not fit 'features'");
    }
}

TEST_CASE("A failed call gives no class and no mask that could pass for one") {
    const Network session;
    const auto three = noise(9, 1);
    auto model = weft::freeze<2>(session, weft::argmax<1>(logits), logits > 0_w);
    const auto& [classes, mask] = model(features = three);
    CHECK(model.status().code == Code::too_many_rows);
    CHECK(std::ranges::count(classes, std::numeric_limits<int>::min()) == 2);
    CHECK(mask.empty());

    CHECK(allocations_in([&] { model(features = std::span(three).first(6)); }) == 0);
    CHECK(mask.size() == 4);
}

TEST_CASE("A frozen model takes any number of rows up to its limit, and allocates for none") {
    Network session;
    const auto original = weft::freeze<40>(session, logits);
    auto model = original;
    for (const std::size_t rows : {1U, 40U, 0U, 7U, 40U}) {
        CAPTURE(rows);
        const auto input = noise(3 * rows, 2);
        const auto expected = session.run(logits, features = input);
        std::vector<float> output(2 * rows + 1, 9.F);
        const decltype(model)::Result* kept = nullptr;
        weft::Status status;
        CHECK(allocations_in([&] {
                  status = model(features = input, weft::into(logits, output));
                  kept = &model(features = input);
                  model.reset();
              }) == 0);
        CHECK(status.ok());
        CHECK(is_close(std::span(output).first(2 * rows), expected));
        CHECK(output.back() == 9.F);
        CHECK(kept->extent(0) == rows);
        CHECK(is_close(*kept, expected));
    }
}

TEST_CASE("Sizes that do not fit set a frozen call's status") {
    const Network session;
    auto model = weft::freeze<40>(session, logits);
    std::vector<float> output(4);
    const auto status_for = [&](const std::vector<float>& input) {
        weft::Status status;
        CHECK(allocations_in(
                  [&] { status = model(features = input, weft::into(logits, output)); }) == 0);
        return status;
    };
    CHECK(status_for(noise(3 * 41, 3)).message() ==
          "weft: the size 'batch' is 41, but the model was frozen for at most 40");
    CHECK(status_for(noise(4, 3)).code == Code::wrong_size);
    CHECK(status_for(noise(9, 3)).code == Code::wrong_size);
    CHECK(output == std::vector<float>(4));
    CHECK(status_for(noise(6, 3)).ok());
}

TEST_CASE("A frozen call reads a column-major matrix") {
    Network session;
    auto model = weft::freeze<40>(session, logits);
    const auto input = noise(12, 4);
    const Eigen::MatrixXf matrix =
        Eigen::Map<const Eigen::MatrixXf>(input.data(), 3, 4).transpose();
    CHECK(is_close(model(features = matrix), session.run(logits, features = input)));
}

constexpr auto point = weft::placeholder<"point", float, weft::dynamic, 2>();
constexpr auto swapped = weft::concat<1>(weft::slice<1, 1>(point), weft::slice<1, 0, 1>(point));
constexpr auto doubled = point * 2_w;

TEST_CASE("A frozen call may overwrite its own input") {
    weft::Frozen<8, doubled, swapped> model;
    std::vector<float> block{1, 2, 3, 4};

    SECTION("in the caller's buffer") {
        std::vector<float> other(4);
        CHECK(model(point = block, weft::into(doubled, block), weft::into(swapped, other)).ok());
        CHECK(block == std::vector<float>{2, 4, 6, 8});
        CHECK(other == std::vector<float>{2, 1, 4, 3});
    }
    SECTION("in the last result") {
        const auto& [twice, mirrored] = model(point = std::get<0>(model(point = block)));
        CHECK(is_close(twice, std::array{4.F, 8.F, 12.F, 16.F}, 0));
        CHECK(is_close(mirrored, std::array{4.F, 2.F, 8.F, 6.F}, 0));
    }
    SECTION("but two results cannot share a buffer") {
        CHECK(model(point = block, weft::into(doubled, block), weft::into(swapped, block)).code ==
              Code::buffers_overlap);
        CHECK(block == std::vector<float>{1, 2, 3, 4});
    }
}

constexpr auto draw = weft::random_uniform<"draw", float, 3>();

TEST_CASE("A frozen model draws as a new Session with its seed does, and starts again on reset") {
    weft::Session<draw> session{{.seed = 7}};
    auto model = weft::freeze(session, draw);
    const auto first = session.run(draw);
    CHECK(model() == first);
    CHECK(model() == session.run(draw));
    model.reset();
    CHECK(model() == first);
}

}  // namespace frozen_tests::calls
