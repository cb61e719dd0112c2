// Trains a 784-128-10 network on Fashion-MNIST, or on MNIST, and reports its test accuracy.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "support/fashion_mnist.hpp"
#include "support/progress_bar.hpp"

namespace {

using namespace weft::literals;
namespace fs = std::filesystem;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto step = weft::variable<"step", std::int64_t>(0_w);
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto logits = model(x);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::adam(1e-3_w).minimize(loss, step);
constexpr auto accuracy = weft::mean(weft::cast<float>(weft::argmax<1>(logits) == y));

constexpr int epochs = 3;

void train_and_test(const fs::path& folder) {
    auto [images, labels] = example::load_mnist(folder, "train");
    const example::Examples test = example::load_mnist(folder, "t10k");
    const std::size_t count = labels.size();
    const auto batches = weft::data::from_tensor_slices(std::move(images), std::move(labels))
                             .shuffle(10'000)
                             .batch(32)
                             .prefetch(weft::autotune);

    weft::Session<train> session{{.threads = 1, .seed = 7}};
    std::cout << std::fixed;
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        const std::string title = "epoch " + std::to_string(epoch) + '/' + std::to_string(epochs);
        const auto start = std::chrono::steady_clock::now();
        double total_loss = 0;
        for (example::ProgressBar bar(title, count); auto&& [xs, ys] : batches) {
            const auto [_, batch_loss] = session.run(train, loss, x = xs, y = ys);
            total_loss += double{batch_loss} * static_cast<double>(ys.size());
            bar.advance(ys.size());
        }
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        std::cout << title << ": loss " << std::setprecision(4)
                  << total_loss / static_cast<double>(count) << " in " << std::setprecision(2)
                  << time.count() << " s\n"
                  << std::flush;
    }

    const float share = session.run(accuracy, x = test.images, y = test.labels);
    std::cout << "test accuracy: " << std::setprecision(1) << 100 * share << "%\n";
}

void print_usage(std::ostream& out) {
    out << "usage: fashion_mnist [--data DIR]\n"
           "DIR holds the four IDX files of Fashion-MNIST or MNIST, plain or gzip.\n"
           "The default is "
        << example::default_folder << ".\n";
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string_view> arguments(argv + 1, argv + argc);
    constexpr std::string_view joined = "--data=";
    if (arguments.empty()) {
        train_and_test(example::default_folder);
    } else if (arguments.size() == 2 && arguments[0] == "--data") {
        train_and_test(arguments[1]);
    } else if (arguments.size() == 1 && arguments[0].starts_with(joined)) {
        train_and_test(arguments[0].substr(joined.size()));
    } else if (arguments.size() == 1 && (arguments[0] == "--help" || arguments[0] == "-h")) {
        print_usage(std::cout);
    } else {
        std::cerr << "fashion_mnist: expected --data DIR or no arguments\n";
        print_usage(std::cerr);
        return 2;
    }
    return 0;
} catch (const weft::NotFoundError& error) {
    std::cerr << "fashion_mnist: " << error.what() << "; name the data's folder with --data DIR\n";
    return 1;
} catch (const std::exception& error) {
    std::cerr << "fashion_mnist: " << error.what() << '\n';
    return 1;
}
