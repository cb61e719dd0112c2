// Calls from several threads on one Session, and the lock beneath them.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <thread>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"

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
using Session = weft::Session<counter, left, right>;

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
    weft::Session<> shared;
    std::vector<double> drawn(4 * rounds);
    on_threads(4, [&](int index) {
        for (std::size_t round = 0; round < rounds; ++round) {
            drawn[static_cast<std::size_t>(index) * rounds + round] = shared.run(noise);
        }
    });

    weft::Session<> alone;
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
        weft::Session<huge> session;
        total = session.run(weft::sum(huge.assign(weft::transpose(huge) * 2_w)));
        corner = session[huge].read()(4095, 4095);
    });
    CHECK(total == 2.0f * 4096 * 4096);
    CHECK(corner == 2);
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
