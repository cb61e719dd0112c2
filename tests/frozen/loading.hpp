#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <weft/frozen/save_as_source.hpp>
#include <weft/nn/adam.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/train/save.hpp>

#include "frozen/support.hpp"

namespace frozen_tests::loading {

using LoadCode = weft::LoadStatus::Code;

TEST_CASE("A frozen model loads what it needs of a checkpoint, all or nothing") {
    Table session;
    session[entries].assign({1.F, 2.F, 3.F, 4.F});
    auto bytes = weft::save_to_memory(session);

    Counter model;
    CHECK(is_nan(model(index = 0)));
    CHECK(model.status().code == Code::no_weights);
    REQUIRE(model.load(bytes).ok());
    CHECK(model(index = 2) == 103);

    SECTION("loading again starts a new stream") {
        REQUIRE(model.load(bytes).ok());
        CHECK(model(index = 2) == 103);
    }
    SECTION("no truncated or altered file changes it") {
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            REQUIRE(model.load(std::span(bytes).first(size)).code == LoadCode::damaged);
        }
        bytes.back() ^= std::byte{1};
        CHECK_THAT(model.load(bytes).message(), ContainsSubstring("checksum"));
        CHECK(model(index = 3) == 107);
    }
    SECTION("nor does another model's") {
        const weft::LoadStatus missing = model.load(weft::save_to_memory(Network{}));
        CHECK(missing.code == LoadCode::does_not_fit);
        CHECK_THAT(missing.message(), ContainsSubstring("variable \"entries\" has no entry"));

        const weft::Session<weft::variable<"entries", float, 2, 2>(0_w)> square;
        CHECK_THAT(model.load(weft::save_to_memory(square)).message(),
                   ContainsSubstring("is F32 [4], but entry \"entries\" is F32 [2, 2]"));
        CHECK(model(index = 3) == 107);
    }
}

TEST_CASE("A frozen model refuses entries that it does not use, but for an optimizer's") {
    constexpr auto step = weft::variable<"count", std::int64_t>(0_w);
    constexpr auto loss = weft::sum(logits);
    const weft::Session<weft::adam<"first/half">().minimize(loss, step),
                        weft::rmsprop(0.1_w, 0.9_w, 0.5_w, 1e-7_w, weft::centered).minimize(loss),
                        weft::adagrad().minimize(loss)>
        session;
    const auto bytes = weft::save_to_memory(session);
    CHECK(weft::Frozen<1, logits>().load(bytes).message() == "ok");

    constexpr auto unbiased =
        weft::dense<"hidden", 35>(weft::tanh, weft::ones, weft::no_bias)(features);
    weft::Frozen<1, unbiased> model;
    const weft::LoadStatus status = model.load(bytes);
    CHECK(status.code == LoadCode::does_not_fit);
    CHECK_THAT(status.message(), ContainsSubstring("entry \"hidden/bias\" has no variable") &&
                                     ContainsSubstring("entry \"out/kernel\" has no variable"));
    CHECK(weft::Frozen<1, weft::dense<"hidden", 35>()(features)>()
              .load(bytes, {.allow_extra = true})
              .ok());
}

// The example of a C library compiles and runs what `save_as_source` writes.
TEST_CASE("A checkpoint becomes source only under a name that C++ accepts") {
    const Table session;
    for (const char* name : {"", "2fast", "a b", "a::", "::a", "a:b", "x;"}) {
        CAPTURE(name);
        CHECK_THROWS_MATCHES(weft::save_as_source(session, "never.cpp", name),
                             weft::InvalidArgumentError,
                             MessageContains("is no name for a C++ variable"));
    }
}

}  // namespace frozen_tests::loading
