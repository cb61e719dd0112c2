// A limit for each named size, and calls that use several threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <thread>
#include <tuple>
#include <vector>

#include "frozen/support.hpp"

namespace frozen_tests::sizes {

constexpr auto sound = weft::placeholder<"sound", float, weft::dynamic, weft::dim<"time">, 70>();
constexpr auto frames = weft::dense<"wide", 301>()(weft::max_pool1d<3>(sound, weft::stride<2>));
using Framer = weft::Frozen<2, frames, weft::limit<"time", 400>>;

TEST_CASE("Each named size has its own limit, and a call within them allocates nothing") {
    weft::Session<frames> session;
    Framer model = weft::freeze<2>(session, frames, weft::limit<"time", 400>);
    const auto input = [](std::size_t rows, std::size_t steps) {
        weft::Tensor<float, weft::dynamic, weft::dim<"time">, 70> tensor(rows, steps);
        std::ranges::copy(noise(tensor.size(), 1), tensor.begin());
        return tensor;
    };
    for (const auto& fits : {input(2, 400), input(1, 3), input(2, 18)}) {
        const auto expected = session.run(frames, sound = fits);
        CHECK(allocations_in([&] { model(sound = fits); }) == 0);
        CHECK(model(sound = fits).extent(1) == (fits.extent(1) - 1) / 2);
        CHECK(is_close(model(sound = fits), expected));
    }
    for (const auto& too_large : {input(1, 401), input(3, 5)}) {
        model(sound = too_large);
        CHECK(model.status().code == Code::too_many_rows);
    }
}

TEST_CASE("Models that share Threads give the same bits as without") {
    weft::Session<frames> session;
    Framer model = weft::freeze<2>(session, frames, weft::limit<"time", 400>);
    weft::Tensor<float, weft::dynamic, weft::dim<"time">, 70> input(2, 333);
    std::ranges::copy(noise(input.size(), 2), input.begin());
    const auto expected = model(sound = input);

    const weft::Threads threads(3);
    const auto agrees = [&](Framer own) {
        return std::ranges::equal(own(sound = input, threads), expected) && own.status().ok();
    };
    bool other_agrees = false;
    std::thread other([&] { other_agrees = agrees(model); });
    CHECK(agrees(model));
    other.join();
    CHECK(other_agrees);
    CHECK_THROWS_AS(weft::Threads(0), weft::InvalidArgumentError);
}

}  // namespace frozen_tests::sizes
