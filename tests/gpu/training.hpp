#pragma once

// What is built on a Session takes a gpu::Session too.

#include <cstddef>
#include <thread>
#include <vector>

#include "gpu/support.hpp"
#include "support/files.hpp"

namespace gpu_test {

TEST_CASE("a checkpoint moves between devices", "[driver]") {
    const Folder folder;
    weft::Session<net::train> cpu{{.seed = 1}};
    weft::Session<net::train> back;
    weft::gpu::Session<net::train> device{{.seed = 2}};
    net::step(cpu);
    net::step(device);
    weft::save(cpu, folder / "cpu.safetensors");
    weft::restore(device, folder / "cpu.safetensors");
    CHECK_THAT(net::step(device), WithinRel(net::step(cpu), 1e-5f));

    weft::save(device, folder / "device.safetensors");
    weft::restore(back, folder / "device.safetensors");
    CHECK_THAT(net::step(back), WithinRel(net::step(cpu), 1e-5f));
}

TEST_CASE("freeze takes the device's latest values", "[driver]") {
    weft::gpu::Session<net::train> session;
    net::step(session);
    auto frozen = weft::freeze<4>(session, net::logits);
    Tensor<float, dynamic, 3> logits(4);
    REQUIRE(frozen(net::x = net::inputs(), weft::into(net::logits, logits)).ok());
    check_close(std::tuple(logits), std::tuple(session.run(net::logits, net::x = net::inputs())),
                1e-6);
}

TEST_CASE("fit trains from prefetched batches, and leaves its checkpoints and logs", "[driver]") {
    const Folder folder;
    constexpr auto inputs = weft::list(net::x, net::y);
    constexpr auto metrics = weft::metrics<"loss">(net::loss);
    const auto batches = weft::data::from_tensor_slices(net::inputs(30), net::labels(30)).batch(4);
    weft::Session<net::train> cpu;
    weft::gpu::Session<net::train> device;
    weft::fit(cpu, net::train, inputs, metrics, batches, {.epochs = 2, .quiet = true});
    weft::fit(device, net::train, inputs, metrics, weft::gpu::prefetch(batches, device), batches,
              {.epochs = 2, .checkpoints = folder / "run", .logs = folder / "logs", .quiet = true});
    const double expected = weft::evaluate(cpu, inputs, metrics, batches)["loss"];
    CHECK_THAT(weft::evaluate(device, inputs, metrics, batches)["loss"], WithinRel(expected, 1e-5));

    REQUIRE(weft::CheckpointDirectory(folder / "run").restore_latest(cpu));
    CHECK(weft::save_to_memory(cpu) == weft::save_to_memory(device));
    CHECK_FALSE(std::filesystem::is_empty(folder / "logs"));
}

TEST_CASE("a profile times each step on the device", "[driver]") {
    weft::gpu::Session<net::train> profiled;
    weft::gpu::Session<net::train> plain;
    weft::Profile profile;
    const float loss = std::get<1>(profiled.run(net::train, net::loss, net::x = net::inputs(),
                                                net::y = net::labels(), weft::profiled(profile)));
    CHECK(loss == net::step(plain));
    // One more row is the wait for the variables.
    CHECK(profile.steps().size() == plain.placement(net::train, net::loss).on_device() + 1);
    CHECK(weft::save_to_memory(profiled) == weft::save_to_memory(plain));
}

TEST_CASE("a checkpoint that is taken during training holds whole steps", "[driver]") {
    constexpr auto up = weft::variable<"up", int, 300>(0_w);
    constexpr auto down = weft::variable<"down", int>(0_w);
    weft::gpu::Session<up, down> session;
    std::vector<std::jthread> trainers;
    for (int thread = 0; thread < 2; ++thread) {
        trainers.emplace_back([&] {
            for (int step = 0; step < 300; ++step) {
                session.run(weft::group(up.assign_add(1_w), down.assign_sub(1_w)));
                session.run(weft::group(up.assign_add(1_w), weft::on_host(down.assign_sub(1_w))));
            }
        });
    }
    weft::Session<up, down> copy;
    int torn = 0;
    while (copy[down].read() != -1200) {
        weft::restore_from_memory(copy, weft::save_to_memory(session));
        if (!copy.run(weft::all(up + down == 0_w))) ++torn;
    }
    CHECK(torn == 0);
}

}  // namespace gpu_test
