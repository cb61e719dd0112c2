#pragma once

#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/same_node.hpp"
#include "support/text.hpp"

namespace layers_test {

using namespace weft::literals;
using weft::Tensor;
using Texts = std::vector<std::string>;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 2>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 3>(weft::relu), weft::dense<"out", 1>());

template <class... V>
Texts describe(weft::List<V...>) {
    return {text_of(V{})...};
}

template <class... V>
Texts names(weft::List<V...>) {
    return {std::string(V::name.view())...};
}

TEST_CASE("dense owns a kernel and a bias") {
    CHECK(describe(weft::trainable_variables(model(x))) ==
          Texts{"hidden/kernel: float[2, 3]", "hidden/bias: float[3]", "out/kernel: float[3, 1]",
                "out/bias: float[1]"});
    CHECK(names(weft::trainable_variables<"out">(model(x))) == Texts{"out/kernel", "out/bias"});
    CHECK(names(weft::trainable_variables(weft::dense<"d", 1>(
              weft::linear, weft::ones, weft::no_bias)(x))) == Texts{"d/kernel"});
    STATIC_REQUIRE(same_node(weft::variable_named<"out/bias">(model(x)),
                             weft::variable<"out/bias", float, 1>(0_w)));
    STATIC_REQUIRE(weft::trainable_variables(model(x), model(x * 2_w)).size() == 4);
}

TEST_CASE("one model serves a batch, a single example and a sequence") {
    constexpr auto one = weft::placeholder<"one", float, 2>();
    constexpr auto steps = weft::placeholder<"steps", float, weft::dynamic, weft::dim<"time">, 2>();
    weft::Session<model(x)> session;
    const auto [w1, b1, w2, b2] = weft::trainable_variables(model(x));
    session[w1].assign({1, -1, 2, 0, 1, 1});
    session[b1].assign({0, 0, -1});
    session[w2].assign({1, 10, 100});
    session[b2].assign({0.5});

    Tensor<float, weft::dynamic, weft::dim<"time">, 2> sequence(1, 2);
    sequence.array() << 1, 2, 3, -4;
    const auto [batch, single, over_time] = session.run(
        model(x), model(one), model(steps), x = {1, 2}, one = {3, -4}, steps = sequence);
    CHECK(batch == Tensor<float, 1, 1>{311.5});
    CHECK(single == Tensor<float, 1>{103.5});
    CHECK(over_time == Tensor<float, 1, 2, 1>{311.5, 103.5});
}

TEST_CASE("scope and repeat prefix the names in any callable") {
    constexpr auto block = [](auto h) {
        return h +
               weft::relu(weft::matmul(h, weft::variable<"w", float, 2, 2>(weft::glorot_uniform)));
    };
    constexpr auto stem = weft::dense<"stem", 2>(weft::linear, weft::ones, weft::no_bias)(x);
    constexpr auto deep = weft::scope<"net">(weft::repeat<3>(block))(stem);
    CHECK(names(weft::trainable_variables(deep)) ==
          Texts{"stem/kernel", "net/0/w", "net/1/w", "net/2/w"});
    STATIC_REQUIRE(
        same_node(weft::scope<"a">(weft::dense<"d", 2>())(x), weft::dense<"a/d", 2>()(x)));
    STATIC_REQUIRE(same_node(weft::repeat<0>(block)(x), x));

    weft::Session<deep> session;
    const auto [first, second, third] = session.run(weft::trainable_variables<"net/">(deep));
    CHECK((first != second && second != third));
}

TEST_CASE("a scope leaves its arguments and placeholders alone") {
    constexpr auto shared = weft::variable<"shared", float>(1_w);
    constexpr auto layer = [](auto h, auto extra) {
        return h * weft::variable<"own", float>(2_w) + extra + x;
    };
    constexpr auto own = weft::variable<"0/own", float>(2_w);
    STATIC_REQUIRE(same_node(weft::repeat<1>(layer)(x, shared), x * own + shared + x));
}

template <int Depth>
constexpr auto nested(auto skip) {
    if constexpr (Depth == 0) {
        return skip;
    } else {
        return weft::scope<"level">([=](auto h) { return nested<Depth - 1>(h) - skip; })(skip *
                                                                                         2_w);
    }
}

TEST_CASE("an inner scope may capture an outer one's argument") {
    STATIC_REQUIRE(same_node(nested<2>(x), (x * 2_w * 2_w - x * 2_w) - x));
}

TEST_CASE("a scope keeps the order of writes") {
    constexpr auto counting = [](auto h) {
        constexpr auto calls = weft::variable<"calls", float>(0_w);
        return weft::after(calls.assign_add(1_w), h * calls);
    };
    constexpr auto out = weft::repeat<2>(counting)(weft::scalar<1.0f>);
    weft::Session<out> session;
    CHECK(session.run(out) == 1);
    CHECK(session.run(out) == 4);
}

struct Doubling {
    constexpr auto operator()(auto h) const { return h; }
    constexpr auto operator()(auto h, decltype(weft::training)) const { return h * 2_w; }
};

TEST_CASE("the training mode reaches the layers that take it") {
    constexpr auto net = weft::sequential(weft::repeat<1>(Doubling{}),
                                          weft::scope<"s">(weft::leaky_relu), weft::relu);
    STATIC_REQUIRE(same_node(net(x), weft::relu(weft::leaky_relu(x))));
    STATIC_REQUIRE(same_node(net(x, weft::training), weft::relu(weft::leaky_relu(x * 2_w))));
    STATIC_REQUIRE(same_node(model(x, weft::training), model(x)));
}

TEST_CASE("flatten keeps the first axis") {
    CHECK(text_of(weft::flatten()(weft::placeholder<"p", float, weft::dynamic, 4, 5>())) ==
          "reshape: float[batch, 20]");
}

TEST_CASE("assign copies one network into another") {
    constexpr auto online = weft::scope<"online">(model)(x);
    constexpr auto target = weft::scope<"target">(model)(x);
    constexpr auto from = weft::trainable_variables(online);
    constexpr auto to = weft::trainable_variables(target);
    weft::Session<online, target> session;
    const auto weights = session.run(from);
    CHECK(session.run(to) != weights);
    session.run(weft::assign(to, from));
    CHECK(session.run(to) == weights);
}

}  // namespace layers_test
