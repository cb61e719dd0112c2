// Learns to tell fruit apart by their measurements, straight from a CSV file.
// Usage: csv_training [FILE], where FILE has the columns named below. The default is made-up data.

#include <filesystem>
#include <iostream>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 3>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto logits = weft::dense<"out", 3>()(x);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto train = weft::adam(0.02_w).minimize(loss);
constexpr auto correct = weft::sum(weft::cast<int>(weft::argmax<1>(logits) == y));

int main(int argc, char** argv) try {
    const std::filesystem::path file =
        argc > 1 ? argv[1] : std::filesystem::path(__FILE__).replace_filename("data/fruit.csv");
    const auto sizes = weft::io::columns<float>("width", "height", "weight");
    const auto kind = weft::io::label_column("kind", {"apple", "lemon", "pear"});

    // Each epoch streams the file again, so it may be of any length.
    const auto batches = weft::data::from_csv(file, sizes, kind).shuffle(1000).batch(16);
    weft::Session<train> session;
    for (int epoch = 0; epoch < 100; ++epoch) {
        for (auto&& [xs, ys] : batches) session.run(train, x = xs, y = ys);
    }

    // A file that fits in memory can also be read whole.
    const auto [xs, ys] = weft::io::read_csv(file, sizes, kind);
    std::cout << session.run(correct, x = xs, y = ys) << " of " << ys.size()
              << " rows are classified correctly\n";
} catch (const weft::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
