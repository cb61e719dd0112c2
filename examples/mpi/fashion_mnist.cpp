// Trains the network of ../fashion_mnist.cpp on any number of ranks:
//
//     mpirun -n 4 fashion_mnist_mpi --epochs=3 --run=run
//
// The same command resumes a job that was ended, also with another number of ranks.

#include <charconv>
#include <exception>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <weft/mpi.hpp>

#include "../support/fashion_mnist.hpp"

namespace {

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto logits = model(x);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::mpi::averaged(weft::adam(1e-3_w)).minimize(loss);
constexpr auto accuracy = weft::mean(weft::cast<float>(weft::argmax<1>(logits) == y));
constexpr auto metrics = weft::metrics<"loss", "accuracy">(loss, accuracy);

struct Settings {
    std::filesystem::path data = example::default_folder;
    std::filesystem::path run = "runs/mpi";
    int epochs = 3;
};

std::optional<Settings> parse(std::span<char*> arguments) {
    Settings settings;
    for (const std::string_view argument : arguments) {
        const std::string_view value = argument.substr(argument.find('=') + 1);
        const char* const end = std::to_address(value.end());
        if (argument.starts_with("--data=")) {
            settings.data = value;
        } else if (argument.starts_with("--run=")) {
            settings.run = value;
        } else if (!argument.starts_with("--epochs=") ||
                   std::from_chars(std::to_address(value.begin()), end, settings.epochs).ptr !=
                       end) {
            return std::nullopt;
        }
    }
    return settings;
}

auto load(const std::filesystem::path& folder, const char* part) {
    auto [images, labels] = example::load_mnist(folder, part);
    return weft::data::from_tensor_slices(std::move(images), std::move(labels));
}

}  // namespace

int main(int argc, char** argv) try {
    const auto settings = parse({argv + 1, argv + argc});
    if (!settings) {
        std::cerr << "usage: fashion_mnist_mpi [--data=DIR] [--run=DIR] [--epochs=N]\n";
        return 2;
    }

    const weft::mpi::World world;
    const int ranks = world.size();
    const auto batches =
        load(settings->data, "train").shard(ranks, world.rank()).shuffle(10'000).batch(32);
    const auto test = load(settings->data, "t10k").shard(ranks, world.rank()).batch(256);

    weft::Session<train> session{{.threads = 1, .seed = 7}};
    weft::fit(
        session, train, weft::list(x, y), metrics, batches,
        {.epochs = settings->epochs, .checkpoints = settings->run, .logs = settings->run / "logs"});

    const double share = weft::evaluate(session, weft::list(x, y), metrics, test)["accuracy"];
    if (world.rank() == 0) {
        std::cout << ranks << " ranks, test accuracy: " << std::fixed << std::setprecision(1)
                  << 100 * share << "%\n";
    }
} catch (const std::exception& error) {
    std::cerr << "fashion_mnist_mpi: " << error.what() << '\n';
    return 1;
}
