// weft's side of the GPU table, which `tools/check-gpu` prints. It needs no shared library, so that
// it can be taken to another machine.
//
// Usage: gpu_steps dense|wide|conv PROBLEM_FILE, or gpu_steps epoch. It takes turns as a peer does:
// for each number of seconds on its input, it runs that long and prints the seconds for a batch.

#include <chrono>
#include <cstddef>
#include <exception>
#include <iostream>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <weft/gpu.hpp>

#include "../models/batches.hpp"
#include "../models/conv_net.hpp"
#include "../models/nets.hpp"
#include "../models/problem_file.hpp"

namespace {

/// `pass()` runs some batches, and returns how many.
void serve_turns(const std::string& device, const auto& pass) {
    using Clock = std::chrono::steady_clock;
    std::cout << device << '\n' << std::flush;
    for (double seconds = 0; std::cin >> seconds;) {
        const Clock::time_point start = Clock::now();
        std::chrono::duration<double> elapsed{};
        double batches = 0;
        do {
            batches += static_cast<double>(pass());
            elapsed = Clock::now() - start;
        } while (elapsed.count() < seconds);
        std::cout << elapsed.count() / batches << '\n' << std::flush;
    }
}

template <class Net>
float step(auto& session, const auto& inputs, const auto& labels) {
    return std::get<1>(session.run(Net::train, Net::loss, Net::x = inputs, Net::y = labels));
}

/// Each step is fed from the host, and gives its loss.
template <class Net>
void time_steps(int batch_size, const char* problem_file) {
    const models::Batches<Net> batches(batch_size);
    weft::gpu::Session<Net::train> session{{.seed = 7}};
    const auto initial = session.run(Net::weights);
    std::vector<float> losses(batches.count());
    const auto pass = [&] {
        for (std::size_t batch = 0; batch < batches.count(); ++batch)
            losses[batch] = step<Net>(session, batches.inputs(batch), batches.labels(batch));
        return batches.count();
    };
    pass();
    models::write_problem(problem_file, batches, initial, losses);
    serve_turns(session.device(), pass);
}

/// Noise with the sizes of Fashion-MNIST, shuffled, batched and prefetched.
void time_epochs() {
    using Net = models::ConvNet;
    const models::Batches<Net> noise(60'000, 1);
    weft::gpu::Session<Net::train> session{{.seed = 7}};
    const auto examples = weft::data::from_tensor_slices(
        weft::Tensor<float, weft::dynamic, 28, 28, 1>(noise.inputs(0)),
        weft::Tensor<int, weft::dynamic>(noise.labels(0)));
    const auto batches = weft::gpu::prefetch(examples.shuffle(10'000).batch(256), session);
    serve_turns(session.device(), [&] {
        std::size_t count = 0;
        for (const auto& [images, labels] : batches) {
            step<Net>(session, images, labels);
            ++count;
        }
        return count;
    });
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string_view row = argc > 1 ? argv[1] : "";
    if (row == "epoch") {
        time_epochs();
    } else if (row == "dense" && argc == 3) {
        time_steps<models::DenseNet<784, 128, 10>>(32, argv[2]);
    } else if (row == "wide" && argc == 3) {
        time_steps<models::DenseNet<784, 1024, 1024, 10>>(4096, argv[2]);
    } else if (row == "conv" && argc == 3) {
        time_steps<models::ConvNet>(256, argv[2]);
    } else {
        std::cerr << "usage: gpu_steps dense|wide|conv PROBLEM_FILE, or gpu_steps epoch\n";
        return 2;
    }
} catch (const std::exception& error) {
    std::cerr << "gpu_steps: " << error.what() << '\n';
    return 1;
}
