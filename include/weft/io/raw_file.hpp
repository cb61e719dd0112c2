#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>

#include <weft/core/errors.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/system.hpp>

namespace weft::detail::files {

/// A regular file's bytes as they are stored.
class RawFile {
public:
    explicit RawFile(const std::filesystem::path& path) : name_(text_of(path)) {
        // Asked first because opening a pipe would block, and a pipe has no size to check against.
        std::error_code error;
        const auto status = std::filesystem::status(path, error);
        if (error) cannot_open(error);
        if (!is_regular_file(status)) fail<InvalidArgumentError>("is not a regular file");
        file_.reset(system::open_to_read(path));
        if (!file_) cannot_open({errno, std::generic_category()});
        // Measured through the handle, since a writer may have replaced the file meanwhile.
        const auto end = system::seek(file_.get(), 0, SEEK_END) ? system::tell(file_.get()) : -1;
        if (end < 0) cannot_read();
        size_ = static_cast<std::uint64_t>(end);
        rewind();
    }

    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

    /// Fills `bytes`, unless the file ends first. Returns how many were read.
    std::size_t read(std::span<unsigned char> bytes) {
        const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
        if (std::ferror(file_.get()) != 0) cannot_read();
        return count;
    }

    /// `offset` is at most the size.
    void seek(std::uint64_t offset) {
        if (!system::seek(file_.get(), static_cast<std::int64_t>(offset), SEEK_SET)) cannot_read();
    }
    void rewind() { seek(0); }

    /// All of a file that is not empty. The mapping outlasts this object.
    [[nodiscard]] std::shared_ptr<void> map() const {
        auto mapping = system::map(file_.get(), static_cast<std::size_t>(size_));
        if (mapping) return mapping;
        const std::error_code error(errno, std::generic_category());
        fail<FailedPreconditionError>("cannot be read: " + error.message());
    }

    /// What errors call the file.
    [[nodiscard]] std::string subject() const { return '"' + name_ + '"'; }

    /// Throws an error that names the file. `cause` continues the sentence.
    template <class Failure>
    [[noreturn]] void fail(const std::string& cause) const {
        raise<Failure>({"weft: ", subject(), " ", cause});
    }

private:
    struct Close {
        void operator()(std::FILE* file) const noexcept { std::fclose(file); }
    };

    [[noreturn]] void cannot_open(std::error_code error) const {
        if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) {
            fail<NotFoundError>("does not exist");
        }
        fail<FailedPreconditionError>("cannot be opened: " + error.message());
    }

    [[noreturn]] void cannot_read() const {
        const std::error_code error(errno, std::generic_category());
        fail<DataLossError>("cannot be read: " + error.message());
    }

    std::string name_;
    std::uint64_t size_ = 0;
    std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace weft::detail::files
