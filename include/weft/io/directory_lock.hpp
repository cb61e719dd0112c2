#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>

#if !defined(_WIN32)
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#endif

#include <weft/core/hash.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/windows.hpp>

namespace weft::detail::files {

/// Blocks until no other thread or process of this machine holds the directory's lock. It leaves no
/// file behind, and the system releases it if the process is killed.
class DirectoryLock {
public:
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;

#if defined(_WIN32)
    /// A directory cannot be locked there, so this takes a mutex that is named after it.
    explicit DirectoryLock(const std::filesystem::path& directory) {
        std::error_code error;
        std::string path = text_of(std::filesystem::canonical(directory, error));
        if (error) cannot_write(text_of(directory), error);
        for (char& letter : path) letter |= 0x20;  // Upper and lower case are the same.
        const std::string name = "Global\\weft-" + std::to_string(hash_of(path));
        mutex_ = windows::CreateMutexA(nullptr, 0, name.c_str());
        if (mutex_ != nullptr &&
            windows::WaitForSingleObject(mutex_, windows::forever) != windows::wait_failed)
            return;
        error.assign(static_cast<int>(windows::GetLastError()), std::system_category());
        if (mutex_ != nullptr) windows::CloseHandle(mutex_);
        cannot_write(text_of(directory), error);
    }

    ~DirectoryLock() {
        windows::ReleaseMutex(mutex_);
        windows::CloseHandle(mutex_);
    }

private:
    void* mutex_ = nullptr;
#else
    explicit DirectoryLock(const std::filesystem::path& directory)
        : descriptor_(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
        while (descriptor_ < 0 || ::flock(descriptor_, LOCK_EX) != 0) {
            const std::error_code error(errno, std::generic_category());
            if (descriptor_ >= 0 && error == std::errc::interrupted) continue;
            if (descriptor_ >= 0) ::close(descriptor_);
            cannot_write(text_of(directory), error);
        }
    }

    /// Closing alone would leave it held by a child that was forked meanwhile.
    ~DirectoryLock() {
        ::flock(descriptor_, LOCK_UN);
        ::close(descriptor_);
    }

private:
    int descriptor_;
#endif
};

}  // namespace weft::detail::files
