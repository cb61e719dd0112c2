#pragma once

// Whole training steps have no step on the host, follow the CPU's, and repeat bit for bit.

#include <cstddef>
#include <vector>

#include "gpu/support.hpp"

namespace gpu_test {

template <auto Train, auto Loss>
void check_training(const auto&... feeds) {
    weft::gpu::Session<Train> cpu{{.seed = 3, .device = "cpu"}};
    weft::gpu::Session<Train> device{{.seed = 3}};
    const weft::gpu::Placement placement = device.placement(Train, Loss, feeds...);
    INFO(placement);
    CHECK(placement.on_host() == 0);
    CHECK(placement.on_device() == weft::plan_of(Train, Loss, feeds...).step_count());
    CHECK(weft::save_to_memory(device) == weft::save_to_memory(cpu));

    const auto losses = [&](auto& session) {
        std::vector<double> all;
        for (int step = 0; step < 5; ++step)
            all.push_back(std::get<1>(session.run(Train, Loss, feeds...)));
        return all;
    };
    const std::vector<std::byte> start = weft::save_to_memory(device);
    const std::vector<double> first = losses(device);
    reference::check_close({{}, first}, {{}, losses(cpu)}, 1e-4);
    CHECK(first.back() < first.front());

    const std::vector<std::byte> end = weft::save_to_memory(device);
    weft::restore_from_memory(device, start);
    CHECK(losses(device) == first);
    CHECK(weft::save_to_memory(device) == end);
}

TEST_CASE("a convolutional net with pooling and batch normalisation trains on the device") {
    constexpr auto x = placeholder<"x", float, dynamic, 12, 12, 2>();
    constexpr auto model =
        weft::sequential(weft::conv2d<"first", 6, 3, 3>(), weft::batch_norm<"norm">(), weft::relu,
                         weft::max_pool2d<2, 2>(), weft::conv2d<"second", 5, 2, 2>(weft::relu),
                         weft::global_average_pool2d(), weft::dense<"out", 3>());
    constexpr auto loss =
        weft::mean(weft::sparse_softmax_cross_entropy(model(x, weft::training), net::y));
    check_training<weft::sgd(0.1_w, 0.9_w).minimize(loss), loss>(
        x = filled(Tensor<float, dynamic, 12, 12, 2>(24)), net::y = net::labels(24));
}

TEST_CASE("a transformer with dropout trains on the device") {
    constexpr auto tokens = placeholder<"tokens", int, dynamic, dim<"time">>();
    constexpr auto model =
        weft::sequential(weft::embedding<"word", 20, 8>(),
                         weft::residual(weft::sequential(
                             weft::layer_norm<"norm">(),
                             weft::multi_head_attention<"attention", 2, 4>(weft::causal_mask),
                             weft::dropout(0.1_w))),
                         weft::dense<"up", 8>(weft::gelu), weft::dense<"out", 20>());
    constexpr auto loss =
        weft::mean(weft::sparse_softmax_cross_entropy(model(tokens, weft::training), tokens));
    check_training<weft::adamw(0.01_w).minimize(loss), loss>(
        tokens = filled(Tensor<int, dynamic, dynamic>(4, 9), 0, 19));
}

TEST_CASE("every optimizer, clipping, schedule and loss has its kernels") {
    constexpr auto step = weft::variable<"step", int>(0_w);
    constexpr auto rows = weft::embedding<"table", 9, 3>()(net::y);
    constexpr auto w = weft::variable<"w", float, 3>(1_w);
    constexpr auto loss = weft::mean_squared_error(rows * w, 0_w) +
                          weft::sum(weft::sigmoid_cross_entropy(w, 1_w)) +
                          weft::softmax_cross_entropy(w, weft::softmax(w));
    constexpr auto rate =
        weft::cosine_decay(0.1_w, step, 10_w) * weft::exponential_decay(1.0_w, step, 5_w, 0.5_w);
    const auto check = [&](auto optimizer) {
        const auto placement = on_device::stateless().placement(optimizer.minimize(loss, step));
        INFO(placement);
        CHECK(placement.on_host() == 0);
        CHECK(placement.on_device() > 0);
    };
    check(weft::sgd(rate).clip_global_norm(1_w));
    check(weft::rmsprop(0.1_w, 0.9_w, 0.5_w).clip_value(1_w));
    check(weft::adagrad().clip_norm(1_w));
    check(weft::adam().lazy_rows());
}

}  // namespace gpu_test
