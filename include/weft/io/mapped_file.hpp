#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/core/errors.hpp>
#include <weft/io/raw_file.hpp>

namespace weft::detail {

/// Marks bytes that were compiled in, and so last.
struct InProgram {};

/// Marks bytes that last only while they are loaded.
struct Borrowed {};

}  // namespace weft::detail

namespace weft::io {

/// A file's bytes in place, as a range for `Frozen::load`. A model reads its narrow matrices there,
/// and keeps the mapping for as long as it needs it. It makes its other weights with no second
/// copy.
///
/// The file must not be changed meanwhile. It may be replaced or removed. Thread-safe.
class MappedFile : public std::string_view {
public:
    /// Raises as `read_npy` does for a file that cannot be read. Blocks and allocates.
    explicit MappedFile(const std::filesystem::path& path) {
        // It refuses what is missing, unreadable or no regular file.
        const detail::files::RawFile file(path);
        const auto bytes = static_cast<std::size_t>(file.size());
        if (bytes == 0) return;

        const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
        void* const address = descriptor < 0
                                  ? MAP_FAILED
                                  : ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
        const std::error_code error(errno, std::generic_category());
        if (descriptor >= 0) ::close(descriptor);
        if (address == MAP_FAILED)
            file.fail<FailedPreconditionError>("cannot be read: " + error.message());
        mapping_.reset(address, [bytes](void* first) { ::munmap(first, bytes); });
        std::string_view::operator=({static_cast<const char*>(address), bytes});
    }

    MappedFile(detail::InProgram, std::string_view bytes) noexcept : std::string_view(bytes) {}
    MappedFile(detail::Borrowed, std::string_view bytes) noexcept
        : std::string_view(bytes), lasts_(false) {}

private:
    /// Null if the bytes must be copied.
    friend std::shared_ptr<const void> share_mapping(const MappedFile& file,
                                                     const void* part) noexcept {
        return {file.mapping_, file.lasts_ ? part : nullptr};
    }

    /// They are read again when they are needed.
    friend void drop_pages(const MappedFile& file) noexcept {
        if (file.mapping_) ::madvise(file.mapping_.get(), file.size(), MADV_DONTNEED);
    }

    std::shared_ptr<void> mapping_;
    bool lasts_ = true;
};

}  // namespace weft::io
