// The final name never holds a bad file.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <set>
#include <string>

#include "checkpoints/state.hpp"
#include "support/process.hpp"

namespace checkpoint_test::atomicity {

TEST_CASE("a save that is killed, or meets a full disk, leaves the old file") {
    const Folder folder;
    const fs::path path = folder / "model";
    weft::save(pair::counting(1), path);
    const std::string old = read_file(path);
    const auto session = pair::counting(2);
    const std::size_t size = saved(session).size();
    const std::size_t room = GENERATE_COPY(std::size_t{0}, size / 2, size - 1);

    SECTION("a kill") {
        Process saver([&] {
            const FullDisk disk(room, [](int) { std::raise(SIGKILL); });
            weft::save(session, path);
        });
        CHECK(saver.is_killed());
    }
    SECTION("a full disk") {
        const std::string message = failure_of<weft::ResourceExhaustedError>([&] {
            const FullDisk disk(room);
            weft::save(session, path);
        });
        CHECK_THAT(message, ContainsSubstring(path.string() + "\" cannot be written"));
        CHECK(folder.names() == std::set{"model"s});
    }
    CHECK(read_file(path) == old);
    weft::save(session, path);
    CHECK(read_file(path) == saved(session));
}

TEST_CASE("while two processes save to one path, a reader gets one's file or the other's") {
    const Folder folder;
    const auto save = [&](std::size_t writer, int times) {
        const auto session = pair::counting(static_cast<std::int64_t>(writer));
        const weft::SaveOptions options{.metadata = {{"padding", std::string(1000 * writer, ' ')}}};
        for (int i = 0; i < times; ++i) weft::save(session, folder / "model", options);
    };
    save(1, 1);
    auto reader = pair::counting(0);
    Process first([&] { save(1, 25); });
    Process second([&] { save(2, 25); });
    do {
        const auto report = weft::restore(reader, folder / "model");
        REQUIRE(std::ssize(report.metadata.at("padding")) == 1000 * pair::count_of(reader));
    } while (first.is_running() || second.is_running());
    CHECK(first.succeeds());
    CHECK(second.succeeds());
    CHECK(folder.names() == std::set{"model"s});
}

TEST_CASE("a save goes through a link, and keeps the old file's permissions") {
    const Folder folder;
    fs::create_symlink("model", folder / "link");
    weft::save(pair::counting(1), folder / "link");
    fs::permissions(folder / "model", fs::perms::owner_read | fs::perms::owner_write);
    weft::save(pair::counting(2), folder / "link");

    CHECK(fs::is_symlink(folder / "link"));
    CHECK(read_file(folder / "model") == saved(pair::counting(2)));
    CHECK(fs::status(folder / "model").permissions() ==
          (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("a save replaces nothing but a regular file") {
    const Folder folder;
    REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
    const auto session = pair::counting(1);
    for (const fs::path& path : {folder.path(), folder / "pipe", fs::path()}) {
        CHECK_THAT(failure_of<weft::InvalidArgumentError>([&] { weft::save(session, path); }),
                   ContainsSubstring("does not name a regular file"));
    }
    CHECK_THROWS_AS(weft::save(session, folder / "pipe/model"), weft::FailedPreconditionError);
    CHECK(fs::is_fifo(folder / "pipe"));
}

}  // namespace checkpoint_test::atomicity
