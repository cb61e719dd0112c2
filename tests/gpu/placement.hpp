#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "gpu/support.hpp"

namespace gpu_test {

/// It takes a built-in op's name, which must not get it that op's kernel.
struct Triple : weft::ops::Elementwise<"relu"> {
    static float scalar(float a) { return 3 * a; }
};

struct TripleAnywhere : Triple {
    static constexpr std::string_view device_code = "3 * a";
};

constexpr auto v = weft::variable<"v", float, 2>(1_w);
constexpr auto w = weft::variable<"w", float, 2>(2_w);
constexpr auto pair = placeholder<"pair", float, 2>();

TEST_CASE("the devices are listed, and one is chosen by its name") {
    const std::vector<weft::gpu::DeviceInfo> all = weft::gpu::devices();
    CHECK(all.back().name == "cpu");
    const auto own = std::find_if(all.begin(), all.end(), [](const auto& device) {
        return device.name == on_device::stateless().device();
    });
    REQUIRE(own != all.end());
    CHECK(own->memory > 1'000'000);
    CHECK_FALSE(own->description.empty());

    const ScopedVariable named("WEFT_DEVICE", "cpu");
    CHECK(weft::gpu::Session<>().device() == "cpu");
    CHECK(weft::gpu::Session<>({.device = own->name}).device() == own->name);
}

TEST_CASE("without a name, the device is a GPU or else the CPU") {
    const ScopedVariable unnamed("WEFT_DEVICE", "");
    const std::string chosen = weft::gpu::Session<>().device();
    gpu::DeviceSearch search;
    const gpu::Candidate* const best = search.ask_cuda().ask_opencl().best_gpu();
    if (best == nullptr) {
        CHECK(chosen == "cpu");
    } else {
        CHECK(search.named(chosen)->is_gpu);
    }
}

TEST_CASE("on_host keeps one step on the CPU, and the placement shows its copies") {
    constexpr auto result = weft::sum(weft::on_host(weft::softmax(pair * 2_w) * v));
    weft::gpu::Session<v> session;
    const std::string there = session.device();
    const weft::gpu::Placement placement = session.placement(result);
    CHECK(placement.on_host() == 1);
    CHECK(placement.on_device() == 3);
    // clang-format off
    CHECK(placement.text() == "copy to " + there + ": placeholder 'pair' float[2]\n"
                              "step 0 on " + there + ": multiply\n"
                              "step 1 on " + there + ": softmax\n"
                              "copy to cpu: softmax float[2]\n"
                              "copy to cpu, if it has changed: variable 'v' float[2]\n"
                              "step 2 on cpu: multiply\n"
                              "copy to " + there + ": multiply float[2]\n"
                              "step 3 on " + there + ": sum\n"
                              "copy to cpu: sum float\n");
    // clang-format on
    session[v].assign({4, 8});
    CHECK(session.run(result, pair = {1, 1}) == 6);
    reference::check_elements(session.run(weft::gradient(result, v), pair = {1, 1}), {0.5, 0.5});

    const weft::gpu::Session<v> cpu{{.device = "cpu"}};
    CHECK(cpu.placement(result).on_host() == 4);
    CHECK(cpu.placement(result).on_device() == 0);
}

TEST_CASE("a custom op runs on the CPU, unless it has device code") {
    constexpr auto there = weft::make_op<TripleAnywhere>()(pair);
    constexpr auto here = weft::make_op<Triple>()(pair);
    CHECK(on_device::stateless().placement(there).on_host() == 0);
    CHECK(on_device::stateless().placement(here).on_device() == 0);
    reference::check_elements(on_device::eval(there, pair = {-1, 2}), {-3, 6});
    reference::check_elements(on_device::eval(here, pair = {-1, 2}), {-3, 6});
}

TEST_CASE("each side sees what the other has written to a variable") {
    weft::gpu::Session<v, w> session;
    for (int round = 0; round < 2; ++round) {
        session.run(weft::on_host(v.assign(v * 3_w)));
        session.run(v.assign_add(w));
        session.run(weft::on_host(v.assign(weft::cumsum<0>(w))),
                    w.assign(weft::softmax(v) * 0_w + v));
    }
    // (1, 1) -> (5, 5), then v = (2, 4) and w = (5, 5); (11, 17), then v = (5, 10) and w = (11,
    // 17).
    reference::check_elements(session[v].read(), {5, 10});
    reference::check_elements(session[w].read(), {11, 17});
    session.initialize();
    reference::check_elements(session.run(v + w), {3, 3});
}

TEST_CASE("a swap is staged on either side") {
    constexpr auto a = weft::variable<"a", int, 2, 2>(1_w);
    constexpr auto b = weft::variable<"b", int, 4>(2_w);
    constexpr auto to_a = a.assign(weft::reshape<2, 2>(b) + 10_w);
    constexpr auto to_b = b.assign(weft::reshape<4>(a));
    static_assert(!weft::plan_of(to_a, to_b).writes_in_place(a));
    weft::gpu::Session<a, b> session;
    session.run(weft::group(to_a, to_b));
    session.run(weft::group(weft::on_host(to_a), weft::on_host(to_b)));
    reference::check_elements(session[a].read(), {11, 11, 11, 11});
    reference::check_elements(session[b].read(), {12, 12, 12, 12});
}

inline float scales[] = {1, 2};

TEST_CASE("a table is read anew by each call, as on the CPU") {
    constexpr auto scaled = pair * weft::table<"scales", scales>();
    reference::check_elements(on_device::eval(scaled, pair = {3, 3}), {3, 6});
    scales[1] = 5;
    reference::check_elements(on_device::eval(scaled, pair = {3, 3}), {3, 15});
}

TEST_CASE("a device without double leaves those steps to the CPU") {
    const auto spy = std::make_shared<Spy>();
    spy->offers_double = false;
    auto session = session_on<>(spy);
    constexpr auto total = weft::sum(weft::cast<double>(weft::softmax(pair)));
    CHECK(session.placement(total).on_device() == 1);
    CHECK(session.run(total, pair = {3, 3}) == 1);
}

TEST_CASE("a call with a queue is placed stage by stage") {
    constexpr auto jobs = weft::fifo_queue<"jobs", 2, Tensor<float, 2>>();
    constexpr auto job = jobs.dequeue<"job">();
    weft::gpu::Session<jobs, v> session;
    CHECK(session.placement(job).on_device() == 0);
    CHECK(session.placement(v.assign_add(job)).on_host() == 0);
    session.run(jobs.enqueue(v * 5_w));
    reference::check_elements(session.run(v.assign_add(job)), {6, 6});
}

}  // namespace gpu_test
