#pragma once

#include <csignal>
#include <stdexcept>

#include "mpi/collectives.hpp"
#include "mpi/fit.hpp"
#include "mpi/support.hpp"

// Each of these is a job of its own, which must fail and not hang. run.py has the messages.

namespace mpi_test::failures {

inline void take_steps(int count) {
    line::Session session;
    const Reals some{1, 2};
    for (int step = 0; step < count; ++step)
        session.run(line::train, line::x = some, line::y = some);
}

TEST_CASE("failure: a step fails", "[.]") {
    using namespace network;
    const weft::mpi::World job;
    Session session;
    const Batch batch{{job.rank() == 1 ? vocabulary : 0}, {0}};
    try {
        session.run(train, token = batch.tokens, target = batch.targets);
    } catch (const weft::Error&) {
        SUCCEED("hiding it would be of no use");
    }
}

TEST_CASE("failure: an exception leaves the World", "[.]") {
    const weft::mpi::World job;
    if (job.rank() == 1) throw std::runtime_error("the disk is on fire");
    // weft cannot reach ranks that wait in the program's own calls.
    MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("failure: a rank returns early", "[.]") {
    const weft::mpi::World job;
    take_steps(job.rank() == 1 ? 2 : 3);
}

TEST_CASE("failure: the host finalizes early", "[.]") {
    MPI_Init(nullptr, nullptr);
    if (weft::mpi::World().rank() != 1) take_steps(1);
    MPI_Finalize();
}

TEST_CASE("failure: sizes differ", "[.]") {
    using namespace collectives;
    const weft::mpi::World job;
    static_cast<void>(Session().run(total, second, gathered, a = Reals(job.rank() + 1)));
}

TEST_CASE("failure: branches differ", "[.]") {
    using namespace collectives;
    const weft::mpi::World job;
    static_cast<void>(Session().run(count_if_asked, takes_part = job.rank() == 0));
}

TEST_CASE("failure: fit meets an error", "[.]") {
    const weft::mpi::World job;
    line::Session session;
    const auto complain = [&](const weft::Epoch&) {
        if (job.rank() == 1) throw std::runtime_error("the callback gives up");
    };
    fit::fit(session, job, {.epochs = 2, .on_epoch = complain});
}

TEST_CASE("failure: a rank is killed", "[.]") {
    const weft::mpi::World job;
    line::Session session;
    const auto die = [&](const weft::Epoch& epoch) {
        if (job.rank() == 1 && epoch.number == 3) static_cast<void>(std::raise(SIGKILL));
    };
    fit::fit(session, job,
             {.epochs = 4, .checkpoints = shared_folder(), .checkpoint_every = 1, .on_epoch = die});
}

TEST_CASE("failure: two ranks resume what three left", "[.]") {
    using namespace line;
    const weft::mpi::World job;
    Session session;
    const weft::History history =
        fit::fit(session, job, {.epochs = 4, .checkpoints = shared_folder()});

    // Rank 0 was about to save the third epoch as finished, and may have.
    ByHand saved;
    for (const int ranks : {3, 3, 3}) saved.epoch(ranks);
    ByHand not_saved = saved;
    saved.epoch(2);
    for (const int ranks : {2, 2}) not_saved.epoch(ranks);
    const double weight = session[w].read();
    CHECK((is_close(weight, saved.weight) || is_close(weight, not_saved.weight)));
    CHECK(history.epochs.size() == 4);
}

}  // namespace mpi_test::failures
