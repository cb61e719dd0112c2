#pragma once

#include <stdexcept>
#include <vector>

#include "mpi/support.hpp"

namespace mpi_test::collectives {

constexpr auto a = weft::placeholder<"a", double, weft::dynamic>();
constexpr auto total = weft::mpi::all_reduce(a);
constexpr auto second = weft::mpi::broadcast<1>(a);
constexpr auto gathered = weft::mpi::all_gather<4>(a);

constexpr auto takes_part = weft::placeholder<"takes_part", bool>();
constexpr auto count_if_asked = weft::cond(takes_part, weft::mpi::all_reduce(1_w), 0_w);

constexpr auto unset = weft::variable<"unset", int>();
constexpr auto from_host = weft::host_op<"from_host", double(double)>();
using Session = tested::Session<total, unset, from_host>;

TEST_CASE("all_reduce, broadcast and all_gather, and their gradients", "[together]") {
    const int ranks = world().size();
    const double rank = world().rank();
    const double sum_of_ranks = ranks * (ranks - 1) / 2.0;
    Session session;
    const Reals own{rank, 10};

    const auto [sum, copy, all] = session.run(total, second, gathered, a = own);
    CHECK(sum == Reals{sum_of_ranks, 10.0 * ranks});
    CHECK(copy == Reals{1, 10});
    for (int other = 0; other < 4; ++other) {
        CHECK(all(other, 0) == (other < ranks ? other : 0));
        CHECK(all(other, 1) == (other < ranks ? 10 : 0));
    }

    // Rank r's loss weighs each result by r, and the gathered row i by i too.
    constexpr auto factor = weft::placeholder<"factor", double>();
    constexpr auto row = weft::expand_dims<1>(weft::iota<4, double>());
    const auto [of_sum, of_copy, of_all] =
        session.run(weft::gradient(total * factor, a), weft::gradient(second * factor, a),
                    weft::gradient(gathered * row * factor, a), a = own, factor = rank);
    CHECK(of_sum[0] == sum_of_ranks);
    CHECK(of_copy[0] == (rank == 1 ? sum_of_ranks : 0));
    CHECK(of_all[0] == rank * sum_of_ranks);

    CHECK(session.run(count_if_asked, takes_part = true) == ranks);
    CHECK(session.run(count_if_asked, takes_part = false) == 0);
}

TEST_CASE("a loop may hold a collective", "[together]") {
    // Rank r starts at r + 1, and every rank doubles its own until their sum reaches 100.
    constexpr auto start = weft::placeholder<"start", int>();
    constexpr auto grown = weft::while_loop([](auto n) { return weft::mpi::all_reduce(n) < 100_w; },
                                            [](auto n) { return n * 2_w; }, start);
    const int ranks = world().size();
    int factor = 1;
    while (factor * ranks * (ranks + 1) / 2 < 100) factor *= 2;
    CHECK(Session().run(grown, start = world().rank() + 1) == factor * (world().rank() + 1));
}

constexpr auto doubled_mean = from_host(weft::mpi::average(weft::mean(a)));

TEST_CASE("average weighs ranks by their rows, also beside a host op", "[together]") {
    const int ranks = world().size();
    Session session;
    session[from_host].bind([](double mean) { return 2 * mean; });

    // Rank r has r rows of the value r, so the mean of rank 0 is NaN.
    Reals own(world().rank());
    for (double& value : own) value = world().rank();
    CHECK(is_close(session.run(doubled_mean, a = own), 2 * (2 * ranks - 1) / 3.0));
}

TEST_CASE("broadcast also passes on that a variable has no value", "[together]") {
    Session session;
    if (world().rank() == 1) session[unset].assign(1);
    weft::mpi::broadcast(session);
    CHECK_THROWS_AS(session[unset].read(), weft::FailedPreconditionError);

    if (world().rank() == 0) session[unset].assign(7);
    weft::mpi::broadcast(session, world());
    CHECK(session[unset].read() == 7);
}

}  // namespace mpi_test::collectives
