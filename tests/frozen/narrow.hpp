#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

#include <weft/weft.hpp>

#include "frozen/support.hpp"
#include "support/files.hpp"

namespace frozen_tests {
namespace narrow {

// A table that also gives the scores, and a layer that is too small to narrow.
constexpr auto words = weft::placeholder<"words", int, weft::dynamic>();
constexpr auto table = weft::variable<"table", float, 20, 40>(weft::glorot_uniform);
constexpr auto hidden = weft::dense<"hidden", 40>(weft::tanh)(weft::gather(table, words));
constexpr auto scores = weft::dense<"small", 3>()(weft::matmul(hidden, weft::transpose(table)));

template <class Format>
using Model = weft::Frozen<3, scores, weft::weights_as<Format>>;

inline const std::vector<int> some_words{19, 0, 7};

}  // namespace narrow

TEST_CASE("narrow weights come from a Session, a checkpoint or a mapped file alike") {
    using namespace narrow;
    const Folder folder;
    const auto wide = folder / "wide.safetensors";
    const auto path = folder / "narrow.safetensors";
    weft::Session<scores> session{{.seed = 3}};
    weft::save(session, wide);

    auto frozen = weft::freeze<3>(session, scores, weft::weights_as<std::int8_t>);
    const auto expected = frozen(words = some_words);
    CHECK(is_close(expected, session.run(scores, words = some_words), 1e-2F));
    CHECK(!is_close(expected, session.run(scores, words = some_words), 1e-6F));

    Model<std::int8_t> model;
    REQUIRE(model.load(weft::io::MappedFile(wide)).ok());
    CHECK(model(words = some_words) == expected);

    weft::save_narrowed<Model<std::int8_t>>(wide, path);
    CHECK(std::filesystem::file_size(path) < std::filesystem::file_size(wide) * 2 / 3);
    REQUIRE(model.load(std::string(weft::io::MappedFile(path))).ok());
    CHECK(model(words = some_words) == expected);

    REQUIRE(model.load(weft::io::MappedFile(path)).ok());
    std::filesystem::remove(path);
    auto copy = std::exchange(model, {});
    CHECK(allocations_in([&] { copy(words = some_words); }) == 0);
    CHECK(copy(words = some_words) == expected);
}

TEST_CASE("a file of narrow weights keeps opening, and only in its own format") {
    using namespace narrow;
    const std::string path = WEFT_TEST_DATA "/safetensors/narrow_version1.safetensors";
    weft::Session<scores> session{{.seed = 3}};
    Model<weft::int4> model;
    REQUIRE(model.load(weft::io::MappedFile(path)).ok());
    CHECK(is_close(model(words = some_words), session.run(scores, words = some_words), 0.05F));

    const weft::LoadStatus status = Model<std::int8_t>().load(weft::io::MappedFile(path));
    CHECK(status.code == weft::LoadStatus::Code::does_not_fit);
    CHECK_THAT(status.message(), ContainsSubstring("is narrowed to \"int4.v1.40x") &&
                                     ContainsSubstring("takes it as \"int8.v1.40x"));
    CHECK_THROWS_WITH(weft::restore(session, path),
                      ContainsSubstring("but the model takes it as \"F32\""));
}

TEST_CASE("16-bit variables are saved, and frozen, as they are") {
    using narrow::some_words, narrow::words;
    constexpr auto table = weft::variable<"table", weft::bfloat16, 20, 40>(weft::glorot_uniform);
    constexpr auto rows = weft::gather(table, words);
    constexpr auto scores =
        weft::matmul(weft::cast<float>(rows), weft::transpose(weft::cast<float>(table)));
    const Folder folder;
    weft::Session<scores> session{{.seed = 3}};
    weft::save(session, folder / "half.safetensors");

    weft::Frozen<3, rows, scores> model;
    REQUIRE(model.load(weft::io::MappedFile(folder / "half.safetensors")).ok());
    const auto& [found_rows, found] = model(words = some_words);
    CHECK(found_rows == session.run(rows, words = some_words));
    CHECK(is_close(found, session.run(scores, words = some_words)));
}

}  // namespace frozen_tests
