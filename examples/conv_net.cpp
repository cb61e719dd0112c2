// Trains a small convolutional network on Fashion-MNIST, and reports its test accuracy. Build it
// with -O3 -march=native.

#include <exception>
#include <iomanip>
#include <iostream>
#include <string_view>
#include <utility>

#include <weft/weft.hpp>

#include "support/fashion_mnist.hpp"

namespace {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();

constexpr auto model =
    weft::sequential(weft::conv2d<"edges", 32, 3, 3>(weft::relu), weft::max_pool2d<2, 2>(),
                     weft::conv2d<"shapes", 64, 3, 3>(weft::relu), weft::max_pool2d<2, 2>(),
                     weft::flatten(), weft::dense<"out", 10>());

constexpr auto logits = model(weft::reshape<weft::dynamic, 28, 28, 1>(x));
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::adam(2e-3_w).minimize(loss);
constexpr auto accuracy = weft::mean(weft::cast<float>(weft::argmax<1>(logits) == y));
constexpr auto metrics = weft::metrics<"loss", "accuracy">(loss, accuracy);

auto load(std::string_view folder, const char* part) {
    auto [images, labels] = example::load_mnist(folder, part);
    return weft::data::from_tensor_slices(std::move(images), std::move(labels));
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string_view folder = argc > 1 ? argv[1] : example::default_folder;
    if (argc > 2 || folder.starts_with('-')) {
        std::cerr << "usage: conv_net [folder of the four IDX files]\n";
        return 2;
    }
    const auto batches = load(folder, "train").shuffle(10'000).batch(64);
    const auto test = load(folder, "t10k").batch(64);

    weft::Session<train> session{{.seed = 7}};
    weft::fit(session, train, weft::list(x, y), metrics, batches, {.epochs = 5});

    const double share = weft::evaluate(session, weft::list(x, y), metrics, test)["accuracy"];
    std::cout << "test accuracy: " << std::fixed << std::setprecision(1) << 100 * share << "%\n";
} catch (const std::exception& error) {
    std::cerr << "conv_net: " << error.what() << '\n';
    return 1;
}
