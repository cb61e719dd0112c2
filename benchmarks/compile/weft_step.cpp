// The main job's Adam step, 784-128-10, as a whole program. What is measured is its compilation,
// beside that of eigen_step.cpp. It fails unless training lowers the loss.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto step = weft::variable<"step", std::int64_t>(0_w);
constexpr auto model =
    weft::sequential(weft::dense<"hidden", 128>(weft::relu), weft::dense<"out", 10>());
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(model(x), y));
constexpr auto train = weft::adam(1e-3_w).minimize(loss, step);

int main() {
    constexpr std::size_t batch = 32;
    std::vector<float> images(batch * 784);
    std::vector<int> labels(batch);
    for (std::size_t i = 0; i < batch; ++i) {
        labels[i] = static_cast<int>(i % 10);
        images[i * 784 + i % 10] = 1;
    }

    weft::Session<train> session{{.threads = 1, .seed = 7}};
    float last = 0;
    for (int turn = 0; turn < 200; ++turn) {
        const auto [_, value] = session.run(train, loss, x = images, y = labels);
        last = value;
    }
    std::printf("loss %g\n", static_cast<double>(last));
    return last < 1 ? 0 : 1;
}
