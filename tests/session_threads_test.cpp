// Calls from several threads on one Session, and the lock that they use.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <future>
#include <mutex>
#include <numeric>
#include <optional>
#include <shared_mutex>
#include <thread>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"
#include "support/threads.hpp"

namespace {

using namespace weft::literals;

/// Runs `work(index)` on that many threads, which start together, and waits for them.
void on_threads(int count, const auto& work) {
    std::atomic<int> missing = count;
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) {
        threads.emplace_back([&, index] {
            --missing;
            while (missing > 0) std::this_thread::yield();
            work(index);
        });
    }
}

constexpr auto counter = weft::variable<"counter", int>(0_w);
constexpr auto left = weft::variable<"left", int, 1000>(100_w);
constexpr auto right = weft::variable<"right", int, 1000>(0_w);
using Session = tested::Session<counter, left, right>;

TEST_CASE("a read and a write in one call lose no update, and give unique tickets") {
    constexpr int rounds = 5000;
    Session session;
    std::vector<int> tickets(std::size_t{4} * rounds);
    on_threads(4, [&](int index) {
        for (int round = 0; round < rounds; ++round) {
            const int call = index * rounds + round;
            tickets[static_cast<std::size_t>(call)] =
                index % 2 == 0 ? session.run(counter.assign(counter + 1_w))
                               : session[counter].assign_add(1);
        }
    });
    std::vector<int> expected(tickets.size());
    std::iota(expected.begin(), expected.end(), 1);
    std::sort(tickets.begin(), tickets.end());
    CHECK(tickets == expected);
}

TEST_CASE("no call sees half of another, whatever order they name the variables in") {
    Session session;
    std::atomic<int> torn = 0;
    on_threads(5, [&](int index) {
        for (int round = 0; round < 1500; ++round) {
            if (index == 0) {
                session.run(weft::group(left.assign_sub(1_w), right.assign_add(1_w)));
            } else if (index == 1) {
                session.run(weft::group(right.assign(left), left.assign(right)));
            } else if (index == 2 && round % 100 == 0) {
                session.initialize();
            } else if (!session.run(weft::all(right + left == 100_w))) {
                ++torn;
            }
        }
    });
    CHECK(torn == 0);
}

TEST_CASE("concurrent calls take distinct draws of a stream") {
    constexpr auto noise = weft::random_uniform<"noise", double>();
    constexpr std::size_t rounds = 500;
    tested::Session<> shared;
    std::vector<double> drawn(4 * rounds);
    on_threads(4, [&](int index) {
        for (std::size_t round = 0; round < rounds; ++round) {
            drawn[static_cast<std::size_t>(index) * rounds + round] = shared.run(noise);
        }
    });

    tested::Session<> alone;
    std::vector<double> expected(drawn.size());
    for (double& value : expected) value = alone.run(noise);
    std::sort(drawn.begin(), drawn.end());
    std::sort(expected.begin(), expected.end());
    CHECK(drawn == expected);
}

TEST_CASE("a 64 MB variable works in a local Session on a thread's stack") {
    constexpr auto huge = weft::variable<"huge", float, 4096, 4096>(1_w);
    float total = 0;
    float corner = 0;
    on_threads(1, [&](int) {
        tested::Session<huge> session;
        total = session.run(weft::sum(huge.assign(weft::transpose(huge) * 2_w)));
        corner = session[huge].read()(4095, 4095);
    });
    CHECK(total == 2.0f * 4096 * 4096);
    CHECK(corner == 2);
}

// Enough variables for a step to retain their locks.
constexpr auto spare = weft::variable<"spare", int>(0_w);
constexpr auto unset = weft::variable<"unset", int>();
constexpr auto place = weft::placeholder<"place", int>();
constexpr auto transfer =
    weft::group(left.assign_sub(1_w), right.assign_add(1_w), counter.assign_add(1_w),
                spare.assign_add(weft::gather(left + right, place)));

TEST_CASE("locks that a step retains shut no other call out, and lose no update") {
    constexpr int rounds = 500;
    tested::Session<transfer> session;
    std::atomic<int> torn = 0;
    on_threads(4, [&](int index) {
        for (int round = 0; round < rounds; ++round) {
            if (index < 2) {
                session.run(transfer, place = 0);
                continue;
            }
            if (index == 2) session[spare].assign_add(1);
            if (!session.run(weft::all(right + left == 100_w && right == counter))) ++torn;
            std::this_thread::yield();
        }
    });
    CHECK(torn == 0);
    CHECK(session[counter].read() == 2 * rounds);
    CHECK(session[spare].read() == 201 * rounds);
}

TEST_CASE("a step that took its locks back may fail, and sees what other calls did in between") {
    constexpr auto step = weft::group(transfer, unset.assign_add(1_w));
    tested::Session<step> session;
    for (int round = 0; round < 2; ++round) {
        CHECK_THROWS_AS(session.run(step, place = 0), weft::FailedPreconditionError);
        session[unset].assign(10);
        session.run(step, place = 0);
        CHECK_THROWS_AS(session.run(step, place = 1000), weft::InvalidArgumentError);
        session.run(step, place = 0);
        CHECK(session.run(unset, weft::timeout(std::chrono::seconds(0))) == 12);
        session.run(step, place = 0);
        session.initialize();
    }
}

