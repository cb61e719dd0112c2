#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#if defined(O_TMPFILE)
#include <unistd.h>
#endif

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/system.hpp>

namespace weft::detail::files {

/// A file that appears under its name whole or not at all. Until `commit`, the name keeps what it
/// had, whatever happens to the process or the disk. Of several writers, the last to commit wins.
///
/// Writes are not buffered, so make them large. Errors name the file and the cause.
template <class = OnDemand>
class AtomicFile {
public:
    /// The directory must exist. A symbolic link is followed, and stays.
    explicit AtomicFile(const std::filesystem::path& path) : file_(text_of(path)) {
        namespace fs = std::filesystem;
        std::error_code error;
        const fs::file_status replaced = fs::status(path, error);
        if (!status_known(replaced)) file_.fail(error);
        if (!path.has_filename() || (exists(replaced) && !is_regular_file(replaced))) {
            throw InvalidArgumentError("weft: \"" + text_of(path) +
                                       "\" cannot be written: it does not name a regular file");
        }
        target_ = resolve(path);
        if (!open_unnamed()) name_draft([&](const auto& name) { return file_.try_create(name); });
        // Private data must stay private. Not every file system has permissions, so this may fail.
        if (exists(replaced)) fs::permissions(draft(), replaced.permissions(), error);
    }

    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    /// Discards what was not committed.
    ~AtomicFile() {
        file_.close();
        std::error_code ignored;
        if (!draft_name_.empty()) std::filesystem::remove(draft_name_, ignored);
    }

    void write(std::span<const std::byte> bytes) {
        while (!bytes.empty()) bytes = bytes.subspan(file_.write_some(bytes));
    }
    void write(std::span<const unsigned char> bytes) { write(std::as_bytes(bytes)); }
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

    /// Blocks until the content is on the disk, then gives it the name. Call it once.
    void commit() {
        file_.sync();
#if defined(O_TMPFILE)
        if (draft_name_.empty()) name_draft([&](const auto& name) { return try_link(name); });
#endif
        file_.close();  // Windows renames no open file.
        std::error_code error;
        std::filesystem::rename(draft_name_, target_, error);
        if (error) file_.fail(error);
        draft_name_.clear();
        // The file is whole under its name by now, so a failure here is none of the write's.
        system::sync_directory(target_.parent_path());
    }

    /// Whether a file has the name of a draft, such as a killed writer may leave.
    [[nodiscard]] static bool is_draft(const std::filesystem::path& path) {
        return text_of(path.filename()).starts_with(draft_prefix) && path.extension() == ".tmp";
    }

private:
    static constexpr std::string_view draft_prefix = ".weft-";

    [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& path) const {
        std::error_code error;
        std::filesystem::path target = std::filesystem::absolute(path, error);
        // A cycle of links has been refused already, but one could have been made since.
        for (int hops = 0; !error && hops < 64; ++hops) {
            std::error_code absent;
            if (!std::filesystem::is_symlink(target, absent)) break;
            target = target.parent_path() / std::filesystem::read_symlink(target, error);
        }
        if (error) file_.fail(error);
        return target;
    }

    /// A file without a name vanishes with a killed process. Linux has them, on most file systems.
    bool open_unnamed() {
#ifdef O_TMPFILE
        return ::access("/proc/self/fd", X_OK) == 0 &&
               file_.try_open(target_.parent_path(), O_TMPFILE);
#else
        return false;
#endif
    }

    [[nodiscard]] std::filesystem::path draft() const {
        if (!draft_name_.empty()) return draft_name_;
        return "/proc/self/fd/" + std::to_string(file_.descriptor());
    }

#if defined(O_TMPFILE)
    [[nodiscard]] bool try_link(const std::filesystem::path& name) const {
        const std::filesystem::path unnamed = draft();
        if (::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) {
            return true;
        }
        if (errno != EEXIST) file_.fail();
        return false;
    }
#endif

    /// Offers names beside the target until `claim` gets one that no other writer has.
    void name_draft(auto claim) {
        static std::atomic<std::uint64_t> serial{0};
        while (draft_name_.empty()) {
            std::filesystem::path name = target_.parent_path() / draft_prefix;
            name += std::to_string(system::process_id()) + '-' + std::to_string(serial++) + ".tmp";
            if (claim(name)) draft_name_.swap(name);
        }
    }

    OutputFile file_;
    std::filesystem::path target_;
    std::filesystem::path draft_name_;
};

}  // namespace weft::detail::files
