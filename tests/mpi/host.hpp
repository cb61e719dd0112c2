#pragma once

#include <future>

#include "mpi/support.hpp"

namespace mpi_test::host {

using namespace line;

TEST_CASE("host: two trainings on the communicators of a program that started MPI", "[.]") {
    using weft::FailedPreconditionError;
    const Reals some{1, 2};
    const auto step = [&](Session& session) { session.run(train, x = some, y = some); };
    Session late;
    CHECK_THROWS_MATCHES(step(late), FailedPreconditionError, MessageContains("weft::mpi::World"));

    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    const int rank = weft::mpi::World().rank();
    CHECK_THROWS_AS(weft::mpi::Communicator(MPI_COMM_NULL), weft::InvalidArgumentError);

    // The second round may get the handle of the first, which is another communicator by then.
    for (const int colour : {rank % 2, rank / 3}) {
        const Part part(colour);
        const weft::mpi::Communicator ranks(part.handle());
        Session session;
        weft::mpi::attach(session, ranks);
        ByHand expected;
        for (int epoch = 0; epoch <= colour; ++epoch) {
            for (auto&& [xs, ys] : weft::mpi::in_lockstep(session, batches_of(ranks)))
                session.run(train, x = xs, y = ys);
            expected.epoch(ranks.size());
        }
        CHECK(is_close(session[w].read(), expected.weight));
        CHECK_THROWS_AS(weft::mpi::attach(session, ranks), FailedPreconditionError);
    }

    // A library may give more than it was asked for.
    if (level == MPI_THREAD_FUNNELED) {
        CHECK_THROWS_MATCHES(std::async(std::launch::async, step, std::ref(late)).get(),
                             FailedPreconditionError, MessageContains("MPI_THREAD_SERIALIZED"));
        CHECK_THROWS_AS(weft::mpi::attach(late, weft::mpi::World(), {.progress_thread = true}),
                        FailedPreconditionError);
        CHECK_THROWS_AS(weft::mpi::World({.thread_level = MPI_THREAD_MULTIPLE}),
                        FailedPreconditionError);
    }

    step(late);
    MPI_Finalize();
    CHECK_THROWS_MATCHES(step(late), FailedPreconditionError, MessageContains("MPI has ended"));
}

}  // namespace mpi_test::host
