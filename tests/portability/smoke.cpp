// One program that touches every part of weft that a compiler, a library or a processor could
// break. It needs no test framework, so it cross-compiles.

// Its macros must not meet weft's names.
#if defined(_WIN32)
#include <windows.h>
#endif

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include <Eigen/Core>
#include <boost/version.hpp>

#include <weft/weft.hpp>

#include "reference.hpp"

namespace {

using namespace weft::literals;
using smoke::Numbers;
using smoke::Weights;

void require(bool holds, const std::string& what) {
    if (!holds) throw std::logic_error(what);
}

void require_near(double got, double wanted, const std::string& what, double error = 2e-5) {
    require(std::abs(got - wanted) <= error * (1 + std::abs(wanted)),
            what + " is " + std::to_string(got) + ", not " + std::to_string(wanted));
}

template <class Error>
void require_error(const auto& call, const std::string& what) {
    try {
        call();
    } catch (const Error&) {
        return;
    }
    require(false, what + " did not fail");
}

std::vector<float> wave(std::size_t size) {
    std::vector<float> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = std::sin(static_cast<float>(i * i % 1009));
    return values;
}

Numbers widen(const auto& values) { return Numbers(values.begin(), values.end()); }

template <class... Variables>
Weights read(auto& session, weft::List<Variables...>) {
    return {widen(session[Variables{}].read())...};
}

/// A step of SGD at a rate of 1 moves each weight by its slope, which finite differences give.
void require_descent(Weights before, const Weights& after, const auto& loss) {
    constexpr double nudge = 1e-6;
    for (std::size_t v = 0; v < before.size(); ++v) {
        for (std::size_t i = before[v].size(); i > 0; i -= std::min(i, before[v].size() / 11 + 1)) {
            double& weight = before[v][i - 1];
            const double start = weight;
            weight = start + nudge;
            const double above = loss(before);
            weight = start - nudge;
            const double slope = (above - loss(before)) / (2 * nudge);
            weight = start;
            require_near(start - after[v][i - 1], slope,
                         "a slope of variable " + std::to_string(v));
        }
    }
}

constexpr auto images =
    weft::placeholder<"images", float, weft::dynamic, smoke::side, smoke::side, 3>();
constexpr auto labels = weft::placeholder<"labels", int, weft::dynamic>();
constexpr auto network = weft::sequential(
    weft::conv2d<"first", 16, 3, 3>(weft::tanh), weft::conv2d<"second", 19, 3, 3>(weft::tanh),
    weft::max_pool2d<2, 2>(), weft::flatten(), weft::dense<"out", smoke::classes>());
constexpr auto logits = network(images);
constexpr auto image_loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, labels));
constexpr auto image_step = weft::sgd(1_w).minimize(image_loss);
constexpr auto image_weights = weft::trainable_variables(logits);

void images_train_save_and_freeze(const std::filesystem::path& folder) {
    const std::vector<float> pixels = wave(smoke::examples * smoke::side * smoke::side * 3);
    const Eigen::VectorXi classes =
        Eigen::VectorXi::LinSpaced(smoke::examples, 0, smoke::examples - 1);
    const auto loss = [&](const Weights& w) { return smoke::image_loss(widen(pixels), w); };

    weft::Session<image_step> session{{.threads = 2, .seed = 7}};
    const Weights before = read(session, image_weights);
    const auto [_, value] = session.run(image_step, image_loss, images = pixels, labels = classes);
    require_near(value, loss(before), "the images' loss");
    const Weights after = read(session, image_weights);
    require_descent(before, after, loss);

    const std::filesystem::path file = folder / u8"Gewichte für 猫.safetensors";
    weft::Session<image_step> restored;
    weft::save(restored, file);
    weft::save(session, file);
    weft::restore(restored, file);
    require(read(restored, image_weights) == after, "a checkpoint changed the weights");

    weft::CheckpointDirectory newest{folder / u8"résumé", 1};
    for (int i = 0; i < 2; ++i) newest.save(session);
    restored.initialize();
    newest.restore_latest(restored);
    require(read(restored, image_weights) == after, "the latest checkpoint is another");

    auto frozen = weft::freeze<1>(restored, logits);
    const std::vector<float> image = wave(smoke::side * smoke::side * 3);
    const Numbers got = widen(frozen(images = image));
    const Numbers wanted = smoke::logits_of(widen(image), after);
    for (std::size_t i = 0; i < smoke::classes; ++i)
        require_near(got[i], wanted[i], "a frozen logit");

    decltype(frozen) loaded;
    require(loaded.load(weft::io::MappedFile(file)).ok() && widen(loaded(images = image)) == got,
            "a mapped checkpoint gave other logits");
    require_error<weft::NotFoundError>([&] { weft::restore(restored, folder / u8"犬"); },
                                       "restoring nothing");
}

