// Which variables an optimizer changes, and which it adds.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <tuple>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/reference.hpp"
#include "support/tested.hpp"

namespace training_test::variables {

using namespace weft::literals;

inline constexpr auto a = weft::variable<"first/a", double>(2_w);
inline constexpr auto b = weft::variable<"second/b", double>(3_w);
inline constexpr auto step = weft::variable<"step", std::int64_t>(0_w);

TEST_CASE("two optimizers see one view of a graph, and each counts its own step") {
    static constexpr auto loss = a * b;
    static constexpr auto train_a = weft::sgd(0.5_w).minimize(loss, weft::list(a), step);
    static constexpr auto train_b =
        weft::sgd(0.25_w).minimize(loss, weft::trainable_variables<"second/">(loss), step);
    constexpr auto state = weft::list(a, b, step);
    tested::Session<train_a, train_b> session;
    CHECK(std::get<2>(session.run(train_a, train_b, state)) == std::tuple(0.5, 2.5, 2));
    CHECK(std::get<1>(session.run(train_a, state)) == std::tuple(-0.75, 2.5, 3));
}

TEST_CASE("AdamW decays only the trainable variables that a gradient reaches") {
    static constexpr auto fixed = weft::variable<"fixed", double>(5_w, weft::untrainable);
    static constexpr auto train =
        weft::adamw(0.1_w, 0.5_w, 0.9_w, 0.999_w, 0_w).minimize(a * weft::stop_gradient(b) * fixed);
    tested::Session<train> session;
    const auto [done, trained, stopped, untrained] = session.run(train, a, b, fixed);
    reference::check_elements(trained, {2 - 0.1 * 0.5 * 2 - 0.1});
    CHECK(stopped == 3);
    CHECK(untrained == 5);
}

TEST_CASE("one optimizer trains variables of both real types") {
    static constexpr auto narrow = weft::variable<"narrow", float>(4_w);
    static constexpr auto rate = weft::variable<"rate", float>(2_w, weft::untrainable);
    static constexpr auto train =
        weft::sgd(rate).clip_global_norm(1_w).minimize(a * 3_w + weft::cast<double>(narrow) * 4_w);
    tested::Session<train> session;
    const auto [done, wide_value, narrow_value] = session.run(train, a, narrow);
    reference::check_elements(wide_value, {2 - 2 * 0.6});
    reference::check_elements(narrow_value, {4 - 2 * 0.8});
}

using Names = std::set<std::string_view>;

/// The names of the variables that an optimizer adds in order to train `a`.
Names state_of(auto optimizer) {
    const auto train = optimizer.minimize(weft::square(a));
    static_assert(decltype(weft::trainable_variables(train))::size() == 1);
    Names names = []<class... V>(weft::List<V...>) {
        return Names{V::name.view()...};
    }(weft::detail::upstream_variables<decltype(optimizer.minimize(weft::square(a)))>());
    names.erase("first/a");
    return names;
}

TEST_CASE("optimizer state keeps the names that checkpoints hold") {
    CHECK(state_of(weft::sgd()).empty());
    CHECK(state_of(weft::sgd(0.1_w, 0.9_w)) == Names{"sgd/first/a/momentum"});
    CHECK(state_of(weft::rmsprop()) == Names{"rmsprop/first/a/mean_square"});
    CHECK(state_of(weft::rmsprop(0.1_w, 0.9_w, 0.5_w, 1e-7_w, weft::centered)) ==
          Names{"rmsprop/first/a/mean", "rmsprop/first/a/mean_square", "rmsprop/first/a/momentum"});
    CHECK(state_of(weft::adagrad()) == Names{"adagrad/first/a/accumulator"});
    CHECK(state_of(weft::adam()) == Names{"adam/first/a/m", "adam/first/a/v", "adam/first/a/step"});
    CHECK(state_of(weft::adamw<"own">()) ==
          Names{"own/first/a/m", "own/first/a/v", "own/first/a/step"});
}

}  // namespace training_test::variables
