#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "gpu/support.hpp"
#include "support/process.hpp"

namespace gpu_test {

struct Misspelt : weft::ops::Elementwise<"misspelt"> {
    static constexpr std::string_view device_code = "a + no_such_name";
    static auto apply(auto a) { return a; }
};

TEST_CASE("an absent device is named, with those that are there", "[driver]") {
    CHECK_THROWS_MATCHES(weft::gpu::Session<>({.device = "cuda:99"}), weft::NotFoundError,
                         MessageContains("'cuda:99'") && MessageContains("cpu") &&
                             MessageContains(on_device::stateless().device()));
    const ScopedVariable named("WEFT_DEVICE", "gpu");
    CHECK_THROWS_MATCHES(weft::gpu::Session<>(), weft::NotFoundError,
                         MessageContains("WEFT_DEVICE names 'gpu'"));
}

TEST_CASE("a bad label raises in its own call, and changes no variable", "[driver]") {
    weft::gpu::Session<net::train> session;
    net::step(session);
    const std::vector<std::byte> before = weft::save_to_memory(session);
    CHECK_THROWS_MATCHES(
        session.run(net::train, net::x = net::inputs(), net::y = {0, -7, 1, 1 << 30}),
        weft::InvalidArgumentError, MessageContains("label -7 is outside [0, 3)"));
    CHECK(weft::save_to_memory(session) == before);
    net::step(session);
    CHECK(weft::save_to_memory(session) != before);
}

TEST_CASE("a failed check on the device keeps a host op from running", "[driver]") {
    constexpr auto report = weft::host_op<"report", void(int)>();
    constexpr auto n = placeholder<"n", int>();
    weft::gpu::Session<report> session;
    std::vector<int> reported;
    session[report].bind([&](int number) { reported.push_back(number); });
    CHECK_THROWS_MATCHES(session.run(report(12_w / (n - 1_w)), n = 1), weft::InvalidArgumentError,
                         MessageContains("division by zero"));
    session.run(report(12_w / (n - 1_w)), n = 4);
    CHECK(reported == std::vector{4});
}

TEST_CASE("a lack of device memory is named, and the Session goes on", "[driver]") {
    const auto spy = std::make_shared<Spy>();
    spy->largest_allocation = 100;
    CHECK_THROWS_MATCHES(session_on<net::train>(spy), weft::ResourceExhaustedError,
                         MessageContains("spy:0 has no room for 192 bytes for variable '"));

    spy->largest_allocation = 100'000;
    auto session = session_on<net::train>(spy);
    weft::Session<net::train> cpu{{.seed = 7}};
    CHECK_THAT(net::step(session), WithinRel(net::step(cpu), 1e-5f));
    CHECK_THROWS_MATCHES(net::step(session, 5000), weft::ResourceExhaustedError,
                         MessageContains("for a call's buffers"));
    CHECK_THAT(net::step(session), WithinRel(net::step(cpu), 1e-5f));
}

TEST_CASE("a kernel that does not build gives the compiler's words, and changes nothing",
          "[driver]") {
    constexpr auto count = weft::variable<"count", int>(0_w);
    constexpr auto value = weft::variable<"value", float>(0_w);
    weft::gpu::Session<count, value> session;
    CHECK_THROWS_MATCHES(session.run(weft::on_host(count.assign_add(1_w)),
                                     value.assign(weft::make_op<Misspelt>()(value))),
                         weft::DeviceError,
                         MessageContains("failed to build") && MessageContains("no_such_name"));
    CHECK(session[count].read() == 0);
}

TEST_CASE("a device that is lost within a step never shows that step's variables", "[driver]") {
    const auto spy = std::make_shared<Spy>();
    auto session = session_on<net::train>(spy);
    net::step(session);
    const std::vector<std::byte> checkpoint = weft::save_to_memory(session);
    spy->commands_lost = 4;
    const auto is_lost = [] { return MessageContains("spy:0 is lost: it fell off the bus"); };
    CHECK_THROWS_MATCHES(net::step(session), weft::DeviceError, is_lost());

    spy->commands_lost.reset();
    CHECK_THROWS_MATCHES(net::step(session), weft::DeviceError, is_lost());
    CHECK_THROWS_MATCHES(weft::save_to_memory(session), weft::DeviceError, is_lost());
    CHECK_THROWS_MATCHES(weft::freeze(session, net::logits), weft::DeviceError, is_lost());

    weft::gpu::Session<net::train> next;
    weft::restore_from_memory(next, checkpoint);
    CHECK(weft::save_to_memory(next) == checkpoint);
}

TEST_CASE("a forked child gets an error from the device, and can use the CPU", "[driver]") {
    std::optional<weft::gpu::Session<net::train>> session(std::in_place);
    net::step(*session);
    Process child([&] {
        REQUIRE_THROWS_MATCHES(net::step(*session), weft::DeviceError, MessageContains("fork"));
        session.reset();
        REQUIRE_THROWS_MATCHES(session.emplace(), weft::NotFoundError, MessageContains("fork"));
        const ScopedVariable unnamed("WEFT_DEVICE", "");
        REQUIRE(net::step(session.emplace()) > 0);
    });
    CHECK(child.succeeds());
    CHECK(net::step(*session) > 0);
}

}  // namespace gpu_test
