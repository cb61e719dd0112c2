#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/weft.hpp>

#include "support/catch.hpp"

namespace plan_test {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 16>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto w = weft::variable<"w", float, 16, 16>(0_w);
constexpr auto u = weft::variable<"u", float, 16, 16>(0_w);
constexpr auto b = weft::variable<"b", float, 16>(0_w);

constexpr auto product = weft::matmul(x, w);
constexpr auto hidden = weft::relu(product + b);
constexpr auto logits = weft::matmul(hidden, u);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));

TEST_CASE("a plan runs only what the fetches need") {
    constexpr auto plan = weft::plan_of(hidden);
    STATIC_REQUIRE(plan.computes(product) && !plan.computes(logits));
    STATIC_REQUIRE(plan.reads(w) && !plan.reads(u) && !plan.writes(w));

    constexpr auto fed = weft::plan_of(logits, hidden = 0);
    STATIC_REQUIRE(fed.computes(logits) && !fed.computes(product) && !fed.reads(w));

    STATIC_REQUIRE(!weft::plan_of(weft::gradient(loss, w)).computes(loss));
    STATIC_REQUIRE(!weft::plan_of(weft::extent<0>(hidden), x = 0).computes(hidden));
}

TEST_CASE("equal expressions are computed once") {
    constexpr auto plan = weft::plan_of(weft::sum(weft::softmax(x)) + weft::max(weft::softmax(x)));
    STATIC_REQUIRE(plan.step_count() == 4);
}

TEST_CASE("equal steps share their code, within a plan and between plans") {
    namespace d = weft::detail;
    constexpr auto deeper = weft::relu(weft::matmul(hidden, u) + b);
    using One = d::Program<d::Planned<d::Ids<hidden.id>, d::Ids<x.id>>>;
    using Two = d::Program<d::Planned<d::Ids<deeper.id>, d::Ids<x.id>>>;
    using Other = d::Program<d::Planned<d::Ids<product.id>, d::Ids<x.id>>>;
    STATIC_REQUIRE(Two::step_count == 2 && Two::cost_models.size() == 1);
    STATIC_REQUIRE(std::is_same_v<One::Code<0>, Two::Code<0>>);
    STATIC_REQUIRE(!std::is_same_v<One::Code<0>, Other::Code<0>>);
}

TEST_CASE("constants are folded, unless a feed replaces a part") {
    constexpr auto two = weft::scalar<2.0f>;
    constexpr auto factor = weft::square(two) / 8_w + weft::cast<float>(weft::extent<1>(x));
    constexpr auto plan = weft::plan_of(x * factor);
    STATIC_REQUIRE(plan.step_count() == 1 && !plan.computes(factor));
    STATIC_REQUIRE(weft::plan_of(x * factor, two = 4).computes(factor));
    CHECK(weft::eval(factor) == 16.5f);
    CHECK(weft::eval(factor, two = 4) == 18);
}

TEST_CASE("an elementwise chain is one loop that stores only what others need") {
    constexpr auto inner = weft::exp(x) * b;
    constexpr auto chain = weft::where(inner > 1_w, weft::tanh(inner), -x);
    constexpr auto plan = weft::plan_of(chain);
    STATIC_REQUIRE(plan.step_count() == 1 && plan.fuses(inner, chain));
    STATIC_REQUIRE(!plan.stores(inner) && plan.buffer_count() == 0);
    STATIC_REQUIRE(weft::plan_of(chain, weft::sum(inner)).stores(inner));
}

TEST_CASE("views, broadcasts and a product's transposes cost no step") {
    STATIC_REQUIRE(
        weft::plan_of(weft::exp(weft::reshape<-1>(weft::stop_gradient(x)))).step_count() == 1);
    STATIC_REQUIRE(weft::plan_of(weft::broadcast_to<16, 16>(b) + w).step_count() == 1);
    STATIC_REQUIRE(
        weft::plan_of(weft::matmul(weft::transpose(w), weft::transpose(u))).step_count() == 1);
}

