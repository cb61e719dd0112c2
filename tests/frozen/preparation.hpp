#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "frozen/support.hpp"

namespace frozen_tests::preparation {

/// How many nodes of one op a frozen call computes.
template <std::size_t Rows, auto Fetch>
constexpr int computed(std::string_view op) {
    using Blueprint = weft::detail::frozen::Blueprint<Rows, std::remove_cv_t<decltype(Fetch)>>;
    constexpr const auto& table = Blueprint::TheModel::Plan::table;
    int count = 0;
    for (int r = 0; r < table.first_fetch; ++r) {
        if (table.rows.at[r].is_live && table.rows.at[r].node->op == op) ++count;
    }
    return count;
}

constexpr auto dense_output = weft::dense<"dense", 7>()(features);
constexpr auto normalised = weft::batch_norm<"norm">()(dense_output);

TEST_CASE("Freezing folds batch normalisation into the product before it") {
    CHECK(computed<8, normalised>("rsqrt") == 0);
    CHECK(computed<8, normalised>("multiply") == 0);
    CHECK(computed<8, normalised>("add") == 1);

    weft::Session<normalised> session;
    session[weft::variable_named<"dense/bias">(normalised)].assign(noise(7, 1));
    session[weft::variable_named<"norm/gamma">(normalised)].assign(noise(7, 2));
    session[weft::variable_named<"norm/beta">(normalised)].assign(noise(7, 3));
    session[weft::variable_named<"norm/moving_mean">(normalised)].assign(noise(7, 4));
    const auto input = noise(3 * 5, 5);
    CHECK(is_close(weft::freeze<8>(session, normalised)(features = input),
                   session.run(normalised, features = input)));

    SECTION("unless the product has another use") {
        constexpr auto residual = normalised + dense_output;
        CHECK(computed<8, residual>("matmul") == 1);
        CHECK(computed<8, residual>("multiply") == 1);
        CHECK(computed<8, residual>("rsqrt") == 0);
    }
}

// Wide enough for strips with a remainder, and then narrow enough to be transposed.
constexpr auto codes = weft::placeholder<"codes", float, weft::dynamic, 70>();
constexpr auto tied = weft::variable<"tied", float, 301, 70>(weft::glorot_uniform);
constexpr auto wide = weft::matmul(codes, weft::matrix_transpose(tied));
constexpr auto narrow = weft::dense<"narrow", 2>()(wide);

TEST_CASE("Freezing packs and transposes weights once") {
    using weft::detail::frozen::Packing;
    using Weights = decltype(weft::matrix_transpose(tied));
    CHECK(weft::detail::frozen::packing_for<decltype(codes), Weights>() == Packing::strips);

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

}  // namespace frozen_tests::preparation
