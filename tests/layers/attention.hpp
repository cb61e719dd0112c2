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
inline constexpr auto lengths = placeholder<"lengths", int, dynamic>();

inline constexpr auto own =
    weft::multi_head_attention<"self", 2, 3>(weft::causal_mask)(queries, lengths);
inline constexpr auto cross = weft::multi_head_attention<"cross", 3, 2, 5>(weft::no_bias);
inline constexpr auto across = cross(queries, memory, keys, allowed);

inline constexpr auto own_targets = weft::join(weft::list(queries), weft::trainable_variables(own));
inline constexpr auto across_targets =
    weft::join(weft::list(queries, memory, keys), weft::trainable_variables(across));

// The defaults for the key and the value, and what each mode changes.
inline constexpr auto dropping = weft::multi_head_attention<"a", 1, 2>(weft::dropout(0.5_w));
static_assert(same_node(dropping(queries), dropping(queries, queries, queries)));
static_assert(same_node(dropping(queries, memory, weft::streaming),
                        weft::multi_head_attention<"a", 1, 2>()(queries, memory, memory)));
static_assert(!same_node(dropping(queries, weft::training), dropping(queries)));

struct Fixture {
    weft::Session<own, across> session;

    Arrays attend_own(const Point& x, const std::vector<int>& counts) {
        return arrays_of(
            session.run(with_gradients(own, own_targets), queries = x, lengths = counts));
    }
};

TEST_CASE_METHOD(Fixture,
                 "attention follows Keras and finite differences, with whole rows masked") {
    auto sections = reference::load("attention");
    REQUIRE(sections.size() > 1);
    assign_from(sections[0], session, weft::trainable_variables(own, across));
    for (std::size_t i = 1; i < sections.size(); ++i) {
        Section& section = sections[i];
        const Point x = section.take("x").elements;
        const auto counts = section.take("lengths").as<int>();
        const auto run_own = [&](const Point& at) { return attend_own(at, counts); };
        check_keras(section, "own", names_of(own_targets), run_own(x));
        check_differences(x, 0, run_own);

        const Point value = section.take("value").elements;
        const Point key = section.take("key").elements;
        const Array bits = section.take("mask");
        weft::Tensor<bool, dynamic, query_count, key_count> mask(bits.sizes[0], bits.sizes[1],
                                                                 bits.sizes[2]);
        std::transform(bits.elements.begin(), bits.elements.end(), mask.begin(),
                       [](double bit) { return bit != 0; });
        const auto results = session.run(with_gradients(across, across_targets), allowed = mask,
                                         queries = x, memory = value, keys = key);
        check_keras(section, "across", names_of(across_targets), arrays_of(results));
        section.check_all_taken();
    }
}

TEST_CASE_METHOD(Fixture, "attention refuses a length beyond its keys, and does not hide a NaN") {
    Point x(10, 1);
    CHECK_THROWS_MATCHES(attend_own(x, {3}), weft::InvalidArgumentError,
                         MessageContains("self: length 3 is outside [0, 3)"));
    x[0] = std::nan("");
    CHECK(std::isnan(attend_own(x, {2})[0].elements[0]));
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
