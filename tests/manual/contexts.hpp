// What the manual's fragments take for granted. tools/check-docs puts the first part before all of
// them. A part that starts with `// ---- PAGE#ANCHOR` goes before the first fragment under that
// heading, and holds for the rest of the page. Nothing here is linked or run.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

using namespace std::chrono_literals;
using namespace weft::literals;

/// What a fragment's statements return.
struct Anything {
    Anything(const auto&...);
};

using Images = weft::Tensor<float, weft::dynamic, 784>;
using Labels = weft::Tensor<int, weft::dynamic>;
using Rows = decltype(weft::data::from_tensor_slices(Images{}, Labels{}));

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 784>();
constexpr auto y = weft::placeholder<"y", int, weft::dynamic>();
constexpr auto w = weft::variable<"w", float, 784, 64>(weft::zeros);
constexpr auto logits = weft::matmul(x, w);
constexpr auto loss = weft::mean(weft::sparse_softmax_cross_entropy(logits, y));
constexpr auto accuracy = weft::mean(weft::cast<float>(weft::argmax<1>(logits) == y));
constexpr auto train = weft::sgd().minimize(loss);

extern weft::Session<train> session;
extern weft::Coordinator coord;
extern Images images, xs;
extern Labels labels, ys;
extern Rows rows;
extern decltype(rows.batch(32)) batches;

// ---- docs/checkpoints.md#keeping-the-newest
void train_one_epoch(weft::Session<train>&);

// ---- docs/concurrency.md#queues-runners-and-critical-sections-in-a-graph
constexpr auto image = weft::placeholder<"image", float, 784>();
constexpr auto label = weft::placeholder<"label", int>();
constexpr auto loss_of = [](auto pixels, auto classes) {
    return weft::mean(weft::sparse_softmax_cross_entropy(weft::matmul(pixels, w), classes));
};
extern Rows dataset;

// ---- docs/control-flow.md#branches-and-loops
constexpr auto n = weft::placeholder<"n", int>();
constexpr auto total = weft::placeholder<"total", int>();
constexpr auto step = weft::variable<"step", int>(0_w);
constexpr auto weights = weft::list(w);
constexpr auto targets = weft::list(weft::variable<"target", float, 784, 64>(weft::zeros));
constexpr auto x = weft::placeholder<"x", float>();
constexpr auto mix = weft::dense<"mix", 8>();
constexpr auto first_state = weft::placeholder<"first_state", float, weft::dynamic, 8>();
constexpr auto inputs = weft::placeholder<"inputs", float, weft::dynamic, weft::dim<"time">, 8>();

// ---- docs/convolution.md#streaming
extern std::vector<std::vector<float>> blocks;
void play(std::span<const float>);

// ---- docs/custom-ops.md#ops-with-state
extern std::vector<float> samples;

// ---- docs/custom-ops.md#host-ops
constexpr auto jobs = weft::fifo_queue<"jobs", 100, weft::Tensor<float, 784>, int>();
struct File {
    bool at_end() const;
    std::tuple<weft::Tensor<float, 784>, int> next();
};
extern File file;

// ---- docs/datasets.md#errors
void train_on(const std::tuple<Images, Labels>&);

// ---- docs/deployment.md#deployment
extern weft::Tensor<float, 1, 784> example;

// ---- docs/deployment.md#threads
extern weft::Tensor<float, 1, 784> example;
extern weft::Frozen<1, logits> model;

// ---- docs/deployment.md#streams
constexpr auto network = weft::conv1d<"effect", 1, 3>(weft::causal_padding);

// ---- docs/deployment.md#new-weights-while-it-runs
extern weft::Session<wet> session;
extern weft::Frozen<512, wet> model;

// ---- docs/fit.md#fitting-and-evaluating
extern decltype(batches) held_out, test;

// ---- docs/gpu.md#where-each-step-runs
extern weft::gpu::Session<train> session;

// ---- docs/graphs.md#writes-and-order
constexpr auto counter = weft::variable<"counter", int>(0_w);
extern weft::Session<counter> session;

// ---- docs/mpi.md#several-machines
Rows examples();

// ---- docs/onnx.md#the-graph
namespace model {
constexpr auto points = weft::placeholder<"points", float, weft::dynamic, 784>();
constexpr auto scores = weft::matmul(points, w);
}  // namespace model
constexpr auto labels = y;

// ---- docs/recurrent.md#applying-it
constexpr auto source = x;
constexpr auto source_lengths = lengths;
constexpr auto target = weft::placeholder<"target", float, weft::dynamic, weft::dim<"words">, 8>();

// ---- docs/recurrent.md#streaming
constexpr auto model =
    weft::sequential(weft::lstm<"cell", 8>(weft::return_sequences), weft::dense<"out", 1>());
extern weft::Session<model(weft::placeholder<"sound", float, 1, 4, 1>())> session;
extern std::vector<float> samples;

// ---- docs/running.md#tensor
extern std::vector<float> pixels;

// ---- docs/summaries.md#summaries
constexpr auto kernel = w;
extern float value;
extern int step;

// ---- docs/sync.md#queues-coordinators-and-critical-sections-in-plain-c
void handle(const std::string&);

// ---- docs/sync.md#critical-sections
extern int balance;
