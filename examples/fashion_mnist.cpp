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
constexpr std::string_view default_folder = "/usr/share/datasets/fashion-mnist";

struct Examples {
    weft::Tensor<float, weft::dynamic, 784> images;
    weft::Tensor<int, weft::dynamic> labels;
};

/// Copies of the data set differ in how they name their files.
fs::path find_file(const fs::path& folder, const std::string& stem, const std::string& format) {
    const std::string usual = stem + '-' + format;
    const std::string dotted = stem + '.' + format;
    for (const std::string& name : {usual, usual + ".gz", dotted, dotted + ".gz"}) {
        if (fs::is_regular_file(folder / name)) return folder / name;
    }
    throw weft::NotFoundError("found neither " + usual + " nor " + usual + ".gz in \"" +
                              folder.string() + "\"; name the data's folder with --data DIR");
}

Examples load(const fs::path& folder, const std::string& part) {
    const fs::path images_file = find_file(folder, part + "-images", "idx3-ubyte");
    const fs::path labels_file = find_file(folder, part + "-labels", "idx1-ubyte");
    auto images = weft::io::read_idx<float, weft::dynamic, 784>(images_file);
    auto labels = weft::io::read_idx<int, weft::dynamic>(labels_file);
    if (images.empty()) throw weft::InvalidArgumentError(images_file.string() + " has no images");
    if (images.extent(0) != labels.size()) {
        throw weft::InvalidArgumentError(
            images_file.string() + " has " + std::to_string(images.extent(0)) + " images, but " +
            labels_file.string() + " has " + std::to_string(labels.size()) + " labels");
    }
    for (const int label : labels) {
        if (label < 0 || label > 9) {
            throw weft::InvalidArgumentError(labels_file.string() + " has the label " +
                                             std::to_string(label) + ", but classes are 0 to 9");
        }
    }
    for (float& pixel : images) pixel /= 255;
    return {std::move(images), std::move(labels)};
}

void train_and_test(const fs::path& folder) {
    auto [images, labels] = load(folder, "train");
    const Examples test = load(folder, "t10k");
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
        << default_folder << ".\n";
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string_view> arguments(argv + 1, argv + argc);
    constexpr std::string_view joined = "--data=";
    if (arguments.empty()) {
        train_and_test(default_folder);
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
} catch (const std::exception& error) {
    std::cerr << "fashion_mnist: " << error.what() << '\n';
    return 1;
}
