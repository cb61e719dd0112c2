#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "frozen/preparation.hpp"
#include "frozen/support.hpp"

namespace frozen_tests::streaming {

constexpr auto audio = weft::placeholder<"audio", float, 1, weft::dim<"time">, 1>();
constexpr auto effect = weft::sequential(
    weft::conv1d<"filter", 70, 3>(weft::causal_padding, weft::dilation<2>),
    preparation::norm<"filter/norm">, weft::lstm<"memory", 1>(weft::return_sequences));
constexpr auto whole = effect(audio);
constexpr auto streamed = effect(audio, weft::streaming);

TEST_CASE("A frozen stream gives what the whole sequence does") {
    weft::Session<whole> session;
    const auto input = noise(50, 8);
    const auto expected = session.run(whole, audio = input);
    std::vector<float> output = input;

    SECTION("in blocks of any length, in place") {
        using Model = preparation::ModelOf<16, streamed>;
        CHECK(preparation::count<Model::Plan>("append_to_ring") == 1);
        CHECK(preparation::count<Model::Plan>("multiply") == 0);

        auto model = weft::freeze<16>(session, streamed);
        model(audio = std::span(input).first(9));  // An earlier stream, which `reset` forgets.
        bool ok = true;
        CHECK(allocations_in([&] {
                  model.reset();
                  std::span<float> rest = output;
                  for (const std::size_t length : {1U, 16U, 0U, 3U, 16U, 14U}) {
                      const auto block = rest.first(length);
                      // A block that is too long is refused, and the stream does not notice.
                      ok =
                          ok && !model(audio = std::span(output), weft::into(streamed, block)).ok();
                      ok = ok && model(audio = block, weft::into(streamed, block)).ok();
                      rest = rest.subspan(length);
                  }
              }) == 0);
        CHECK(ok);
        CHECK(is_close(output, expected));
    }
    SECTION("sample by sample") {
        CHECK(preparation::count<preparation::ModelOf<1, streamed>::Preparation>("pack_gates") ==
              1);
        auto model = weft::freeze<1>(session, streamed);
        CHECK(allocations_in([&] {
                  for (float& sample : output) sample = model(audio = sample)[0];
              }) == 0);
        CHECK(is_close(output, expected));
    }
}

}  // namespace frozen_tests::streaming
