// What a checkpoint holds, and what happens when it does not fit or is damaged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "checkpoints/state.hpp"

namespace checkpoint_test::restoring {

using weft::DataLossError;
using weft::InvalidArgumentError;

inline constexpr auto scratch = weft::variable<"scratch", float>(3_w, weft::unsaved);
inline constexpr auto unassigned = weft::variable<"unassigned", bool, 2>();

TEST_CASE("a checkpoint needs a value for every variable but the unsaved ones") {
    weft::Session<scratch, unassigned> session{{.threads = 1}};
    CHECK_THAT(failure_of<weft::FailedPreconditionError>([&] { saved(session); }),
               ContainsSubstring("unassigned"));

    weft::restore_from_memory(
        session, Entries().add("unassigned", "BOOL", "[2]", std::vector<char>{0, 2}).file());
    CHECK(elements_of<char>(session, "unassigned") == std::vector<char>{0, 1});
    const std::string file = saved(session);
    CHECK(contents_of(file).entries.size() == 1);
}

TEST_CASE("metadata comes back as it was given") {
    auto session = pair::counting(1);
    const weft::CheckpointMetadata given{
        {"", ""}, {"epoch", "3"}, {"\"},\\\n\u00e9", "\0\x1f\x7f\U0001F600{"s}};
    const auto bytes = weft::save_to_memory(session, {.metadata = given});
    CHECK(weft::restore_from_memory(session, bytes).metadata == given);

    const auto refusal = [&](const weft::CheckpointMetadata& metadata) {
        return failure_of<InvalidArgumentError>(
            [&] { static_cast<void>(weft::save_to_memory(session, {.metadata = metadata})); });
    };
    CHECK_THAT(refusal({{"weft.seed", "1"}}), ContainsSubstring("key \"weft.seed\" starts with"));
    CHECK_THAT(refusal({{"place", "caf\xe9"}}), ContainsSubstring("\"place\" is not UTF-8"));
}

TEST_CASE("a file that does not fit changes nothing, and the error names every difference") {
    const Folder folder;
    write_file(folder / "model", Entries()
                                     .add("count", "I64", "[]", std::vector<std::int64_t>{9})
                                     .add("other", "F8_E4M3", "[1]", std::vector<char>{0})
                                     .add("weights", "F32", "[4]", std::vector<float>(4))
                                     .file());
    auto session = pair::counting(1);
    const std::string before = saved(session);
    CHECK(failure_of<InvalidArgumentError>([&] { weft::restore(session, folder / "model"); }) ==
          "weft: \"" + (folder / "model").string() +
              "\" does not fit this Session:\n"
              "  variable \"weights\" is F32 [2, 2], but entry \"weights\" is F32 [4]\n"
              "  entry \"other\" has no variable");
    CHECK(saved(session) == before);

    const auto report = weft::restore(session, folder / "model", {.partial = true});
    CHECK(report.missing.empty());
    CHECK(report.mismatched == Names{"weights"});
    CHECK(report.extra == Names{"other"});
    CHECK(saved(session) == saved(pair::counting(9)));
}

TEST_CASE("allow_extra lets a file hold more, and never less") {
    auto session = pair::counting(1);
    Entries entries;
    entries.add("weights", "F32", "[2,2]", std::vector<float>(4));
    entries.add("more", "F32", "[]", std::vector<float>(1));
    const auto restore = [&] {
        return weft::restore_from_memory(session, entries.file(), {.allow_extra = true});
    };
    CHECK(failure_of<InvalidArgumentError>(restore) ==
          "weft: the checkpoint in memory does not fit this Session:\n"
          "  variable \"count\" has no entry");

    entries.add("count", "I64", "[]", std::vector<std::int64_t>{4});
    CHECK(restore().extra == Names{"more"});
    CHECK(pair::count_of(session) == 4);

    const auto report = weft::restore_from_memory(session, Entries().file(), {.partial = true});
    CHECK(report.missing == Names{"count", "weights"});
}

TEST_CASE("no flipped bit and no truncation gets past a restore") {
    auto session = pair::counting(1);
    const std::string before = saved(session);
    const std::string file =
        text_of(weft::save_to_memory(pair::counting(2), {.metadata = {{"epoch", "3"}}}));
    const auto is_refused = [&](const std::string& damaged) {
        return failure_of<weft::Error>(
                   [&] { weft::restore_from_memory(session, damaged, {.partial = true}); })
            .starts_with("weft: the checkpoint in memory ");
    };
    for (std::size_t byte = 0; byte < file.size(); ++byte) {
        CAPTURE(byte);
        REQUIRE(is_refused(file.substr(0, byte)));
        for (unsigned bit = 0; bit < 8; ++bit) {
            std::string damaged = file;
            damaged[byte] = static_cast<char>(damaged[byte] ^ (1 << bit));
            REQUIRE(is_refused(damaged));
        }
    }
    CHECK(saved(session) == before);
}

TEST_CASE("each failure to read has its own error") {
    const Folder folder;
    const fs::path path = folder / "model";
    auto session = pair::counting(1);
    const auto restore = [&] { weft::restore(session, path); };
    const auto edit = [&](const std::string& from, const std::string& to) {
        std::string file = saved(session);
        write_file(path, file.replace(file.find(from), from.size(), to));
    };
    const std::string subject = "weft: \"" + path.string() + "\" ";

    CHECK(failure_of<weft::NotFoundError>(restore) == subject + "does not exist");
    write_file(path, "");
    CHECK(failure_of<DataLossError>(restore) == subject + "is not a safetensors file: it is empty");
    edit("[2, 2]", "[4, 1]");
    CHECK_THAT(failure_of<DataLossError>(restore),
               ContainsSubstring(subject + "is damaged: it does not match its checksum"));
    edit(R"(format":"1)", R"(format":"2)");
    CHECK(failure_of<weft::FailedPreconditionError>(restore) ==
          subject + "needs a newer weft: it has format version 2, and this one reads up to 1");
}

TEST_CASE("a closed Session can be saved, but not restored") {
    auto session = pair::counting(5);
    const std::string before = saved(session);
    session.close();
    CHECK_THROWS_AS(weft::restore_from_memory(session, saved(pair::counting(6))),
                    weft::CancelledError);
    CHECK(saved(session) == before);
}

}  // namespace checkpoint_test::restoring
