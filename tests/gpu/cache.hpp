#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "gpu/support.hpp"
#include "support/files.hpp"

namespace gpu_test {

/// Runs a new Session, and returns how often it compiled.
inline int compilations_of_a_session() {
    constexpr auto n = placeholder<"n", int>();
    const auto spy = std::make_shared<Spy>();
    CHECK(session_on<>(spy).run(n * 3_w, n = 14) == 42);
    return spy->counts.compilations;
}

inline std::filesystem::path only_file_in(const std::filesystem::path& folder) {
    const std::vector files(std::filesystem::directory_iterator(folder), {});
    REQUIRE(files.size() == 1);
    return files[0];
}

TEST_CASE("kernels are compiled once, and again if their file is of no use", "[driver]") {
    const Folder folder;
    const ScopedVariable cache("WEFT_CACHE_DIR", folder.path());
    CHECK(compilations_of_a_session() == 1);
    CHECK(compilations_of_a_session() == 0);

    const std::filesystem::path file = only_file_in(folder / "kernels");
    const std::string whole = read_file(file);
    write_file(file, whole.substr(0, whole.size() - 100));
    CHECK(compilations_of_a_session() == 1);
    CHECK(compilations_of_a_session() == 0);

    // A sound file, which the driver refuses.
    gpu::KernelCache(folder / "kernels").store(whole.substr(0, whole.find('\0')), "no binary");
    CHECK(compilations_of_a_session() == 1);

    const ScopedVariable unwritable("WEFT_CACHE_DIR", file);
    CHECK(compilations_of_a_session() == 1);
}

TEST_CASE("no damage to a cached file goes unnoticed") {
    const Folder folder;
    const gpu::KernelCache cache(folder.path());
    const std::string binary("a\0binary", 8);
    cache.store("a key", binary);
    CHECK(cache.find("a key") == binary);
    CHECK_FALSE(cache.find("another"));

    const std::filesystem::path file = only_file_in(folder.path());
    const std::string whole = read_file(file);
    for (std::size_t at = 0; at < whole.size(); ++at) {
        std::string flipped = whole;
        flipped[at] = static_cast<char>(flipped[at] ^ 1);
        for (const std::string& damaged : {flipped, whole.substr(0, at), whole + whole[at]}) {
            write_file(file, damaged);
            CHECK_FALSE(cache.find("a key"));
        }
    }
}

TEST_CASE("a reader never sees a part of what several writers store") {
    const Folder folder;
    const gpu::KernelCache cache(folder.path());
    const auto binary = [](char letter) { return std::string(100'000, letter); };
    cache.store("key", binary('a'));
    std::vector<std::jthread> writers;
    for (const char letter : {'a', 'b'}) {
        writers.emplace_back([&, letter] {
            for (int round = 0; round < 20; ++round) cache.store("key", binary(letter));
        });
    }
    for (int round = 0; round < 100; ++round) {
        const auto found = cache.find("key");
        REQUIRE((found == binary('a') || found == binary('b')));
    }
}

TEST_CASE("a full cache drops what was used longest ago, and no other program's file") {
    const Folder folder;
    write_file(folder / "notes.txt", std::string(1000, 'n'));
    const gpu::KernelCache cache(folder.path(), 250);
    const std::string binary(100, 'b');
    cache.store("first", binary);
    cache.store("second", binary);
    for (const auto& file : std::filesystem::directory_iterator(folder.path()))
        last_write_time(file, file.last_write_time() - std::chrono::hours(1));
    CHECK(cache.find("first"));
    cache.store("third", binary);
    CHECK_FALSE(cache.find("second"));
    CHECK(cache.find("first"));
    CHECK(cache.find("third"));
    CHECK(folder.names().contains("notes.txt"));
}

}  // namespace gpu_test
