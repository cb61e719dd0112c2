#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>

#include <weft/core/errors.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/system.hpp>

namespace weft::detail::files {

/// Throws the error that fits the cause, with the name of the file or directory.
[[noreturn]] inline void cannot_write(const std::string& name, std::error_code cause) {
    const std::string message = "weft: \"" + name + "\" cannot be written: " + cause.message();
    switch (cause.default_error_condition().value()) {
        case ENOSPC:
#if defined(EDQUOT)
        case EDQUOT:
#endif
        case EFBIG:
        case EMFILE:
        case ENFILE:
        case ENOMEM:
            throw ResourceExhaustedError(message);
        case ENOENT:
            throw NotFoundError(message);
        case EIO:
            throw DataLossError(message);
        default:
            throw FailedPreconditionError(message);
    }
}

/// Makes a directory and its parents, where they are missing. An empty path is the current one.
inline void make_directories(const std::filesystem::path& directory) {
    std::error_code error;
    if (!directory.empty()) std::filesystem::create_directories(directory, error);
    if (error) cannot_write(text_of(directory), error);
}

/// A file descriptor for writing, without a buffer. Every failure throws.
class OutputFile {
public:
    /// Opens nothing yet. Messages call the file `name`.
    explicit OutputFile(std::string name) noexcept : name_(std::move(name)) {}

    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile() { close(); }

    void close() noexcept {
        if (descriptor_ >= 0) system::close(std::exchange(descriptor_, -1));
    }

    /// Call until it succeeds once. If it does not, `errno` says why.
    [[nodiscard]] bool try_open(const std::filesystem::path& path, int flags) noexcept {
        descriptor_ = system::open_to_write(path, flags);
        return descriptor_ >= 0;
    }

    /// Opens a new file. False if the name is taken.
    [[nodiscard]] bool try_create(const std::filesystem::path& path) {
        if (try_open(path, O_CREAT | O_EXCL)) return true;
        if (errno != EEXIST) fail();
        return false;
    }

    [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

    /// Writes as many of the bytes as the system takes at once, and returns their number.
    std::size_t write_some(std::span<const std::byte> bytes) const {
        // Some systems refuse 2 GB in one call.
        constexpr std::size_t most = std::size_t{1} << 30U;
        const auto count = system::write(descriptor_, bytes.data(),
                                         static_cast<unsigned>(std::min(bytes.size(), most)));
        if (count < 0 && errno != EINTR) fail();
        return count < 0 ? 0 : static_cast<std::size_t>(count);
    }

    /// Blocks until what was written is on the disk.
    void sync() const {
        while (!system::sync(descriptor_)) {
            if (errno != EINTR) fail();
        }
    }

    /// Throws for the cause in `errno`.
    [[noreturn]] void fail() const { fail({errno, std::generic_category()}); }
    [[noreturn]] void fail(std::error_code cause) const { cannot_write(name_, cause); }

private:
    std::string name_;
    int descriptor_ = -1;
};

}  // namespace weft::detail::files