constexpr auto sequences =
    weft::placeholder<"sequences", float, weft::dynamic, weft::dim<"time">, smoke::features>();
constexpr auto summary = weft::lstm<"memory", smoke::units>()(sequences, weft::training);
constexpr auto sequence_loss = weft::sum(weft::square(summary));
constexpr auto sequence_step = weft::sgd(1_w).minimize(sequence_loss);
constexpr auto sequence_weights =
    weft::join(weft::join(weft::trainable_variables<"memory/kernel">(summary),
                          weft::trainable_variables<"memory/recurrent_kernel">(summary)),
               weft::trainable_variables<"memory/bias">(summary));

void sequences_train() {
    weft::Tensor<float, weft::dynamic, weft::dim<"time">, smoke::features> input(smoke::examples,
                                                                                 smoke::steps);
    std::ranges::copy(wave(smoke::examples * smoke::steps * smoke::features), input.begin());
    const auto loss = [&](const Weights& w) { return smoke::sequence_loss(widen(input), w); };

    weft::Session<sequence_step> session;
    const Weights before = read(session, sequence_weights);
    const auto [_, value] = session.run(sequence_step, sequence_loss, sequences = input);
    require_near(value, loss(before), "the sequences' loss");
    require_descent(before, read(session, sequence_weights), loss);
}

constexpr auto queue = weft::fifo_queue<"numbers", 4, double>();
constexpr auto total = weft::variable<"total", double>(0_w);
constexpr auto add = total.assign_add(queue.dequeue<"next">());

/// From a CSV file, through a dataset's thread and a queue, into a variable.
void numbers_flow_and_threads_stop(const std::filesystem::path& folder) {
    using namespace std::chrono_literals;
    std::ofstream(folder / "smoke.csv")
        << "name,size\na,0.5\nb,-1.25e2\nc,\"1,024.25\"\nd,1e-400\n";
    const auto sizes = weft::data::from_csv(folder / "smoke.csv", weft::io::column<double>("size"));

    weft::Session<add> session;
    require_error<weft::DeadlineExceededError>([&] { session[queue].dequeue(weft::timeout(1ms)); },
                                               "a dequeue with a timeout");
    weft::Coordinator coord;
    coord.spawn([&] {
        for (const double size : sizes.repeat(100).prefetch(2)) session[queue].enqueue(size);
    });
    const std::stop_token stop = coord.stop_token();
    for (int i = 0; i < 400; ++i) session.run(add, stop);
    require(session[total].read() == 89'975, "numbers were lost or misread");

    coord.spawn([&] { session[queue].dequeue(); });
    coord.spawn([] { throw weft::NotFoundError("planted"); });
    require_error<weft::NotFoundError>([&] { coord.join(); }, "joining a failed thread");
}

/// What this was really built with, which tools/portability compares with what it asked for.
void describe_build() {
#if defined(__clang__)
    std::cout << "Clang " << __clang_major__;
#else
    std::cout << "GCC " << __GNUC__;
#endif
#if defined(_LIBCPP_VERSION)
    std::cout << ", libc++";
#else
    std::cout << ", libstdc++";
#endif
    std::cout << ", C++" << (__cplusplus > 202002L ? 23 : 20);
#if defined(EIGEN_VERSION_STRING)
    std::cout << ", Eigen " << EIGEN_MAJOR_VERSION << '.' << EIGEN_MINOR_VERSION;
#else
    std::cout << ", Eigen " << EIGEN_WORLD_VERSION << '.' << EIGEN_MAJOR_VERSION;
#endif
    std::cout << ", Boost " << BOOST_VERSION / 100'000 << '.' << BOOST_VERSION / 100 % 1000 << ", "
              << 8 * weft::detail::kernels::register_bytes << "-bit vectors\n";
}

}  // namespace

int main(int argc, char** argv) try {
    require(argc == 2, "usage: smoke FOLDER_FOR_ITS_FILES");
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / u8"данные é";
    std::filesystem::create_directories(folder);
    images_train_save_and_freeze(folder);
    sequences_train();
    numbers_flow_and_threads_stop(folder);
    describe_build();
} catch (const std::exception& error) {
    std::cerr << "smoke: " << error.what() << '\n';
    return 1;
}
