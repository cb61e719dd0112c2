// TensorBoard's event files.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include <weft/core/tensor.hpp>
#include <weft/io/summary_writer.hpp>

#include "checkpoints/support.hpp"

namespace checkpoint_test::summaries {

using weft::SummaryWriter;

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// A file's events, each without the time that it starts with. Every record must be whole.
inline std::vector<std::string> events_in(const fs::path& path) {
    constexpr std::size_t time_bytes = 9;
    const std::string file = read_file(path);
    std::vector<std::string> events;
    for (std::size_t at = 0; at < file.size();) {
        REQUIRE(at + 16 <= file.size());
        std::uint64_t length = 0;
        std::memcpy(&length, &file[at], sizeof(length));
        const std::string event = file.substr(at + 12, length);
        REQUIRE(file.substr(at, length + 16) == weft::detail::files::tf_record(event));
        events.push_back(event.substr(time_bytes));
        at += length + 16;
    }
    return events;
}

TEST_CASE("each summary is in the file at once, as TensorBoard's own classes encode it") {
    const Folder folder;
    SummaryWriter writer{folder / "logs/run"};
    writer.scalar("loss", 0.1, 1);
    writer.scalar("<b>\u00e9\xff", -infinity, -3);
    writer.histogram("weights", weft::Tensor<float, 5>{3, -1, 0.5, 7, 1}, std::uint64_t{1} << 40U,
                     4);
    writer.text("note", "\"a\"\0\n\xc3"s, 2);
    writer.image("L", weft::Tensor<float, 2, 3>{-1, 0.5, 1, not_a_number, infinity, 0}, 3);
    writer.image("RGB", weft::Tensor<std::uint8_t, 2, 1, 3>{0, 128, 255, 0, 255, 0}, 3);

    CHECK(events_in(writer.path()) == events_in(fixture("tensorboard/events")));
    CHECK(writer.path().filename().string().starts_with("events.out.tfevents."));
}

TEST_CASE("writers in one directory have a file each") {
    const Folder folder;
    for (int i = 0; i < 5; ++i) SummaryWriter{folder.path()}.scalar("loss", 1, i);
    CHECK(folder.names().size() == 5);
}

TEST_CASE("summaries from several threads all arrive whole") {
    const Folder folder;
    SummaryWriter writer{folder.path()};
    {
        std::vector<std::jthread> threads;
        threads.reserve(4);
        for (int t = 0; t < 4; ++t) {
            threads.emplace_back([&writer, t] {
                for (int step = 0; step < 100; ++step) writer.scalar("loss", t, step);
            });
        }
        writer.flush();
    }
    const auto events = events_in(writer.path());
    CHECK(events.size() == 401);
    CHECK(std::set(events.begin(), events.end()).size() == 401);
}

TEST_CASE("a full disk is reported, and spoils no later summary") {
    const Folder folder;
    SummaryWriter writer{folder.path()};
    std::vector<std::string> messages;
    {
        const FullDisk disk(fs::file_size(writer.path()) + 20);
        for (const char* tag : {"cut short", "not begun"}) {
            messages.push_back(
                failure_of<weft::ResourceExhaustedError>([&] { writer.scalar(tag, 1, 1); }));
        }
    }
    for (const std::string& message : messages) {
        CHECK_THAT(message, ContainsSubstring(writer.path().string()));
    }

    writer.scalar("afterwards", 1, 1);
    const auto events = events_in(writer.path());
    REQUIRE(events.size() == 3);
    CHECK_THAT(events[1], ContainsSubstring("cut short"));
    CHECK_THAT(events[2], ContainsSubstring("afterwards"));
    CHECK_THROWS_AS(SummaryWriter{writer.path()}, weft::FailedPreconditionError);
}

TEST_CASE("a summary that makes no sense is refused by its tag, and writes nothing") {
    const Folder folder;
    SummaryWriter writer{folder.path()};
    const std::vector<float> six{0, 1, 2, infinity, 4, 5};
    const auto check = [](const std::string& cause, const auto& call) {
        CHECK_THAT(failure_of<weft::InvalidArgumentError>(call), ContainsSubstring(cause));
    };
    check("it needs a tag", [&] { writer.scalar("", 1, 1); });
    check("\"h\": value 3 is inf", [&] { writer.histogram("h", six, 1); });
    check("buckets, not 0", [&] { writer.histogram("h", six, 1, 0); });
    check("[2, 2, 1] cannot be made of 6 values", [&] { writer.image("i", six, {2, 2}, 1); });
    check("needs 1 to 4 channels", [&] { writer.image("i", six, {1, 1, 6}, 1); });
    check("is empty", [&] { writer.image("i", six, {6, 0}, 1); });
    CHECK(events_in(writer.path()).size() == 1);
}

}  // namespace checkpoint_test::summaries
