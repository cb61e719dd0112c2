#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/core/errors.hpp>
#include <weft/io/raw_file.hpp>

namespace weft::detail::cli {

/// A checkpoint in memory.
struct CheckpointBytes : std::string_view {
    bool is_mapped = false;

    /// Frees the pages of a mapped file. They are read again when they are needed.
    void drop_pages() const noexcept {
        if (is_mapped) ::madvise(const_cast<char*>(data()), size(), MADV_DONTNEED);
    }
};

/// A file's bytes in place, which spares a large model's start a copy of its weights.
class MappedFile {
public:
    explicit MappedFile(const std::filesystem::path& path) {
        // It refuses what is missing, unreadable or no regular file.
        const files::RawFile file(path);
        size_ = static_cast<std::size_t>(file.size());
        if (size_ == 0) return;

        const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
        if (descriptor >= 0)
            address_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
        const std::error_code error(errno, std::generic_category());
        if (descriptor >= 0) ::close(descriptor);
        if (descriptor < 0 || address_ == MAP_FAILED)
            file.fail<FailedPreconditionError>("cannot be read: " + error.message());
    }

    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() {
        if (size_ > 0) ::munmap(address_, size_);
    }

    [[nodiscard]] CheckpointBytes bytes() const noexcept {
        return {{static_cast<const char*>(address_), size_}, true};
    }

private:
    void* address_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace weft::detail::cli
