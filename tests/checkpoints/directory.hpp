// Keeping the newest checkpoints.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include <weft/train/checkpoint_directory.hpp>

#include "checkpoints/state.hpp"

namespace checkpoint_test::directory {

using weft::CheckpointDirectory;

TEST_CASE("a directory keeps its newest checkpoints, in the order of saving") {
    const Folder folder;
    const CheckpointDirectory run(folder / "run", 2);
    auto session = pair::counting(0);
    CHECK_FALSE(run.latest().has_value());
    CHECK_FALSE(run.restore_latest(session).has_value());

    for (int count = 20; count > 10; --count) run.save(pair::counting(count));
    CHECK(run.list() == std::vector{folder / "run/checkpoint-9.safetensors",
                                    folder / "run/checkpoint-10.safetensors"});

    const CheckpointDirectory later(folder / "run", 1);
    const fs::path path = later.save(pair::counting(3), {.metadata = {{"epoch", "4"}}});
    CHECK(path == folder / "run/checkpoint-11.safetensors");
    CHECK(run.list() == std::vector{path});
    CHECK(run.restore_latest(session).value().metadata.at("epoch") == "4");
    CHECK(pair::count_of(session) == 3);
}

TEST_CASE("a directory removes only its own checkpoints, and drafts that were abandoned") {
    const Folder folder;
    std::set<std::string> kept{"checkpoint-01.safetensors", "checkpoint-1.safetensors.bak",
                               "checkpoint-best.safetensors", "notes.tmp", ".weft-1-1.tmp"};
    for (const std::string& name : kept) write_file(folder / name, "");
    write_file(folder / ".weft-1-0.tmp", "");
    const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
    fs::last_write_time(folder / ".weft-1-0.tmp", yesterday);
    fs::last_write_time(folder / "notes.tmp", yesterday);

    const CheckpointDirectory run(folder.path(), 1);
    run.save(pair::counting(1));
    run.save(pair::counting(2));
    kept.insert("checkpoint-2.safetensors");
    CHECK(folder.names() == kept);
}

TEST_CASE("a directory loses nothing to a failed save") {
    const Folder folder;
    CHECK_THROWS_AS(CheckpointDirectory(folder.path(), 0), weft::InvalidArgumentError);

    auto session = pair::counting(1);
    const CheckpointDirectory run(folder.path(), 1);
    const fs::path first = run.save(session);
    CHECK_THAT(failure_of<weft::ResourceExhaustedError>([&] {
                   const FullDisk disk(10);
                   run.save(session);
               }),
               ContainsSubstring("checkpoint-2"));
    CHECK(run.list() == std::vector{first});

    fs::create_symlink("nowhere", folder / "checkpoint-3.safetensors");
    CHECK_THROWS_AS(run.restore_latest(session), weft::NotFoundError);
}

TEST_CASE("a directory goes on from its newest whole checkpoint, and keeps the damaged ones") {
    const Folder folder;
    const CheckpointDirectory run(folder.path(), 3);
    const fs::path whole = run.save(pair::counting(1));
    const fs::path altered = run.save(pair::counting(2));
    const fs::path truncated = run.save(pair::counting(3));
    std::string bytes = read_file(altered);
    bytes.back() ^= 1;
    write_file(altered, bytes);
    fs::resize_file(truncated, 20);

    auto session = pair::counting(0);
    CHECK(run.restore_latest(session).value().damaged == std::vector{altered, truncated});
    CHECK(pair::count_of(session) == 1);

    SECTION("they do not count, and are never removed") {
        const fs::path next = run.save(session);
        CHECK(next == folder / "checkpoint-4.safetensors");
        CHECK(run.list() == std::vector{whole, next});
        for (int more = 0; more < 4; ++more) run.save(session);
        CHECK(run.list().size() == 3);
        CHECK(read_file(altered) == bytes);
        CHECK(fs::file_size(truncated) == 20);
    }
    SECTION("one that is repaired counts again") {
        weft::save(pair::counting(2), altered);
        run.restore_latest(session);
        CHECK(pair::count_of(session) == 2);
        CHECK(run.latest() == altered);
    }
    SECTION("without a whole one, training does not start over in silence") {
        write_file(whole, "");
        CHECK_THAT(failure_of<weft::DataLossError>([&] { run.restore_latest(session); }),
                   ContainsSubstring("checkpoint-3") && ContainsSubstring("no older checkpoint"));
    }
    SECTION("a file that does not fit is no damage") {
        run.save(weft::Session<pair::count>());
        CHECK_THROWS_AS(run.restore_latest(session), weft::InvalidArgumentError);
    }
}

TEST_CASE("saves at the same time each get their own number") {
    const std::size_t keep = GENERATE(1U, 100U);
    const Folder folder;
    const auto session = pair::counting(1);
    std::vector<fs::path> paths(4 * 5);
    {
        std::vector<std::jthread> savers;
        for (std::size_t first = 0; first < paths.size(); first += 5) {
            savers.emplace_back([&, first] {
                const CheckpointDirectory own(folder.path(), static_cast<std::int64_t>(keep));
                for (std::size_t i = first; i < first + 5; ++i) paths[i] = own.save(session);
            });
        }
    }
    CHECK(std::set(paths.begin(), paths.end()).size() == paths.size());
    CHECK(folder.names().size() == std::min(keep, paths.size()));
    CHECK(folder.names().contains("checkpoint-20.safetensors"));
}

}  // namespace checkpoint_test::directory
