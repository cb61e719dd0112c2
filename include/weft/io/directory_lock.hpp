#pragma once

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <weft/io/output_file.hpp>

namespace weft::detail::files {

/// Blocks until no other thread or process of this machine holds the directory's lock. It leaves no
/// file behind, and the system releases it if the process is killed.
class DirectoryLock {
public:
    explicit DirectoryLock(const std::filesystem::path& directory)
        : descriptor_(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
        while (descriptor_ < 0 || ::flock(descriptor_, LOCK_EX) != 0) {
            const std::error_code error(errno, std::generic_category());
            if (descriptor_ >= 0 && error == std::errc::interrupted) continue;
            if (descriptor_ >= 0) ::close(descriptor_);
            cannot_write(directory.string(), error);
        }
    }

    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;

    /// Closing alone would leave it held by a child that was forked meanwhile.
    ~DirectoryLock() {
        ::flock(descriptor_, LOCK_UN);
        ::close(descriptor_);
    }

private:
    int descriptor_;
};

}  // namespace weft::detail::files
