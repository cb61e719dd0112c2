// Trains on Fashion-MNIST from a shuffle queue that runners fill, while another thread serves
// predictions from the same Session. Usage: train_and_serve [DIR [HUNDREDS_OF_EXAMPLES]]

#include <atomic>
#include <chrono>
#include <exception>
#include <iomanip>
#include <iostream>
#include <span>
#include <string>
#include <utility>

#include <weft/weft.hpp>

#include "support/fashion_mnist.hpp"

namespace {

using namespace weft::literals;
using namespace std::chrono_literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());

constexpr auto examples =
    weft::random_shuffle_queue<"examples", 2000, 1000, weft::Tensor<float, 784>, int>();
constexpr auto runner = weft::queue_runner<2>(examples, examples.enqueue_many(x, y));
constexpr auto batch = examples.dequeue_up_to<"batch", 32>();
constexpr auto loss =
    weft::mean(weft::sparse_softmax_cross_entropy(model(weft::get<0>(batch)), weft::get<1>(batch)));
constexpr auto train = weft::adam(1e-3_w).minimize(loss);
constexpr auto prediction = weft::argmax<1>(model(x));

void train_and_serve(const std::filesystem::path& folder, int hundreds) {
    auto [images, labels] = example::load_mnist(folder, "train");
    const example::Examples test = example::load_mnist(folder, "t10k");
    const auto chunks = weft::data::from_tensor_slices(std::move(images), std::move(labels))
                            .batch(100)
                            .take(hundreds);

    weft::Session<train, runner> session{{.threads = 1}};
    std::atomic<int> served = 0;
    weft::Coordinator coord;
    session.start_queue_runners(coord, runner.from(chunks, x, y));
    coord.spawn("server", [&] {
        do {
            // Each prediction sees the weights of one whole step.
            session.run(prediction, x = std::span(test.images.data(), 784));
            ++served;
        } while (!coord.wait_for_stop(1ms));
    });

    int steps = 0;
    try {
        for (;; ++steps) session.run(train);
    } catch (const weft::OutOfRangeError&) {
        coord.request_stop();  // The runners have closed the queue, and it is empty.
    }
    coord.join();

    const auto predicted = session.run(prediction, x = test.images);
    const double share = (predicted.array() == test.labels.array()).cast<double>().mean();
    std::cout << "took " << steps << " steps and served " << served << " predictions\n"
              << "test accuracy: " << std::fixed << std::setprecision(1) << 100 * share << "%\n";
}

}  // namespace

int main(int argc, char** argv) try {
    train_and_serve(argc > 1 ? argv[1] : example::default_folder,
                    argc > 2 ? std::stoi(argv[2]) : 600);
} catch (const std::exception& error) {
    std::cerr << "train_and_serve: " << error.what() << '\n';
    return 1;
}
