// Trains a 784-128-10 network on Fashion-MNIST, or on MNIST, and reports its test accuracy. It
// uses a GPU if there is one, and leaves a checkpoint, logs for TensorBoard and pictures of its
// graph.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/gpu.hpp>

#include "support/fashion_mnist.hpp"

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
constexpr auto metrics = weft::metrics<"loss", "accuracy">(loss, accuracy);

struct Folders {
    fs::path data = example::default_folder;
    fs::path runs = "runs";
};

/// A new folder each time, since `fit` would resume from an old one's checkpoint.
fs::path new_run(const fs::path& runs) {
    int number = 1;
    while (!fs::create_directories(runs / std::to_string(number))) ++number;
    return runs / std::to_string(number);
}

void write(const fs::path& path, const std::string& text) {
    if (!(std::ofstream(path) << text << std::flush))
        throw weft::FailedPreconditionError("cannot write " + path.string());
}

example::Examples load(const fs::path& folder, const std::string& part) try {
    return example::load_mnist(folder, part);
} catch (const weft::NotFoundError& error) {
    throw weft::NotFoundError(std::string(error.what()) +
                              "; name the data's folder with --data DIR");
}

void train_and_test(const Folders& folders) {
    auto [images, labels] = load(folders.data, "train");
    const example::Examples test = load(folders.data, "t10k");
    const auto examples = weft::data::from_tensor_slices(std::move(images), std::move(labels));

    weft::gpu::Session<train> session{{.threads = 1, .seed = 7}};
    std::cout << "device: " << session.device() << '\n';
    const auto batches = weft::gpu::prefetch(examples.shuffle(10'000).batch(32), session, 16);
    const fs::path run = new_run(folders.runs);
    weft::fit(session, train, weft::list(x, y), metrics, batches,
              {.epochs = 3, .checkpoints = run, .logs = run / "logs", .log_every = 50});
    write(run / "graph.dot", weft::graph_of(loss).dot());
    write(run / "plan.dot", weft::PlanPicture(weft::plan_of(train, loss)).dot());

    const float share = session.run(accuracy, x = test.images, y = test.labels);
    std::cout << "\nIn " << run << ", open\n"
              << "  the checkpoint with  weft::restore(session, \"best.safetensors\")\n"
              << "  the logs with        tensorboard --logdir logs\n"
              << "  the pictures with    dot -Tsvg -O graph.dot plan.dot\n\n"
              << "test accuracy: " << std::fixed << std::setprecision(1) << 100 * share << "%\n";
}

/// Takes `--name value` and `--name=value`.
std::optional<Folders> parse(const std::vector<std::string_view>& arguments) {
    Folders folders;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::size_t equals = arguments[i].find('=');
        const std::string_view name = arguments[i].substr(0, equals);
        const bool is_joined = equals != std::string_view::npos;
        if ((name != "--data" && name != "--runs") || (!is_joined && ++i == arguments.size()))
            return std::nullopt;
        (name == "--data" ? folders.data : folders.runs) =
            arguments[i].substr(is_joined ? equals + 1 : 0);
    }
    return folders;
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string_view> arguments(argv + 1, argv + argc);
    if (const auto folders = parse(arguments)) {
        train_and_test(*folders);
        return 0;
    }
    const bool wants_help = arguments.back() == "--help" || arguments.back() == "-h";
    (wants_help ? std::cout : std::cerr)
        << "usage: fashion_mnist [--data DIR] [--runs DIR]\n"
           "  --data  holds the four IDX files of Fashion-MNIST or MNIST, plain or gzip\n"
           "          (default: "
        << example::default_folder
        << ")\n"
           "  --runs  gets a numbered folder for this run's files\n";
    return wants_help ? 0 : 2;
} catch (const std::exception& error) {
    std::cerr << "fashion_mnist: " << error.what() << '\n';
    return 1;
}
