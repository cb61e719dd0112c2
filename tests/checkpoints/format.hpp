// The safetensors reader and writer, without a Session.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/draws.hpp>

#include "checkpoints/state.hpp"

namespace checkpoint_test::format {

inline std::string refusal(const std::string& file) {
    st::Contents contents;
    return st::read(st::bytes_of(file), contents).cause;
}

inline std::string entry(const std::string& name, const std::string& shape,
                         const std::string& offsets) {
    return '"' + name + R"(":{"dtype":"I16","shape":)" + shape + R"(,"data_offsets":)" + offsets +
           "}";
}

TEST_CASE("a header may be spelled in any way that JSON allows") {
    const std::string file = file_with(
        " {\r\n\t"
        R"("\u0061\/\b\u00e9\u20ac\uD83D\ude00" : { "shape" : [ 1 ] ,
           "later": [{"a": null}, true, false, -0.5e+3, 1E2, "]"],
           "data_offsets": [0, 2], "dtype": "I16"}, "__metadata__": null }  )",
        "xy");
    const st::Contents contents = contents_of(file);
    const st::Entry& only = contents.entries.at("a/\b\u00e9\u20ac\U0001F600");
    CHECK(only.dtype == "I16");
    CHECK(only.shape == st::Sizes{1});
    CHECK(st::text_of(only.data) == "xy");
}

TEST_CASE("a header that is not JSON, or not of the format's form, is refused") {
    const auto metadata = [](const std::string& value) {
        return R"({"__metadata__":{"a":)" + value + "}}";
    };
    const auto shaped = [](const std::string& shape) {
        return "{" + entry("a", shape, "[0,0]") + "}";
    };
    std::string many_axes = "[0";
    for (int axis = 0; axis < 64; ++axis) many_axes += ",1";

    for (const std::string& header : {""s,
                                      "[]"s,
                                      "{"s,
                                      "{}x"s,
                                      "{,}"s,
                                      metadata("1"),
                                      metadata(R"("b",)"),
                                      metadata("\"\n\""),
                                      metadata(R"("\x")"),
                                      metadata(R"("\u12")"),
                                      metadata(R"("\ud83d")"),
                                      metadata(R"("\ude00")"),
                                      metadata("\"\xc0\xaf\""),
                                      metadata("\"\xed\xa0\x80\""),
                                      metadata("\"\xf4\x90\x80\x80\""),
                                      metadata("\"\xe2\x82\""),
                                      shaped("[-0]"),
                                      shaped("[00]"),
                                      shaped("[0.0]"),
                                      shaped("[0,]"),
                                      shaped("[0,18446744073709551616]"),
                                      shaped(many_axes + "]"),
                                      shaped(R"([0],"shape":[0])"),
                                      shaped(R"([0],"x":1.)"),
                                      shaped(R"([0],"x":)" + std::string(100'000, '['))}) {
        CAPTURE(header.substr(0, 80));
        CHECK_THAT(refusal(file_with(header)), ContainsSubstring("is malformed at byte"));
    }
}

TEST_CASE("a header's claims are checked against the file") {
    const std::string first = entry("a", "[1]", "[0,2]") + ",";
    const std::vector<std::pair<std::string, std::string>> cases{
        {first + entry("a", "[1]", "[2,4]"), "entry \"a\" appears twice"},
        {first + entry("b", "[2]", "[0,4]"), "entry \"b\" overlaps another"},
        {first + entry("b", "[1]", "[1,3]"), "entry \"b\" overlaps another"},
        {first + entry("b", "[2]", "[2,6]"), "is truncated: entry \"b\" ends at byte 6"},
        {entry("a", "[1]", "[2,4]"), "entry \"a\" follows bytes that belong to no entry"},
        {entry("a", "[1]", "[0,2]"), "it goes on after its last entry"},
        {entry("a", "[2]", "[4,0]"), "entry \"a\" ends before it begins"},
        {entry("a", "[2]", "[4]"), "entry \"a\" lacks"},
        {entry("a", "[3]", "[0,4]"), "entry \"a\" has 4 bytes, which is wrong for I16 [3]"},
        {entry("a", "[9223372036854775810]", "[0,4]"), "has 4 bytes"},  // 4, modulo 2^64.
        {R"("__metadata__":{"k":"","k":""})", "has the key \"k\" twice"},
        {R"("__metadata__":{},"__metadata__":{})", "has metadata twice"},
    };
    for (const auto& [members, cause] : cases) {
        CHECK_THAT(refusal(file_with("{" + members + "}", "1234")), ContainsSubstring(cause));
    }
    CHECK(refusal(file_with("{}  ").substr(0, 10)) == "is truncated within its header");
    CHECK_THAT(refusal("PK\3\4 and so on"), ContainsSubstring("as torch.save writes"));
    CHECK_THAT(refusal("version https://git-lfs."), ContainsSubstring("Git LFS pointer"));
    CHECK_THAT(refusal("some other text"), ContainsSubstring("more than 100000000 bytes"));
}

/// Random contents, and the memory that they point into.
class Sample {
public:
    st::Contents contents;

    explicit Sample(std::uint64_t seed) : draws_(seed, 0) {
        for (auto n = draws_.below(4); n > 0; --n) contents.metadata[text()] = text();
        for (auto n = draws_.below(6); n > 0; --n) contents.entries[text()] = random_entry();
    }

private:
    std::string text() {
        const std::array pieces{"a"s, "\""s, "\\"s, "\0"s, "\n"s, "}"s, "\u00e9"s, "\U0001F600"s};
        std::string all;
        for (auto n = draws_.below(5); n > 0; --n) all += pieces[draws_.below(pieces.size())];
        return all;
    }

    st::Entry random_entry() {
        const std::array dtypes{"U8", "BF16", "F32", "I64"};
        const std::size_t type = draws_.below(dtypes.size());
        st::Entry made{.dtype = dtypes[type]};
        std::size_t bytes = std::size_t{1} << type;
        for (auto n = draws_.below(4); n > 0; --n)
            bytes *= made.shape.emplace_back(draws_.below(4));
        std::string& data = memory_.emplace_back(bytes, '\0');
        for (char& byte : data) byte = static_cast<char>(draws_.below(256));
        made.data = st::bytes_of(data);
        return made;
    }

    weft::detail::Draws draws_;
    std::deque<std::string> memory_;
};

TEST_CASE("any contents come back from their file, with each entry aligned") {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        Sample sample(seed);
        st::seal(sample.contents);
        const std::string file = text_of(st::write(sample.contents).joined());
        const st::Contents read = contents_of(file);
        REQUIRE(st::check_seal(read).ok());
        REQUIRE(read.metadata == sample.contents.metadata);
        REQUIRE(read.entries.size() == sample.contents.entries.size());
        for (const auto& [name, given] : sample.contents.entries) {
            const st::Entry& found = read.entries.at(name);
            REQUIRE(found.dtype == given.dtype);
            REQUIRE(found.shape == given.shape);
            REQUIRE(st::text_of(found.data) == st::text_of(given.data));
            const auto offset =
                static_cast<std::size_t>(st::text_of(found.data).data() - file.data());
            REQUIRE(offset % st::element_bytes(found.dtype) == 0);
        }
    }
}

}  // namespace checkpoint_test::format
