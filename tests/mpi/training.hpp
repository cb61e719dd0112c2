#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mpi/support.hpp"
#include "support/allocations.hpp"

namespace mpi_test::training {

/// Every element of every variable, an optimizer's state included.
template <class Session>
std::vector<double> state_of(const Session& session) {
    const std::vector<std::byte> file = weft::save_to_memory(session);
    weft::detail::safetensors::Contents contents;
    REQUIRE(weft::detail::safetensors::read(
                {reinterpret_cast<const unsigned char*>(file.data()), file.size()}, contents)
                .ok());
    std::vector<double> all;
    for (const auto& [name, entry] : contents.entries) {
        const std::size_t start = all.size();
        all.resize(start + entry.data.size() / sizeof(double));
        std::memcpy(all.data() + start, entry.data.data(), entry.data.size());
    }
    return all;
}

TEST_CASE("a plain loop learns what one process does on the joined batches", "[together]") {
    using namespace line;
    const int ranks = world().size();
    Session session;
    ByHand expected;
    for (auto&& [xs, ys] : batches_of(world(), 6 * ranks)) session.run(train, x = xs, y = ys);
    expected.epoch(ranks, 6 * ranks);
    CHECK(is_close(session[w].read(), expected.weight));

    // A last batch that some ranks lack, and then less data than there are ranks.
    for (const int count : {examples, 1}) {
        int steps = 0;
        for (auto&& [xs, ys] : weft::mpi::in_lockstep(session, batches_of(world(), count))) {
            session.run(train, x = xs, y = ys);
            ++steps;
        }
        expected.epoch(ranks, count);
        CHECK(steps == (count + 2 * ranks - 1) / (2 * ranks));
        CHECK(is_close(session[w].read(), expected.weight));
        CHECK(is_same_on_all_ranks(session[w].read()));
    }

    const Reals some{1, 2};
    tested::check_no_allocation(allocations_in([&] { session.run(train, x = some, y = some); }));
}

TEST_CASE("apply_gradients trains on batches from a queue", "[together]") {
    using namespace line;
    constexpr auto queue = weft::fifo_queue<"examples", 4, double, double>();
    constexpr auto batch = queue.dequeue_up_to<"batch", 2>();
    constexpr auto error = weft::mean_squared_error(w * weft::get<0>(batch), weft::get<1>(batch));
    constexpr auto step =
        weft::mpi::averaged(weft::sgd(0.1_w)).apply_gradients(weft::gradient(error, w), w);
    tested::Session<step> session;

    // Only rank 0 gets two rows.
    const int count = world().size() + 1;
    for (int i = world().rank(); i < count; i += world().size())
        session[queue].enqueue(x_at(i), y_at(i));
    session[queue].close();
    session.run(step);

    ByHand expected;
    expected.step(0, count);
    CHECK(is_close(session[w].read(), expected.weight));
}

TEST_CASE("embeddings, batch norm and clipping match one process on uneven batches", "[together]") {
    using namespace network;
    constexpr auto train_alone = optimizer.clip_global_norm(0.75_w).minimize(loss_with(norm));
    tested::Session<train_alone> alone{{.seed = 3}};
    Session session{{.seed = 3 + world().rank()}};
    weft::mpi::broadcast(session);
    const std::vector<double> before = state_of(session);

    for (int step = 0, example = 0; step < 6; ++step) {
        Batch own;
        Batch joined;
        for (int rank = 0; rank < world().size(); ++rank) {
            for (int rows = (step + 2 * rank) % 5; rows > 0; --rows, ++example) {
                joined.add(example);
                if (rank == world().rank()) own.add(example);
            }
        }
        session.run(train, token = own.tokens, target = own.targets);
        alone.run(train_alone, token = joined.tokens, target = joined.targets);
    }

    const std::vector<double> state = state_of(session);
    CHECK(state != before);
    CHECK(std::ranges::equal(state, state_of(alone), is_close));
    for (const double value : state) CHECK(is_same_on_all_ranks(value));
}

TEST_CASE("pool threads and a progress thread change no bit", "[together]") {
    using namespace network;
    // Only the last rank has enough work to share out, so the ranks run their steps differently.
    Batch batch;
    const int rows = world().rank() + 1 == world().size() ? 12'000 : 5;
    for (int example = 0; example < rows; ++example) batch.add(example);

    const auto trained = [&](int threads, bool progress_thread) {
        Session session{{.threads = threads}};
        weft::mpi::attach(session, world(), {.progress_thread = progress_thread});
        for (int step = 0; step < 2; ++step)
            session.run(train, token = batch.tokens, target = batch.targets);
        return state_of(session);
    };
    const std::vector<double> expected = trained(1, false);
    CHECK(trained(3, false) == expected);
    CHECK(trained(3, true) == expected);
}

TEST_CASE("a bucket leaves while the backward pass goes on, and is awaited after it",
          "[together]") {
    using namespace weft::detail;
    constexpr const auto& table =
        Planned<Ids<network::train.id>, Ids<network::token.id, network::target.id>>::table;
    std::string order;
    for (int step = 0; step < table.steps.size; ++step) {
        const std::string_view op = table.instructions.at[table.steps.at[step].instr].node->op;
        if (op.starts_with("mpi_send")) order += 's';
        if (op.starts_with("mpi_receive")) order += 'r';
        if (op == "mpi_all_reduce") order += 'a';
    }
    // The norm's five all-reduces forward; buckets for its averages, for the dense layer and for
    // its own weights; its two all-reduces backward; the table; and only then any wait.
    CHECK(order == "aaaaasssaas" + std::string(8, 'r'));
}

TEST_CASE("buckets hold neighbours of one type until they are full", "[together]") {
    constexpr weft::detail::mpi::BucketPlan<6> plan{
        {{{2, 4}, {3, 4}, {1, 4}, {1, 8}, {1, 8, true}, {1, 8}}}, 20};
    CHECK(plan.bucket_of == std::array<std::size_t, 6>{0, 0, 1, 2, 3, 4});
    CHECK(plan.offset_of[1] == 2);
}

namespace fixed {

constexpr auto x = weft::placeholder<"x", double, 8, 1>();
constexpr auto importance = weft::placeholder<"importance", int>();
constexpr auto mask = weft::dropout(0.5_w)(weft::iota<64, double>(), weft::training);
constexpr auto normed = weft::batch_norm<"norm">(0.75_w)(x, weft::training);
constexpr auto loss = weft::mean(normed * x) * weft::mean(mask);
constexpr auto train = weft::mpi::averaged(weft::sgd(0.1_w), importance).minimize(loss);
constexpr auto gamma = weft::variable_named<"norm/gamma">(loss);
constexpr auto moving_mean = weft::variable_named<"norm/moving_mean">(loss);

}  // namespace fixed

TEST_CASE("ranks draw their own masks, but keep equal weights and statistics", "[together]") {
    using namespace fixed;
    const int rank = world().rank();
    const int ranks = world().size();
    tested::Session<train> session;

    // Rank r weighs r + 1 and has r + 1 batches, whose type leaves no way to be empty.
    weft::Tensor<double, 8, 1> rows;
    for (int row = 0; row < 8; ++row) rows[row] = rank + row;
    const std::vector batches(static_cast<std::size_t>(rank) + 1, std::pair(rows, rank + 1));

    double expected_mean = 0;
    int first_rank = 0;
    for (const auto& [xs, weight] : weft::mpi::in_lockstep(session, batches)) {
        const auto [_, kept] = session.run(train, mask, x = xs, importance = weight);
        std::vector<double> masks(kept.size() * static_cast<std::size_t>(ranks));
        MPI_Allgather(kept.data(), 64, MPI_DOUBLE, masks.data(), 64, MPI_DOUBLE, MPI_COMM_WORLD);
        for (int other = 0; other < ranks; ++other)
            CHECK(std::equal(kept.begin(), kept.end(), masks.begin() + 64 * other) ==
                  (other == rank));

        double sum = 0;
        double weights = 0;
        for (int other = first_rank++; other < ranks; ++other) {
            sum += (other + 1) * (other + 3.5);
            weights += other + 1;
        }
        expected_mean = 0.75 * expected_mean + 0.25 * sum / weights;
    }
    CHECK(is_close(session[moving_mean].read()[0], expected_mean));
    CHECK(is_same_on_all_ranks(session[moving_mean].read()[0]));
    CHECK(session[gamma].read()[0] < 1);
    CHECK(is_same_on_all_ranks(session[gamma].read()[0]));
}

TEST_CASE("ranks that differ are refused, and can then go on", "[together]") {
    using namespace line;
    using weft::FailedPreconditionError;
    const bool is_odd_one = world().rank() == 1;
    const Reals some{1, 2};
    Session session;
    const auto step = [&] { session.run(train, x = some, y = some); };

    const auto step_of_network = [] {
        network::Batch batch;
        network::Session().run(network::train, network::token = batch.tokens,
                               network::target = batch.targets);
    };
    CHECK_THROWS_MATCHES(
        is_odd_one ? step_of_network() : step(), FailedPreconditionError,
        MessageContains("built from different graphs: rank 0 has the variable '") &&
            MessageContains("but rank 1 has the variable '"));

    tested::Session<weft::mpi::averaged(weft::sgd(0.2_w, 0.5_w)).minimize(loss)> faster;
    CHECK_THROWS_MATCHES(is_odd_one ? weft::mpi::broadcast(faster) : weft::mpi::broadcast(session),
                         FailedPreconditionError, MessageContains("built from different graphs"));

    CHECK_THROWS_MATCHES(is_odd_one ? world().barrier() : step(), FailedPreconditionError,
                         MessageContains("out of step") && MessageContains("1 is at a barrier"));

    session[w].assign(is_odd_one ? 5 : 1);
    CHECK_THROWS_MATCHES(
        step(), FailedPreconditionError,
        MessageContains("different values of 'w'") && MessageContains("weft::mpi::broadcast"));

    weft::mpi::broadcast(session);
    step();
    CHECK(session[w].read() == 1);
}

TEST_CASE("ranks average variables with named sizes, which must be the same", "[together]") {
    static constexpr weft::Dim width = weft::dim<"width">;
    static constexpr auto v = weft::variable<"v", double, width>(0_w);
    static constexpr auto slope = weft::placeholder<"slope", double>();
    static constexpr auto train =
        weft::mpi::averaged(weft::sgd(1_w)).minimize(weft::sum(v * slope));

    tested::Session<train> session{{.sizes = {{"width", 3}}}};
    session.run(train, slope = world().rank());
    CHECK(is_close(session[v].read()(2), -(world().size() - 1) / 2.0));

    // Momentum would move row 0 again in the second step, if that were not lazy.
    static constexpr auto id = weft::placeholder<"id", int>();
    static constexpr auto lazy = weft::mpi::averaged(weft::sgd(1_w, 0.5_w).lazy_rows())
                                     .minimize(weft::embedding_lookup(v, id));
    tested::Session<lazy> rows{{.sizes = {{"width", 3}}}};
    for (const int row : {0, 1}) rows.run(lazy, id = row);
    CHECK(is_close(rows[v].read()(0), -1));

    if (world().size() == 1) return;
    tested::Session<train> other{{.sizes = {{"width", world().rank() == 1 ? 4 : 3}}}};
    CHECK_THROWS_MATCHES(weft::mpi::broadcast(other), weft::FailedPreconditionError,
                         MessageContains("different sizes") && MessageContains("'width' of 4"));
}

}  // namespace mpi_test::training
