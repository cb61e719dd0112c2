#pragma once

// What a call copies, launches, waits for and allocates.

#include <memory>
#include <optional>
#include <ranges>
#include <utility>

#include "gpu/support.hpp"

namespace gpu_test {

TEST_CASE("a training step is one upload, one launch and one download, and allocates nothing",
          "[driver]") {
    const auto spy = std::make_shared<Spy>();
    auto session = session_on<net::train>(spy);
    net::step(session);
    spy->counts = {};
    CHECK(allocations_in([&] { net::step(session); }) == 0);
    CHECK(spy->counts.uploads == 1);
    CHECK(spy->counts.launches == 1);
    CHECK(spy->counts.downloads == 1);
    // Two feeds and the failure flag, then that and the loss: no variable.
    CHECK(spy->counts.uploaded_bytes == 2 * gpu::device_alignment + 4);
    CHECK(spy->counts.downloaded_bytes == gpu::device_alignment + 4);
}

TEST_CASE("a call waits only for a value or a check", "[driver]") {
    constexpr auto total = weft::variable<"total", float>(0_w);
    constexpr auto amount = placeholder<"amount", float>();
    const auto spy = std::make_shared<Spy>();
    auto session = session_on<total>(spy);
    const auto add = [&](int number) {
        session.run(weft::group(total.assign_add(amount)), amount = number);
    };
    add(0);
    spy->counts = {};
    for (int number = 1; number <= 100; ++number) add(number);
    CHECK(spy->counts.waits_for_launches == 0);
    CHECK(session[total].read() == 5050);
    CHECK(spy->counts.waits_for_launches > 0);
}

TEST_CASE("a new batch size reuses the kernels", "[driver]") {
    const auto spy = std::make_shared<Spy>();
    auto session = session_on<net::train>(spy);
    weft::Session<net::train> cpu{{.seed = 7}};
    for (const int rows : {5, 9, 6, 9, 12, 5}) {
        CHECK_THAT(net::step(session, rows), WithinRel(net::step(cpu, rows), 1e-5f));
        if (rows != 5) CHECK(spy->counts.compilations == 0);
        spy->counts = {};
    }
}

TEST_CASE("a prefetched batch is not uploaded by its call", "[driver]") {
    const auto spy = std::make_shared<Spy>();
    auto session = session_on<net::train>(spy);
    weft::Session<net::train> cpu{{.seed = 7}};
    const auto batches = weft::data::from_tensor_slices(net::inputs(42), net::labels(42)).batch(4);
    net::step(session);
    net::step(cpu);
    spy->counts = {};
    int steps = 0;
    for (const auto& batch : weft::gpu::prefetch(batches, session)) {
        const auto step = [&](auto& on) {
            const auto& [xs, ys] = batch;
            return std::get<1>(on.run(net::train, net::loss, net::x = xs, net::y = ys));
        };
        CHECK_THAT(step(session), WithinRel(step(cpu), 1e-5f));
        ++steps;
    }
    CHECK(steps == 11);
    CHECK(spy->counts.uploaded_bytes == 11 * sizeof(int));
}

TEST_CASE("a prefetched batch may go as soon as a call that does not wait returns", "[driver]") {
    constexpr auto total = weft::variable<"total", int>(0_w);
    const auto numbers = weft::data::from_range(std::views::iota(0, 2000)).batch(10);
    std::optional<weft::gpu::Session<total>> session(std::in_place);
    const auto batches = weft::gpu::prefetch(numbers, *session, 1);
    for (const auto& batch : batches)
        session->run(weft::group(total.assign_add(weft::sum(net::y))), net::y = batch);
    CHECK((*session)[total].read() == 1999 * 1000);

    session.reset();
    CHECK((*batches.begin()).host()[9] == 9);
}

}  // namespace gpu_test
