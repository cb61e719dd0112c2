#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "frozen/support.hpp"

namespace frozen_tests::preparation {

template <std::size_t Rows, auto... Fetches>
using ModelOf =
    typename weft::detail::frozen::Specification<Rows,
                                                 std::remove_cv_t<decltype(Fetches)>...>::TheModel;

/// How many nodes of one op a plan computes.
template <class Plan>
constexpr int count(std::string_view op) {
    int found = 0;
    for (int r = 0; r < Plan::table.first_fetch; ++r) {
        if (Plan::table.instructions.at[r].is_live && Plan::table.instructions.at[r].node->op == op)
            ++found;
    }
    return found;
}

// Random statistics, so that a misplaced channel shows.
template <weft::Name Label>
constexpr auto norm =
    weft::batch_norm<Label>(0.99_w, 1e-3_w, weft::glorot_uniform, weft::glorot_uniform);

// Wide enough for panels with a remainder, and then narrow enough to be transposed.
constexpr auto codes = weft::placeholder<"codes", float, weft::dynamic, 70>();
constexpr auto tied = weft::variable<"tied", float, 301, 70>(weft::glorot_uniform);
constexpr auto bias = weft::variable<"bias", float, 301>(weft::glorot_uniform);
constexpr auto sums = weft::matmul(codes, weft::matrix_transpose(tied)) + bias;
constexpr auto wide = norm<"norm">(sums);
constexpr auto narrow = weft::dense<"narrow", 2>()(wide);

TEST_CASE("Freezing packs weights once, and folds batch normalisation into them") {
    using Model = ModelOf<20, wide, narrow>;
    CHECK(count<Model::Preparation>("pack_panels") == 1);
    CHECK(count<Model::Plan>("transpose") == 0);
    CHECK(count<Model::Plan>("rsqrt") == 0);
    CHECK(count<Model::Plan>("multiply") == 0);
    CHECK(count<Model::Plan>("add") == 2);

    weft::Session<narrow> session;
    auto model = weft::freeze<20>(session, wide, narrow);
    for (const std::size_t rows : {1U, 5U, 20U}) {
        const auto input = noise(70 * rows, 6);
        const auto [expected_wide, expected_narrow] = session.run(wide, narrow, codes = input);
        const auto& [frozen_wide, frozen_narrow] = model(codes = input);
        CHECK(is_close(frozen_wide, expected_wide));
        CHECK(is_close(frozen_narrow, expected_narrow));
    }
    CHECK(sizeof(model) < 1024);
}

TEST_CASE("Freezing for one row packs every product for it, with batch normalisation folded in") {
    using Model = ModelOf<1, narrow>;
    CHECK(count<Model::Preparation>("pack_for_row") == 2);
    CHECK(count<Model::Plan>("multiply") == 0);

    weft::Session<narrow> session;
    const auto input = noise(70, 6);
    CHECK(is_close(weft::freeze<1>(session, narrow)(codes = input),
                   std::get<1>(session.run(wide, narrow, codes = input))));
}

// Too large for the first-level cache, so a Session packs it too, for a batch.
constexpr auto steps = weft::placeholder<"steps", float, weft::dynamic, 2, 1>();
constexpr auto summary = weft::lstm<"summary", 48>()(steps);

TEST_CASE("Freezing for one row packs a recurrent kernel once, for a single sequence") {
    CHECK(count<ModelOf<1, summary>::Preparation>("pack_gates") == 1);
    weft::Session<summary> session;
    const auto input = noise(2, 9);
    CHECK(is_close(weft::freeze<1>(session, summary)(steps = input),
                   session.run(summary, steps = input)));
}

TEST_CASE("A product with another use keeps its weights") {
    using Plan = ModelOf<20, wide, sums>::Plan;
    CHECK(count<Plan>("matmul") == 1);
    CHECK(count<Plan>("multiply") == 1);
    CHECK(count<Plan>("rsqrt") == 0);
}

constexpr auto signal = weft::placeholder<"signal", float, 2, 5, 4>();
constexpr auto enlarged =
    norm<"up/norm">(weft::conv1d_transpose<"up", 6, 3>(weft::stride<2>, weft::groups<2>)(signal));

TEST_CASE("Freezing folds and packs a transposed convolution in groups") {
    using Model = ModelOf<1, enlarged>;
    CHECK(count<Model::Preparation>("pack_conv") == 1);
    CHECK(count<Model::Plan>("multiply") == 0);

    weft::Session<enlarged> session;
    const auto input = noise(2 * 5 * 4, 7);
    CHECK(is_close(weft::freeze(session, enlarged)(signal = input),
                   session.run(enlarged, signal = input)));
}

}  // namespace frozen_tests::preparation
