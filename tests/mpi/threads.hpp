// Calls that run at the same time, watched through MPI's profiling interface.
#pragma once

#include <atomic>
#include <thread>

#include "mpi/support.hpp"
#include "support/threads.hpp"

namespace mpi_test::threads {

inline std::atomic<int> inside = 0;
inline std::atomic<int> entries = 0;
inline std::atomic<int> overlaps = 0;

/// Gives another thread the chance to enter too.
int watched(const auto& call) {
    ++entries;
    if (inside++ > 0) ++overlaps;
    std::this_thread::yield();
    const int code = call();
    --inside;
    return code;
}

}  // namespace mpi_test::threads

// NOLINTBEGIN(readability-*, misc-definitions-in-headers): these replace MPI's own functions.
extern "C" int MPI_Testall(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
    return mpi_test::threads::watched(
        [&] { return PMPI_Testall(count, requests, flag, statuses); });
}

extern "C" int MPI_Iallreduce(const void* own, void* all, int count, MPI_Datatype type, MPI_Op op,
                              MPI_Comm ranks, MPI_Request* request) {
    return mpi_test::threads::watched(
        [&] { return PMPI_Iallreduce(own, all, count, type, op, ranks, request); });
}

extern "C" int MPI_Ibcast(void* bytes, int count, MPI_Datatype type, int root, MPI_Comm ranks,
                          MPI_Request* request) {
    return mpi_test::threads::watched(
        [&] { return PMPI_Ibcast(bytes, count, type, root, ranks, request); });
}
// NOLINTEND(readability-*, misc-definitions-in-headers)

namespace mpi_test::threads {

using namespace line;

TEST_CASE("threads: two trainings at once never overlap in MPI, whichever comes first", "[.]") {
    constexpr int epochs = 20;
    const weft::mpi::World world;
    const Part one(0);
    const Part other(0);

    const auto train_on = [](const Part& part, bool with_thread) {
        const weft::mpi::Communicator ranks(part.handle());
        Session session;
        weft::mpi::attach(session, ranks, {.progress_thread = with_thread});
        weft::mpi::broadcast(session);
        for (int epoch = 0; epoch < epochs; ++epoch) {
            for (auto&& [xs, ys] : weft::mpi::in_lockstep(session, batches_of(ranks)))
                session.run(train, x = xs, y = ys);
            ranks.barrier();
        }
        return session[w].read();
    };

    // Each rank is waiting within one training when it starts the other, and they differ in which.
    const bool is_even = world.rank() % 2 == 0;
    const int before = entries;
    auto earlier = in_background([&] { return train_on(is_even ? one : other, true); });
    wait_until([&] { return entries > before; });
    const double later = train_on(is_even ? other : one, false);

    ByHand expected;
    for (int epoch = 0; epoch < epochs; ++epoch) expected.epoch(world.size());
    CHECK(is_close(earlier.get(), expected.weight));
    CHECK(is_close(later, expected.weight));
    CHECK(overlaps == 0);
}

}  // namespace mpi_test::threads
