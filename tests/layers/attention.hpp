#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <weft/nn/attention.hpp>

#include "layers/support.hpp"
#include "support/same_node.hpp"

namespace layers_test::attention {

inline constexpr auto query_count = weft::dim<"queries">;
inline constexpr auto key_count = weft::dim<"keys">;
inline constexpr auto queries = placeholder<"x", double, dynamic, query_count, 5>();
inline constexpr auto memory = placeholder<"value", double, dynamic, key_count, 3>();
inline constexpr auto keys = placeholder<"key", double, dynamic, key_count, 2>();
inline constexpr auto allowed = placeholder<"mask", bool, dynamic, query_count, key_count>();
inline constexpr auto across =
    weft::multi_head_attention<"cross", 3, 2, 5>(weft::no_bias)(queries, memory, keys, allowed);

// Static sizes, since run-time ones make all these gradients slow to compile.
inline constexpr auto sequences = placeholder<"x", double, 3, 4, 5>();
inline constexpr auto lengths = placeholder<"lengths", int, 3>();
inline constexpr auto own =
    weft::multi_head_attention<"self", 2, 3>(weft::causal_mask)(sequences, lengths);
inline constexpr auto targets = weft::join(weft::list(sequences), weft::trainable_variables(own));

// The defaults for the key and the value, and what each mode changes.
inline constexpr auto dropping = weft::multi_head_attention<"a", 1, 2>(weft::dropout(0.5_w));
static_assert(same_node(dropping(queries), dropping(queries, queries, queries)));
static_assert(same_node(dropping(queries, memory, weft::streaming),
                        weft::multi_head_attention<"a", 1, 2>()(queries, memory, memory)));
static_assert(!same_node(dropping(queries, weft::training), dropping(queries)));

struct Fixture {
    tested::Session<weft::trainable_variables(own, across)> session;

    Arrays attend(const Point& point, const std::vector<int>& counts) {
        return arrays_of(
            session.run(with_gradients(own, targets), sequences = point, lengths = counts));
    }
};

TEST_CASE_METHOD(Fixture, "causal self-attention follows Keras and finite differences") {
    auto sections = reference::load("self_attention");
    assign_from(sections[0], session, weft::trainable_variables(own));
    Section& section = sections.at(1);
    const Point point = section.take("x").elements;
    const auto counts = section.take("lengths").as<int>();
    check_keras(section, "result", names_of(targets), attend(point, counts));
    section.check_all_taken();
    check_differences(point, 0, [&](const Point& at) { return attend(at, counts); });
}

TEST_CASE_METHOD(Fixture, "cross-attention follows Keras at run-time lengths") {
    auto sections = reference::load("cross_attention");
    REQUIRE(sections.size() > 1);
    assign_from(sections[0], session, weft::trainable_variables(across));
    for (std::size_t i = 1; i < sections.size(); ++i) {
        Section& section = sections[i];
        const Array bits = section.take("mask");
        weft::Tensor<bool, dynamic, query_count, key_count> mask(bits.sizes[0], bits.sizes[1],
                                                                 bits.sizes[2]);
        std::transform(bits.elements.begin(), bits.elements.end(), mask.begin(),
                       [](double bit) { return bit != 0; });
        const auto result = session.run(
            across, allowed = mask, queries = section.take("x").elements,
            memory = section.take("value").elements, keys = section.take("key").elements);
        section.check("result", result, 1e-6);
        section.check_all_taken();
    }
}

TEST_CASE_METHOD(Fixture, "attention refuses a length beyond its keys, and does not hide a NaN") {
    Point point(60, 1);
    CHECK_THROWS_MATCHES(attend(point, {4, 5, 0}), weft::InvalidArgumentError,
                         MessageContains("self: length 5 is outside [0, 5)"));
    point[0] = reference::quiet_nan<double>();
    CHECK(reference::is_nan(attend(point, {4, 4, 4})[0].elements[0]));
}

TEST_CASE_METHOD(Fixture, "a NaN in attention's padding counts as a zero") {
    Point point(60);
    for (std::size_t i = 0; i < 50; ++i) point[i] = std::sin(static_cast<double>(i));
    const Arrays expected = attend(point, {4, 4, 2});
    std::fill(point.begin() + 50, point.end(), reference::quiet_nan<double>());
    const Arrays actual = attend(point, {4, 4, 2});
    // All but the gradient for the input, which is zero at a NaN.
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (i != 1) reference::check_close(actual[i], expected[i], 0);
    }
}

TEST_CASE_METHOD(Fixture, "attention starts from Keras's Glorot limit") {
    // The fans are 5 features and 3 heads of 5, not those of a convolution's kernel.
    const auto kernel =
        session[weft::variable_named<"cross/attention_output/kernel">(across)].read();
    const double largest = *std::max_element(kernel.begin(), kernel.end());
    CHECK(largest <= std::sqrt(6.0 / 20));
    CHECK(largest > 0.9 * std::sqrt(6.0 / 20));
}

}  // namespace layers_test::attention
