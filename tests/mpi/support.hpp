#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <weft/mpi.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"

namespace mpi_test {

using namespace weft::literals;
using Reals = weft::Tensor<double, weft::dynamic>;

/// MPI starts once in a process, so the tests that are tagged [together] share this.
inline const weft::mpi::World& world() {
    static const weft::mpi::World only;
    return only;
}

/// The same for all ranks. run.py makes it, and removes it.
inline std::filesystem::path shared_folder() {
    const char* folder = std::getenv("WEFT_TEST_FOLDER");
    REQUIRE(folder != nullptr);
    return folder;
}

inline bool is_close(double a, double b) { return std::abs(a - b) <= 1e-9 * (1 + std::abs(b)); }

/// Asks MPI itself.
inline bool is_same_on_all_ranks(double value, MPI_Comm communicator = MPI_COMM_WORLD) {
    double extremes[] = {value, -value};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_DOUBLE, MPI_MAX, communicator);
    return extremes[0] == -extremes[1];
}

/// The ranks of the job that have one colour.
class Part {
public:
    explicit Part(int colour) { MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &handle_); }
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part() { MPI_Comm_free(&handle_); }

    [[nodiscard]] MPI_Comm handle() const { return handle_; }

private:
    MPI_Comm handle_ = MPI_COMM_NULL;
};

/// A model of one weight, whose training is easily followed by hand.
namespace line {

constexpr auto x = weft::placeholder<"x", double, weft::dynamic>();
constexpr auto y = weft::placeholder<"y", double, weft::dynamic>();
constexpr auto inputs = weft::list(x, y);
constexpr auto w = weft::variable<"w", double>(0_w);
constexpr auto loss = weft::mean_squared_error(w * x, y);
constexpr auto train = weft::mpi::averaged(weft::sgd(0.1_w, 0.5_w)).minimize(loss);
constexpr auto metrics = weft::metrics<"loss">(loss);
using Session = tested::Session<train>;

constexpr int examples = 13;

inline double x_at(int example) { return std::sin(example + 1); }
inline double y_at(int example) { return 3 * x_at(example) + std::cos(5 * example); }

/// The examples of one rank, two at a time.
inline auto batches_of(const weft::mpi::Communicator& ranks, int count = examples) {
    Reals xs(count);
    Reals ys(count);
    for (int i = 0; i < count; ++i) {
        xs[i] = x_at(i);
        ys[i] = y_at(i);
    }
    return weft::data::from_tensor_slices(xs, ys).shard(ranks.size(), ranks.rank()).batch(2);
}

/// One process, on the joined batches.
struct ByHand {
    double weight = 0;
    double momentum = 0;

    [[nodiscard]] double squares(int begin, int end) const {
        double sum = 0;
        for (int i = begin; i < end; ++i) sum += std::pow(weight * x_at(i) - y_at(i), 2);
        return sum;
    }

    void step(int begin, int end) {
        double gradient = 0;
        for (int i = begin; i < end; ++i) gradient += 2 * (weight * x_at(i) - y_at(i)) * x_at(i);
        momentum = 0.5 * momentum - 0.1 * gradient / (end - begin);
        weight += momentum;
    }

    /// Returns the mean loss.
    double epoch(int ranks, int count = examples) {
        double sum = 0;
        for (int begin = 0; begin < count; begin += 2 * ranks) {
            const int end = std::min(begin + 2 * ranks, count);
            sum += squares(begin, end);
            step(begin, end);
        }
        return sum / count;
    }
};

}  // namespace line

/// A model with an embedding, a batch norm, and gradients that fill several buckets.
namespace network {

constexpr int vocabulary = 12;
constexpr auto token = weft::placeholder<"token", int, weft::dynamic>();
constexpr auto target = weft::placeholder<"target", double, weft::dynamic, 1>();

constexpr auto loss_with(auto norm) {
    constexpr auto embedded = weft::embedding<"table", vocabulary, 4, double>()(token);
    return weft::mean_squared_error(weft::dense<"out", 1>()(norm(embedded, weft::training)),
                                    target);
}

constexpr auto norm = weft::batch_norm<"norm">(0.5_w);
constexpr auto optimizer = weft::sgd(0.1_w, 0.9_w);
constexpr weft::mpi::Packing packing{.bucket_bytes = 40, .most_rows = 9};

constexpr auto train = weft::mpi::averaged<packing>(optimizer).clip_global_norm(0.75_w).minimize(
    loss_with(weft::mpi::synchronized(norm)));
using Session = tested::Session<train>;

struct Batch {
    std::vector<int> tokens;
    std::vector<double> targets;

    void add(int example) {
        tokens.push_back(example * example / 3 % int{packing.most_rows});
        targets.push_back(std::sin(example));
    }
};

}  // namespace network
}  // namespace mpi_test
