#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include <weft/core/errors.hpp>
#include <weft/io/gzip_reader.hpp>
#include <weft/io/raw_file.hpp>

namespace weft::detail::files {

/// A file's content, decompressed if its first bytes say that it is gzip.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path) : file_(path) {
        std::array<unsigned char, gzip_magic.size()> start{};
        file_.read(start);
        file_.rewind();
        if (start == gzip_magic) gzip_.emplace(file_);
    }

    /// The content is no longer than this. Readers check declared sizes against it.
    [[nodiscard]] std::uint64_t size_bound() const noexcept {
        return gzip_ ? file_.size() * gzip_best_ratio : file_.size();
    }

    /// Fills `bytes`, unless the content ends first. Returns how many were read.
    std::size_t read(std::span<unsigned char> bytes) {
        return gzip_ ? gzip_->read(bytes) : file_.read(bytes);
    }

    /// Throws an error that names the file. `cause` continues the sentence.
    template <class Failure>
    [[noreturn]] void fail(const std::string& cause) const {
        file_.fail<Failure>(cause);
    }

    /// Throws `InvalidArgumentError` for content that is not what the caller asked for. Damage can
    /// look like that, so any checksums have their say first.
    [[noreturn]] void refuse_content(const std::string& cause) {
        if (gzip_) {
            std::array<unsigned char, 4096> skipped{};
            while (gzip_->read(skipped) > 0) {
            }
        }
        fail<InvalidArgumentError>(cause);
    }

private:
    RawFile file_;
    std::optional<GzipReader> gzip_;
};

}  // namespace weft::detail::files
