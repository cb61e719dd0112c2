#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <weft/io/npz.hpp>

#include "files/npy.hpp"
#include "files/support.hpp"
#include "support/soak.hpp"

// NumPy wrote the fixtures: see tools/format_checks/numpy.py.

namespace files_test::npz {

using npy::counting;
using weft::io::list_npz;
using weft::io::read_npz;
using weft::io::write_npz;

#ifdef WEFT_WITH_ZLIB
inline const std::vector<std::string> readable{"stored", "zip64", "deflated", "piped"};
#else
inline const std::vector<std::string> readable{"stored", "zip64"};
#endif

inline std::string archive(const std::string& kind) {
    return read_file(fixture("npz/" + kind + ".npz"));
}
inline auto read_images(const fs::path& path) {
    return read_npz<int, dynamic, 3, 4>(path, "images");
}

/// The archive with `field` written over its first directory entry, from `offset` on.
inline std::string with_entry_field(const std::string& kind, std::size_t offset,
                                    const std::string& field) {
    std::string bytes = archive(kind);
    return bytes.replace(bytes.find("PK\1\2") + offset, field.size(), field);
}

TEST_CASE("every kind of archive that NumPy writes is read") {
    for (const std::string& kind : readable) {
        CAPTURE(kind);
        const fs::path path = fixture("npz/" + kind + ".npz");
        CHECK(list_npz(path) == std::vector{"images"s, "labels"s});
        CHECK(read_images(path) == counting<int>());
        CHECK(read_npz<int, dynamic>(path, "labels") == Tensor<int, 2>{7, -1});
    }
}

TEST_CASE("an archive's comment is passed over, even one that looks like its end") {
    std::string bytes = archive("stored");
    const std::string comment = "PK\5\6" + std::string(30, '\1');
    bytes[bytes.size() - 2] = static_cast<char>(comment.size());
    CHECK(read_images(sample(bytes + comment)) == counting<int>());
}

TEST_CASE("an error about a .npz file names the array too") {
    check_refusal<weft::NotFoundError>(
        archive("stored"), R"(no array "x": it holds "images", "labels")",
        [](const fs::path& path) { return read_npz<int, dynamic>(path, "x"); });
    check_refusal<InvalidArgumentError>(
        archive("stored"), "\"images.npy\" in",
        [](const fs::path& path) { return read_npz<int, dynamic>(path, "images"); });
}

TEST_CASE("a damaged or unusual archive is refused") {
    const std::string bytes = archive("stored");
    const auto check = []<class Failure>(const Failure&, const std::string& file,
                                         const std::string& cause) {
        check_refusal<Failure>(file, cause, read_images);
    };
    const DataLossError loss("");
    const InvalidArgumentError invalid("");
    check(loss, "", "not a zip archive");
    check(loss, read_file(fixture("npy/float32.npy")), "not a zip archive");
    check(loss, bytes.substr(0, bytes.size() - 1), "truncated");
    check(loss, with_bit_flipped(bytes, 8 * bytes.find("\1\2\3\4\5")), "fails its checksum");
    check(loss, with_entry_field("stored", 20, "\0\0\0\x70\0\0\0\x70"s), "beyond its end");
    check(loss, with_entry_field("deflated", 24, "\0\0\0\x70"s), "cannot hold");
    check(loss, std::string(bytes).replace(bytes.rfind("labels"), 6, "images"), "several arrays");
    check(invalid, with_entry_field("stored", 8, "\1"), "encrypted");
    check(invalid, with_entry_field("stored", 10, "\x0e"), "method 14");
#ifndef WEFT_WITH_ZLIB
    check(weft::FailedPreconditionError(""), archive("deflated"), "-DWEFT_WITH_ZLIB");
#endif
}

TEST_CASE("no flipped bit of an archive changes what is read") {
    Dice dice(1);
    for (const std::string& kind : readable) {
        const std::string bytes = archive(kind);
        for (int round = 0; round < 300 * soak_factor(); ++round) {
            const std::size_t bit = dice.below(8 * bytes.size());
            CAPTURE(kind, bit);
            try {
                const auto images = read_images(sample(with_bit_flipped(bytes, bit)));
                CHECK(images == counting<int>());
            } catch (const weft::Error& error) {
                CHECK_THAT(error, MessageContains("sample"));
            }
        }
    }
}

TEST_CASE("write_npz stores each tensor as NumPy would, under its name") {
    const Folder folder;
    const fs::path path = folder / "out.npz";
    write_npz(path, {{"images", counting<float>()}, {"größe/0", Tensor<int, dynamic>()}});
    CHECK(list_npz(path) == std::vector{"images"s, "größe/0"s});
    CHECK(read_images(path) == counting<int>());
    CHECK(read_npz<int, dynamic>(path, "größe/0").empty());
    CHECK(read_file(path).find(read_file(fixture("npy/float32.npy"))) != std::string::npos);

    write_npz(path, {});
    CHECK(list_npz(path).empty());
}

TEST_CASE("write_npz refuses a bad name, and leaves the old file") {
    const Folder folder;
    const fs::path path = folder / "out.npz";
    write_file(path, "old");
    const auto tensor = counting<float>();
    const auto check = [&](const std::string& name, const std::string& cause) {
        CHECK_THROWS_MATCHES(write_npz(path, {{"a", tensor}, {name, tensor}}), InvalidArgumentError,
                             MessageContains("out.npz") && MessageContains(cause));
    };
    check("a", "\"a\" is given twice");
    check("b\0c"s, "not UTF-8 text");
    check("\xff", "not UTF-8 text");
    check(std::string(65532, 'b'), "too long");
    CHECK(read_file(path) == "old");
    CHECK(folder.names() == std::set{"out.npz"s});
}

}  // namespace files_test::npz
