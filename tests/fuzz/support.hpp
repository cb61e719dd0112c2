#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include <weft/core/errors.hpp>

namespace fuzz {

/// Stops the fuzzer, which keeps the input, unless `promise` holds.
inline void require(bool holds, const char* promise) {
    if (holds) return;
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
}

/// A file in memory that holds `bytes` until the next call.
inline const std::filesystem::path& file_of(std::span<const std::uint8_t> bytes) {
    static const int descriptor = memfd_create("input", 0);
    static const std::filesystem::path path = "/proc/self/fd/" + std::to_string(descriptor);
    require(ftruncate(descriptor, 0) == 0 &&
                pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
            "the input can be stored");
    return path;
}

/// Whether `read` succeeds. It may fail only with one of weft's errors that names the file.
bool accepts(const std::filesystem::path& path, const auto& read) {
    try {
        read();
        return true;
    } catch (const weft::Error& error) {
        require(std::string_view(error.what()).find(path.native()) != std::string_view::npos,
                "an error names its file");
        return false;
    }
}

}  // namespace fuzz
