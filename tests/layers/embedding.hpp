#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include <weft/core/draws.hpp>
#include <weft/flow/cond.hpp>
#include <weft/nn/embedding.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/plan/plan.hpp>

#include "layers/support.hpp"
#include "support/allocations.hpp"

namespace layers_test::embedding {

inline constexpr auto words = placeholder<"words", int, 2, 3>();
inline constexpr auto extra = placeholder<"extra", std::uint8_t, 2>();

inline constexpr auto gain = weft::variable<"gain", float>(1_w);

template <weft::Name Label>
inline constexpr auto layer = weft::embedding<Label, 7, 5>();
template <weft::Name Label>
inline constexpr auto squares = weft::sum(weft::square(layer<Label>(words)));

// One table is looked up twice, and shares a norm with a dense gradient. Another is also used
// whole.
inline constexpr auto mixed_loss = squares<"adamw"> * gain + weft::sum(layer<"adamw">(extra));
inline constexpr auto tied_loss =
    squares<"tied"> + weft::sum(weft::variable_named<"tied/embeddings">(squares<"tied">));

inline constexpr auto train_all =
    weft::group(weft::sgd(0.1_w).clip_value(0.75_w).minimize(squares<"sgd">),
                weft::adagrad(0.1_w).minimize(squares<"adagrad">),
                weft::sgd(0.1_w, 0.8_w).minimize(squares<"dense_momentum">),
                weft::rmsprop(0.1_w).minimize(squares<"dense_rmsprop">),
                weft::adamw(0.1_w, 0.2_w).minimize(squares<"dense_adamw">),
                weft::sgd(0.1_w, 0.8_w, weft::nesterov)
                    .lazy_rows()
                    .clip_norm(2_w)
                    .minimize(squares<"nesterov">),
                weft::rmsprop(0.1_w, 0.8_w, 0.7_w, 0.01_w, weft::centered)
                    .lazy_rows()
                    .minimize(squares<"rmsprop">),
                weft::adamw(0.1_w, 0.2_w).clip_global_norm(2_w).lazy_rows().minimize(mixed_loss),
                weft::sgd(0.1_w, 0.8_w).lazy_rows().minimize(tied_loss));

TEST_CASE("each optimizer takes Keras's step on a table, and a lazy one only on the rows used") {
    constexpr auto weights = weft::trainable_variables(train_all);
    auto sections = reference::load("embedding");
    REQUIRE(sections.size() > 1);

    tested::Session<train_all> session;
    const auto start = sections[0].take("table").as<float>();
    const auto for_each_weight = [&]<class... V>(weft::List<V...>, auto visit) {
        (visit(V{}), ...);
    };
    for_each_weight(weights, [&]<class V>(V weight) {
        if constexpr (V::rank == 2) session[weight].assign(start);
    });
    for (std::size_t i = 1; i < sections.size(); ++i) {
        Section& section = sections[i];
        session.run(train_all, words = section.take("words").as<int>(),
                    extra = section.take("extra").as<std::uint8_t>());
        for_each_weight(weights, [&]<class V>(V weight) {
            section.check(std::string(V::name.view()), session[weight].read(), 1e-5);
        });
        section.check_all_taken();
    }
}

// Each use of a row adds 1 to it. The divisor is something else that can fail.
inline constexpr auto uses = placeholder<"uses", int, dynamic>();
inline constexpr auto divisor = placeholder<"divisor", int>();
inline constexpr auto tally = weft::variable<"tally", float, 1000>(0_w);
inline constexpr auto total = weft::sum(weft::embedding_lookup(tally, uses));
inline constexpr auto count_uses = weft::sgd(1_w).minimize(-total);

// Neither the table's gradient nor a copy of any variable is made.
inline constexpr auto with_momentum = weft::sgd(1_w, 0.5_w).lazy_rows().minimize(-total);
inline constexpr auto if_positive = weft::cond(divisor > 0_w, with_momentum);
inline constexpr auto plan = weft::plan_of(if_positive);
static_assert(!weft::plan_of(count_uses).computes(weft::gradient(-total, tally)));
static_assert(plan.writes_in_place(tally));
static_assert(plan.writes_in_place(weft::variable_named<"sgd/tally/momentum">(with_momentum)));

struct Fixture {
    tested::Session<with_momentum> session;

    /// The total that the call saw.
    float count(const std::vector<int>& rows, int by = 1) {
        return std::get<1>(
            session.run(count_uses, total, 1_w / divisor, uses = rows, divisor = by));
    }

    std::vector<float> tallies() {
        const auto all = session[tally].read();
        return {all.begin(), all.end()};
    }
};

TEST_CASE_METHOD(Fixture, "an update of rows sums repeats, after the call has read the old rows") {
    weft::detail::Draws draws(1, 2);
    std::vector<float> expected(1000);
    for (const std::size_t size : {0U, 1U, 2U, 700U, 33U, 3000U}) {
        std::vector<int> rows(size);
        float before = 0;
        for (int& row : rows)
            row = static_cast<int>(draws.below(std::min<std::size_t>(size, 1000)));
        for (const int row : rows) before += expected[static_cast<std::size_t>(row)];
        for (const int row : rows) ++expected[static_cast<std::size_t>(row)];
        CHECK(count(rows) == before);
        CHECK(tallies() == expected);
    }
    const std::vector<int> rows{5, 5, 999};
    tested::check_no_allocation(allocations_in([&] { count(rows); }));
}

TEST_CASE_METHOD(Fixture, "a failed step changes no row") {
    CHECK_THROWS_MATCHES(count({1, 1000}), weft::InvalidArgumentError,
                         MessageContains("embedding_lookup: index 1000 is outside [0, 1000)"));
    CHECK_THROWS_AS(count({1, -1}), weft::InvalidArgumentError);
    CHECK_THROWS_AS(count({1, 2}, 0), weft::InvalidArgumentError);
    CHECK(tallies() == std::vector<float>(1000));
}

TEST_CASE_METHOD(Fixture, "an update of rows is one atomic step") {
    constexpr int calls = 200;
    std::vector<float> seen(2 * calls);
    const auto work = [&](std::size_t first) {
        for (std::size_t i = first; i < seen.size(); i += 2) seen[i] = count({3, 998});
    };
    std::thread other(work, 1);
    work(0);
    other.join();
    std::sort(seen.begin(), seen.end());
    std::vector<float> expected(seen.size());
    std::generate(expected.begin(), expected.end(), [next = -2.0F]() mutable { return next += 2; });
    CHECK(seen == expected);
}

TEST_CASE_METHOD(Fixture, "updates of rows add up, and wait while the old table is needed") {
    constexpr auto both = weft::group(count_uses, weft::sgd<"again">(2_w).minimize(-total));
    constexpr auto growth = weft::sum(weft::after(both, tally) - tally);
    static_assert(!weft::plan_of(growth).writes_in_place(tally));

    count({7});
    CHECK(session.run(growth, uses = {4, 9, 4}) == 9);
    std::vector<float> expected(1000);
    expected[4] = 6;
    expected[7] = 1;
    expected[9] = 3;
    CHECK(tallies() == expected);
}

TEST_CASE_METHOD(Fixture, "an update of rows in an untaken branch does nothing") {
    session.run(if_positive, uses = std::vector{2}, divisor = 1);
    session.run(if_positive, uses = std::vector{2, -1}, divisor = 0);
    session.run(if_positive, uses = std::vector{2}, divisor = 1);
    CHECK(tallies()[2] == 2.5F);
}

}  // namespace layers_test::embedding
