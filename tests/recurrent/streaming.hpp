#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <weft/graph/placeholder.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/nn/recurrent.hpp>
#include <weft/nn/sequential.hpp>
#include <weft/runtime/session.hpp>

#include "recurrent/support.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"

namespace recurrent_streaming_test {

inline constexpr auto block = weft::placeholder<"block", float, 1, weft::dynamic, 1>();
inline constexpr auto sample = weft::placeholder<"sample", float, 1, 1, 1>();
inline constexpr auto model = weft::sequential(weft::lstm<"lstm", 19>(weft::return_sequences),
                                               weft::gru<"gru", 3>(weft::return_sequences));
inline constexpr auto streamed = model(block, weft::streaming);

static_assert(weft::trainable_variables(streamed).size() == 6, "the state is not trained");
static_assert(decltype(weft::variable_named<"lstm/state">(streamed))::Shape::dims ==
              weft::detail::Dims{2, 1, 19});

TEST_CASE("streamed output equals whole-sequence output") {
    const std::vector<float> signal = recurrent_support::noise(40);
    weft::Session<streamed> session{{.threads = 1}};
    const reference::Array whole = reference::array_of(session.run(model(block), block = signal));

    reference::Array pieces{whole.sizes, {}};
    const auto append = [&](const auto& piece) {
        pieces.elements.insert(pieces.elements.end(), piece.begin(), piece.end());
    };
    SECTION("in blocks of any length") {
        std::span rest(signal);
        for (const std::size_t length : {1U, 7U, 0U, 2U, 29U, 1U}) {
            append(session.run(streamed, block = rest.first(length)));
            rest = rest.subspan(length);
        }
    }
    SECTION("sample by sample, after a reset") {
        static_cast<void>(session.run(streamed, block = signal));
        session.initialize();
        for (const float& value : signal)
            append(session.run(model(sample, weft::streaming), sample = std::span(&value, 1)));
    }
    // The input's projection may add in another order for another number of rows.
    reference::check_close(pieces, whole, 1e-6);
}

inline constexpr auto pair = weft::placeholder<"pair", float, 2, weft::dynamic, 1>();
inline constexpr auto lengths = weft::placeholder<"lengths", std::int64_t, 2>();
inline constexpr auto summary = weft::gru<"summary", 2>(weft::reset_before, weft::return_state);
inline constexpr auto so_far = summary(pair, lengths, weft::streaming);

TEST_CASE("streams advance by their own lengths") {
    weft::Session<so_far> session{{.threads = 1}};
    const auto advance = [&](const std::vector<float>& samples,
                             const std::vector<std::int64_t>& sizes) {
        const auto [output, h] = session.run(so_far, pair = samples, lengths = sizes);
        CHECK((output == h));
        return reference::array_of(h);
    };
    const reference::Array whole = advance({1, 2, 3, 4, 5, 6}, {3, 3});

    session.initialize();
    advance({1, 2, 4, 9}, {2, 1});
    CHECK_THROWS_AS(advance({9, 9}, {1, 2}), weft::InvalidArgumentError);
    advance({3, 9}, {1, 0});
    reference::check_close(advance({9, 9, 5, 6}, {0, 2}), whole, 1e-6);
}

}  // namespace recurrent_streaming_test
