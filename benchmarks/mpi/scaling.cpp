// The convolutional net's Adam step at 64 examples a rank, on one rank and on all.
// tools/compare-mpi runs it. Google Benchmark would choose another count of iterations on each
// rank, so it times itself.

#include <chrono>
#include <cstddef>
#include <exception>
#include <iostream>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include <weft/mpi.hpp>

#include "../models/conv_net.hpp"
#include "../models/problem_file.hpp"

namespace {

using namespace weft::literals;
using Net = models::ConvNet;
using Batches = models::Batches<Net>;

constexpr std::size_t examples_per_rank = 64;
constexpr int rounds = 30;
constexpr auto train_together = weft::mpi::averaged(weft::adam(1e-3_w)).minimize(Net::loss);

/// Steps on one rank's part of each batch.
template <auto Train>
class Trainer {
public:
    Trainer(const Batches& batches, std::size_t first, std::size_t count)
        : batches_(batches), first_(first), count_(count) {}

    weft::Session<Train>& session() { return session_; }

    std::vector<float> pass() {
        std::vector<float> losses;
        for (std::size_t batch = 0; batch < batches_.count(); ++batch) {
            const auto [_, loss] = session_.run(
                Train, Net::loss,
                Net::x = batches_.inputs(batch).subspan(first_ * Net::inputs, count_ * Net::inputs),
                Net::y = batches_.labels(batch).subspan(first_, count_));
            losses.push_back(loss);
        }
        return losses;
    }

    /// A first pass takes back the caches.
    double seconds_per_step() {
        pass();
        const auto start = std::chrono::steady_clock::now();
        pass();
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        return time.count() / static_cast<double>(batches_.count());
    }

private:
    const Batches& batches_;
    std::size_t first_;
    std::size_t count_;
    weft::Session<Train> session_{{.threads = 1, .seed = 7}};
};

/// A rank that spun meanwhile could slow down the one that is being timed.
void sleep_until_all_are_here() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; is_done == 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE))
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    MPI_Barrier(MPI_COMM_WORLD);
}

template <class T>
void reduce(std::span<T> values, MPI_Datatype type, MPI_Op op) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, op,
                  MPI_COMM_WORLD);
}

/// The ranks must have the losses of one process on the joined batches.
void check(Trainer<train_together>& together, const Batches& batches,
           const weft::mpi::World& world) {
    Trainer<Net::train> joined(batches, 0, static_cast<std::size_t>(batches.size()));
    const auto initial = joined.session().run(Net::weights);
    const std::vector<float> expected = joined.pass();

    std::vector<float> losses = together.pass();
    reduce<float>(losses, MPI_FLOAT, MPI_SUM);
    for (float& loss : losses) loss /= static_cast<float>(world.size());
    if (!models::agree(losses, expected, models::loss_tolerance))
        throw std::runtime_error("the ranks disagree with one process on the losses");
    if (const char* path = models::wanted_problem_file(); path != nullptr && world.rank() == 0)
        models::write_problem(path, batches, initial, expected);
}

}  // namespace

/// Prints a line for each round, with the seconds of a step: on rank 0 without MPI; the same on all
/// ranks at once, which is the most that this machine allows; and averaged over all ranks.
int main() try {
    const weft::mpi::World world;
    const Batches batches(int{examples_per_rank} * world.size());
    const std::size_t first = examples_per_rank * static_cast<std::size_t>(world.rank());
    Trainer<Net::train> alone(batches, first, examples_per_rank);
    Trainer<train_together> together(batches, first, examples_per_rank);
    check(together, batches, world);

    for (int round = 0; round < rounds; ++round) {
        const double one = world.rank() == 0 ? alone.seconds_per_step() : 0;
        sleep_until_all_are_here();
        double apart = alone.seconds_per_step();
        reduce<double>({&apart, 1}, MPI_DOUBLE, MPI_MAX);
        const double all = together.seconds_per_step();
        if (world.rank() == 0) std::cout << one << ' ' << apart << ' ' << all << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << "mpi_scaling_benchmark: " << error.what() << '\n';
    return 1;
}