TEST_CASE("bias and activation are a product's epilogue") {
    constexpr auto plan = weft::plan_of(logits);
    STATIC_REQUIRE(plan.step_count() == 2 && plan.fuses(product, product + b, hidden));
    STATIC_REQUIRE(!plan.stores(product));
}

TEST_CASE("an update is the epilogue of its gradient, which is never stored") {
    constexpr auto plan = weft::plan_of(weft::adam().minimize(loss), loss);
    constexpr auto dw = weft::gradient(loss, w);
    constexpr auto du = weft::gradient(loss, u);
    STATIC_REQUIRE(plan.computes(dw) && !plan.stores(dw) && !plan.stores(du));
    STATIC_REQUIRE(plan.writes_in_place(w) && plan.writes_in_place(u) && plan.writes_in_place(b));

    // The gradient that flows back through `u` needs its old value.
    constexpr auto through_u = *plan.step_of(weft::gradient(loss, hidden));
    STATIC_REQUIRE(plan.depends_on(*plan.step_of(du), through_u));
    STATIC_REQUIRE(!plan.depends_on(*plan.step_of(du), *plan.step_of(dw)));
}

template <int Units>
constexpr bool stores_gradient() {
    constexpr auto kernel = weft::variable<"kernel", float, 16, Units>(0_w);
    constexpr auto total = weft::sum(weft::square(weft::matmul(x, kernel)));
    return weft::plan_of(weft::sgd(0.1_w).minimize(total)).stores(weft::gradient(total, kernel));
}

TEST_CASE("a gradient with ragged rows is stored if it is small") {
    STATIC_REQUIRE(stores_gradient<10>() && !stores_gradient<10'001>());
}

TEST_CASE("a new value waits in a buffer only where it must") {
    constexpr auto swap = weft::plan_of(w.assign(u), u.assign(w));
    STATIC_REQUIRE(swap.writes_in_place(w) != swap.writes_in_place(u));
    STATIC_REQUIRE(!weft::plan_of(w.assign(weft::matmul(w, u))).writes_in_place(w));
    STATIC_REQUIRE(weft::plan_of(w.assign(w * u)).writes_in_place(w));
    STATIC_REQUIRE(!weft::plan_of(w.assign(u)).reads(w));
}

TEST_CASE("a deep model reuses two buffers") {
    constexpr auto deep = weft::repeat<12>(weft::dense<"d", 16>(weft::tanh))(x);
    STATIC_REQUIRE(weft::plan_of(deep).step_count() == 12);
    STATIC_REQUIRE(weft::plan_of(deep).buffer_count() == 2);
}

TEST_CASE("a draft without enough room says how much it needs") {
    namespace d = weft::detail;
    constexpr const d::Record* root = &d::record_of<decltype(product)>;
    constexpr auto cramped = d::draft_of<2>({root}, {}, d::Initializers::skip);
    STATIC_REQUIRE(cramped.need() == 3);  // x, w and their product.
    constexpr auto roomy = d::draft_of<cramped.need()>({root}, {}, d::Initializers::skip);
    STATIC_REQUIRE(roomy.entries.at[2].node->id == product.id);
    STATIC_REQUIRE(roomy.inputs.at[1] == 1);
}

TEST_CASE("the passes run at run time too, and put each step after what it needs") {
    namespace d = weft::detail;
    using Flat = d::Flattened<d::Ids<decltype(weft::adam().minimize(loss))::id>>;
    auto table = d::lower(Flat::graph, d::Initializers::skip);
    table = d::place(d::prune(d::simplify(d::chain_writes(table))));
    table = d::allocate(d::schedule(d::fuse(table)));
    REQUIRE(table.steps.size > 10);
    bool has_written = false;
    for (int position = 0; position < table.steps.size; ++position) {
        const d::Step& step = table.steps.at[position];
        for (int need = step.first_need; need < step.end_need; ++need) {
            CHECK((table.needs.at[need] >= 0 && table.needs.at[need] < position));
        }
        CHECK(!(has_written && table.instructions.at[step.instr].node->can_fail));
        has_written = has_written || step.writes;
    }
    CHECK(has_written);
}

}  // namespace plan_test
