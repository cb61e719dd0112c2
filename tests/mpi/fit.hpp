#pragma once

#include <filesystem>
#include <iterator>
#include <stop_token>
#include <string>

#include "mpi/support.hpp"

namespace mpi_test::fit {

using namespace line;
namespace fs = std::filesystem;
using Ending = weft::History::Ending;

inline weft::History fit(Session& session, const weft::mpi::Communicator& ranks,
                         weft::FitOptions options) {
    options.quiet = true;
    return weft::fit(session, train, inputs, metrics, batches_of(ranks), batches_of(ranks, 3),
                     options);
}

inline auto files_in(const fs::path& folder) {
    return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

TEST_CASE("fit and evaluate count every example once, and one rank writes", "[together]") {
    const fs::path own_folder = shared_folder() / ("rank-" + std::to_string(world().rank()));
    Session session;
    session[w].assign(world().rank());
    const weft::History history = fit(
        session, world(), {.epochs = 2, .checkpoints = own_folder, .logs = own_folder / "logs"});

    ByHand expected;
    for (const weft::Epoch& epoch : history.epochs) {
        CHECK(is_close(epoch.training["loss"], expected.epoch(world().size())));
        CHECK(is_close(epoch.validation["loss"], expected.squares(0, 3) / 3));
    }
    CHECK(history.epochs.size() == 2);
    CHECK(is_close(session[w].read(), expected.weight));
    CHECK(fs::exists(own_folder) == (world().rank() == 0));
    CHECK(files_in(shared_folder() / "rank-0/logs/train") == 1);

    const weft::Scores scores = weft::evaluate(session, inputs, metrics, batches_of(world()));
    CHECK(is_close(scores["loss"], expected.squares(0, examples) / examples));
    if (world().rank() == 1) {
        const auto own =
            weft::mpi::evaluate_alone(session, inputs, metrics, batches_of(world(), 2));
        CHECK(is_close(own["loss"], expected.squares(1, 2)));
    }
    CHECK_THROWS_AS(weft::evaluate(session, inputs, metrics, batches_of(world(), 0)),
                    weft::InvalidArgumentError);
    CHECK_THROWS_MATCHES(fit(session, world(), {.epochs = world().rank()}),
                         weft::FailedPreconditionError,
                         MessageContains("different settings: rank 0 has epochs = 0"));
}

TEST_CASE("every rank ends with the best epoch's weights", "[together]") {
    Session session;
    const weft::History history =
        fit(session, world(),
            {.epochs = 9, .patience = 2, .higher_is_better = true, .restore_best = true});
    ByHand expected;
    for (std::size_t epoch = 0; epoch < history.best_epoch; ++epoch) expected.epoch(world().size());
    CHECK(history.ending == Ending::no_improvement);
    CHECK(is_close(session[w].read(), expected.weight));
}

/// Leaves a checkpoint after one step of the first pass, at the request of one rank.
inline void stop_after_one_step(const weft::mpi::Communicator& ranks, const fs::path& folder) {
    Session session;
    weft::mpi::attach(session, ranks);
    const std::stop_source stop;
    weft::FitOptions options{.epochs = 2, .steps_per_epoch = 1, .checkpoints = folder};
    if (ranks.rank() + 1 == ranks.size()) options.stop = stop.get_token();
    options.on_epoch = [&](const weft::Epoch&) { stop.request_stop(); };
    CHECK(fit(session, ranks, options).ending == Ending::stop_requested);
}

TEST_CASE("a job resumes at its batch, or with other ranks at the start of its pass",
          "[together]") {
    const int ranks = world().size();
    const auto resume = [&](const fs::path& folder) {
        Session session;
        // Only the rank that reads the checkpoint needs to know of it.
        fit(session, world(), {.epochs = 2, .checkpoints = world().rank() == 0 ? folder : ""});
        return session[w].read();
    };

    stop_after_one_step(world(), shared_folder() / "same");
    ByHand uninterrupted;
    uninterrupted.epoch(ranks);
    CHECK(is_close(resume(shared_folder() / "same"), uninterrupted.weight));

    // Of two ranks that leaves one, whose checkpoint is that of a process without MPI.
    const bool stays_out = world().rank() + 1 == ranks;
    const Part fewer(stays_out ? 1 : 0);
    if (!stays_out)
        stop_after_one_step(weft::mpi::Communicator(fewer.handle()), shared_folder() / "other");
    ByHand restarted;
    restarted.step(0, 2 * (ranks - 1));
    restarted.epoch(ranks);
    CHECK(is_close(resume(shared_folder() / "other"), restarted.weight));
}

TEST_CASE("each rank resumes its own streams", "[together]") {
    static constexpr auto total =
        weft::variable<"total", double>(0_w, weft::untrainable, weft::unsaved);
    static constexpr auto step = weft::group(train, total.assign_add(weft::sum(x)));
    const auto run = [](int epochs) {
        tested::Session<step> session;
        weft::fit(session, step, inputs, metrics, batches_of(world(), 2 * world().size()),
                  {.epochs = epochs,
                   .checkpoints = world().rank() == 0 ? shared_folder() / "streams" : "",
                   .quiet = true});
        return session[total].read();
    };
    run(1);
    CHECK(is_close(run(3), 3 * (x_at(world().rank()) + x_at(world().rank() + world().size()))));
}

}  // namespace mpi_test::fit
