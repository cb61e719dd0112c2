// Keeping the newest checkpoints.
#pragma once

#include <chrono>
#include <set>
#include <string>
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

TEST_CASE("a directory loses nothing to a failed save, and hides no damage") {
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

    write_file(folder / "checkpoint-2.safetensors", "damaged");
    CHECK_THROWS_AS(run.restore_latest(session), weft::DataLossError);
    fs::create_symlink("nowhere", folder / "checkpoint-3.safetensors");
    CHECK_THROWS_AS(run.restore_latest(session), weft::NotFoundError);
}

}  // namespace checkpoint_test::directory
