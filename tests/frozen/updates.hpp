#pragma once

#include <atomic>
#include <cstddef>
#include <thread>

#include "frozen/support.hpp"

namespace frozen_tests::updates {

TEST_CASE("An update changes a frozen model's weights and keeps its state") {
    Table session;
    Counter model;
    CHECK_FALSE(model.update(Counter{}));
    CHECK(model.update(weft::freeze(session, running)));
    CHECK(model(index = 0) == 101);

    for (const float value : {5.F, 7.F}) {
        session[entries].assign({value, value, value, value});
        model.update(weft::freeze(session, running));
    }
    Counter copy = model;
    CHECK(allocations_in([&] { model(index = 0); }) == 0);
    CHECK(model(index = 0) == 115);
    CHECK(copy(index = 0) == 108);
}

// Training keeps the two equal, so a model that mixed two steps would show a difference.
constexpr auto left = weft::variable<"left", int, 64>(0_w);
constexpr auto right = weft::variable<"right", int, 64>(0_w);
constexpr auto train = weft::group(left.assign_add(1_w), right.assign_add(1_w));
constexpr auto calls = weft::variable<"calls", int>(0_w, weft::unsaved);
constexpr auto probe = weft::list(left, right, calls.assign_add(1_w));

TEST_CASE("Training threads hand new weights to a running frozen model") {
    constexpr int steps = 200;
    weft::Session<train> session;
    auto model = weft::freeze(session, probe);
    std::atomic<bool> done{false};

    bool consistent = true;
    int count = 0;
    std::size_t allocations = 0;
    std::thread audio([&] {
        allocations = allocations_in([&] {
            while (!done) {
                const auto& [a, b, seen] = model();
                consistent = consistent && a == b && a[0] == a[63] && seen == ++count;
                std::this_thread::yield();
            }
        });
    });
    const auto train_and_publish = [&] {
        for (int step = 0; step < steps; ++step) {
            session.run(train);
            model.update(weft::freeze(session, probe));
            if (step % 16 == 0) std::this_thread::yield();
        }
    };
    std::thread other(train_and_publish);
    train_and_publish();
    other.join();
    model.update(weft::freeze(session, probe));
    done = true;
    audio.join();

    CHECK(consistent);
    CHECK(allocations == 0);
    const auto& [a, b, seen] = model();
    CHECK(a[0] == 2 * steps);
    CHECK(seen == count + 1);
}

}  // namespace frozen_tests::updates
