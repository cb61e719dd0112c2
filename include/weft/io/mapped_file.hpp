#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

#include <weft/io/raw_file.hpp>
#include <weft/io/system.hpp>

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
/// The file must not be changed meanwhile. Except on Windows, it may be replaced or removed.
/// Thread-safe.
class MappedFile : public std::string_view {
public:
    /// Raises as `read_npy` does for a file that cannot be read. Blocks and allocates.
    explicit MappedFile(const std::filesystem::path& path) {
        // It refuses what is missing, unreadable or no regular file.
        const detail::files::RawFile file(path);
        const auto bytes = static_cast<std::size_t>(file.size());
        if (bytes == 0) return;
        mapping_ = file.map();
        std::string_view::operator=({static_cast<const char*>(mapping_.get()), bytes});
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
        if (file.mapping_) detail::files::system::drop_pages(file.mapping_.get(), file.size());
    }

    std::shared_ptr<void> mapping_;
    bool lasts_ = true;
};

}  // namespace weft::io