/// Two variables that have been read so often that their readers take slots, and no locks.
struct QuietStore {
    using Store = weft::detail::VariableStore;
    using Access = weft::detail::VariableAccess;

    static constexpr weft::detail::VariableSlot slots[] = {{"first", {}, 64}, {"second", {}, 64}};
    static constexpr Access read_of[] = {{0, 0, true, false}, {1, 0, true, false}};
    static constexpr weft::detail::VariableAccesses reads[] = {{read_of, 1}, {read_of + 1, 1}};

    QuietStore() {
        for (const std::size_t variable : {0U, 1U}) {
            write(variable, {});
            for (int i = 0; i < 100; ++i) read(variable);
        }
    }

    void read(std::size_t variable) {
        const Store::ReadLocks<> reading(store, reads[variable], {});
    }

    void write(std::size_t variable, const weft::detail::WaitLimits& limits) {
        const Access access{variable, 0, false, true};
        Store::Locks(store, {&access, 1}, limits).commit();
    }

    Store store{slots};
};

TEST_CASE("a writer waits for a seated reader of its variable, and for no other") {
    const auto briefly = [] {
        return weft::detail::limits_of(weft::timeout(std::chrono::milliseconds(2)));
    };
    QuietStore quiet;
    std::optional<QuietStore::Store::ReadLocks<>> reading(
        std::in_place, quiet.store, QuietStore::reads[0], weft::detail::WaitLimits{});
    quiet.write(1, briefly());
    // The first writer that gives up must not leave the second thinking that nobody reads.
    for (int writer = 0; writer < 2; ++writer) {
        CHECK_THROWS_MATCHES(quiet.write(0, briefly()), weft::DeadlineExceededError,
                             MessageContains("'first'"));
    }
    auto patient = in_background([&] { quiet.write(0, {}); });
    CHECK(patient.wait_for(std::chrono::milliseconds(2)) == std::future_status::timeout);
    reading.reset();
    patient.get();
}

TEST_CASE("readers that never pause see no half of a rare write, and let it in") {
    Session session;
    std::atomic<int> reads = 0;
    std::atomic<int> torn = 0;
    std::atomic<bool> done = false;
    on_threads(4, [&](int index) {
        while (index > 0 && !done) {
            if (!session.run(weft::all(right + left == 100_w))) ++torn;
            // Relaxed, so that only the Session orders the reads after the writes.
            reads.fetch_add(1, std::memory_order_relaxed);
        }
        for (int round = 0; index == 0 && round < 50; ++round) {
            const int goal = reads.load(std::memory_order_relaxed) + 40;
            wait_until([&] { return reads.load(std::memory_order_relaxed) >= goal; });
            session.run(weft::group(left.assign_sub(1_w), right.assign_add(1_w)));
        }
        done = true;
    });
    CHECK(torn == 0);
    CHECK(session[right].read()[999] == 50);
}

TEST_CASE("a thread gets its own workspace back, or else any that is free") {
    using Lease = weft::detail::WorkspacePool::Lease;
    weft::detail::WorkspacePool pool;
    std::optional<Lease> lease(std::in_place, pool);
    const std::byte* const mine = lease->reserve(64);
    const auto on_another_thread = in_background([&] {
                                       const std::byte* const theirs = Lease(pool).reserve(64);
                                       lease.reset();
                                       return std::pair(theirs, Lease(pool).reserve(64));
                                   }).get();
    CHECK(on_another_thread.first != mine);
    CHECK(on_another_thread.second == on_another_thread.first);
    CHECK(lease.emplace(pool).reserve(64) == mine);
    CHECK(Lease(pool).reserve(64) == on_another_thread.first);
}

TEST_CASE("readers share a FairLock") {
    weft::detail::FairLock lock;
    std::atomic<int> inside = 0;
    on_threads(3, [&](int) {
        const std::shared_lock reading(lock);
        ++inside;
        while (inside < 3) std::this_thread::yield();
    });
    CHECK(inside == 3);
}

TEST_CASE("a FairLock starves neither writers nor readers") {
    weft::detail::FairLock lock;
    const bool crowd_reads = GENERATE(true, false);
    std::atomic<bool> done = false;
    int guarded = 0;
    // The crowd yields while it holds the lock, so that without fairness it would never be free.
    const auto hold = [&](bool reads) {
        reads ? lock.lock_shared() : lock.lock();
        const int seen = reads ? guarded : ++guarded;
        std::this_thread::yield();
        const bool undisturbed = seen == guarded;
        reads ? lock.unlock_shared() : lock.unlock();
        return undisturbed;
    };
    std::atomic<int> disturbed = 0;
    on_threads(5, [&](int index) {
        for (int turn = 0; index == 0 ? turn < 100 : !done; ++turn) {
            if (!hold((index == 0) != crowd_reads)) ++disturbed;
        }
        done = true;
    });
    CHECK(disturbed == 0);
}

}  // namespace
