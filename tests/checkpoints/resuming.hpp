// Training goes on from a checkpoint as if it had never stopped.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "checkpoints/network.hpp"
#include "checkpoints/state.hpp"

namespace checkpoint_test::resuming {

using network::take_steps;

inline network::Session open(int seed) { return network::Session{{.threads = 1, .seed = seed}}; }

TEST_CASE("resumed training matches uninterrupted training bit for bit, whatever the seed") {
    const int steps_before = GENERATE(0, 6);
    const Folder folder;
    auto uninterrupted = open(7);
    take_steps(uninterrupted, steps_before);
    weft::save(uninterrupted, folder / "new/folder/model");
    const float loss = take_steps(uninterrupted, 9);

    auto resumed = open(8);
    take_steps(resumed, 2);
    weft::restore(resumed, folder / "new/folder/model");
    CHECK(take_steps(resumed, 9) == loss);
    CHECK(saved(resumed) == saved(uninterrupted));
}

TEST_CASE("a restore can leave the random streams alone") {
    auto original = open(7);
    take_steps(original, 3);
    auto other = open(8);
    take_steps(other, 1);
    weft::restore_from_memory(other, saved(original), {.random_streams = false});

    const std::string file = saved(other);
    CHECK(contents_of(file).metadata.at("weft.seed") == "8");
    CHECK(contents_of(file).metadata.at("weft.draws.input") == "1");
    CHECK(elements_of<std::int64_t>(other, "step").at(0) == 3);
}

TEST_CASE("initialize goes back to the Session's own seed after a restore") {
    auto session = open(8);
    const auto initial = elements_of<float>(session, "hidden/kernel");
    weft::restore_from_memory(session, saved(open(7)));
    CHECK(elements_of<float>(session, "hidden/kernel") != initial);
    session.initialize();
    CHECK(elements_of<float>(session, "hidden/kernel") == initial);
}

TEST_CASE("a stored checkpoint of format version 1 loads whole") {
    const fs::path path = fixture("safetensors/version1.safetensors");
    auto session = open(0);
    const auto report = weft::restore(session, path);

    // As Python's safetensors reads them.
    CHECK(elements_of<float>(session, "out/kernel") == std::vector{-0.620764613f, -1.04738069f});
    CHECK(elements_of<float>(session, "adagrad/out/bias/accumulator").at(0) == 23.9981155f);
    CHECK(elements_of<std::int64_t>(session, "adam/hidden/kernel/step").at(0) == 5);

    const std::string stored = read_file(path);
    const std::string again = saved(session);
    const st::Contents restored = contents_of(again);
    for (const auto& [name, entry] : contents_of(stored).entries) {
        CHECK(st::text_of(restored.entries.at(name).data) == st::text_of(entry.data));
    }

    // The optimizers' state and the random stream still mean what they did. Processors round
    // differently.
    const float then = std::stof(report.metadata.at("loss of the tenth step from here"));
    CHECK_THAT(take_steps(session, 10), WithinRel(then, 1e-4f));
}

/// Two threads that train for as long as this object lasts.
class Trainers {
public:
    explicit Trainers(network::Session& session) {
        for (int t = 0; t < 2; ++t) {
            threads_.emplace_back([&](const std::stop_token& stop) {
                for (; !stop.stop_requested(); ++steps_) take_steps(session, 1);
            });
        }
    }

    void await_step() const {
        for (const int before = steps_; steps_ == before;) std::this_thread::yield();
    }

private:
    std::atomic<int> steps_{0};
    std::vector<std::jthread> threads_;
};

TEST_CASE("saves and restores fall between the steps of other threads") {
    const bool restores = GENERATE(false, true);
    auto session = open(7);
    const std::string start = saved(session);
    std::vector<std::string> snapshots;
    {
        const Trainers trainers(session);
        for (int round = 0; round < 20; ++round) {
            if (restores) weft::restore_from_memory(session, start);
            trainers.await_step();
            snapshots.push_back(saved(session));
        }
    }

    // Each step draws its own batch, so the state after n steps is the same on any threads.
    std::multimap<std::int64_t, std::string> by_step;
    for (const std::string& snapshot : snapshots) {
        weft::restore_from_memory(session, snapshot);
        by_step.emplace(elements_of<std::int64_t>(session, "step").at(0), snapshot);
    }
    auto alone = open(7);
    std::int64_t taken = 0;
    for (const auto& [step, snapshot] : by_step) {
        take_steps(alone, static_cast<int>(step - taken));
        taken = step;
        CHECK(saved(alone) == snapshot);
    }
}

}  // namespace checkpoint_test::resuming
