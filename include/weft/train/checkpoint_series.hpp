#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/directory_lock.hpp>
#include <weft/io/path_text.hpp>
#include <weft/train/checkpoint_file.hpp>
#include <weft/train/restore_options.hpp>

namespace weft::detail::checkpoint {

/// The numbered files of a `CheckpointDirectory`, whatever they hold.
template <class Later = OnDemand>
class Series {
public:
    using Path = std::filesystem::path;

    Series(Path directory, std::size_t keep) noexcept
        : directory_(std::move(directory)), keep_(keep) {}

    /// Calls `write(path)` for the next number, and then removes the oldest. Writers take turns, so
    /// a higher number also holds a later state.
    Path add(const auto& write) const {
        files::make_directories(directory_);
        const files::DirectoryLock lock(directory_);
        const std::uint64_t last = scan().last_number;
        if (last + 1 == 0) fail(path_of(last), "has the last number that there is");
        write(path_of(last + 1));
        prune();
        return path_of(last + 1);
    }

    /// `restore(contents, title)` on the newest file that is whole. Nothing if there is no file.
    std::optional<RestoreReport> restore_newest(const auto& restore) const {
        std::map<std::uint64_t, std::string> damaged;
        while (const auto number = newest_except(damaged)) {
            std::optional<LoadedFile<Later>> file;
            try {
                file.emplace(path_of(*number));
            } catch (const NotFoundError&) {
                // Unless a writer has just replaced it with a newer one.
                if (newest_except(damaged) == number) throw;
                continue;
            } catch (const DataLossError& error) {
                damaged[*number] = error.what();
                continue;
            }
            RestoreReport report = restore(file->contents(), title_of(path_of(*number)));
            report.damaged = pass_over(damaged, *number);
            return report;
        }
        if (damaged.empty()) return std::nullopt;
        throw DataLossError(damaged.rbegin()->second + "; no older checkpoint is whole");
    }

    /// From the oldest to the newest, without those that were found damaged.
    [[nodiscard]] std::vector<Path> list() const {
        std::vector<Path> paths;
        for (const auto& [number, is_damaged] : scan().checkpoints) {
            if (!is_damaged) paths.push_back(path_of(number));
        }
        return paths;
    }

private:
    static constexpr std::string_view prefix = "checkpoint-";
    static constexpr std::string_view checkpoint_extension = ".safetensors";
    static constexpr std::string_view note_extension = ".damaged";

    struct Listing {
        std::map<std::uint64_t, bool> checkpoints;  ///< Whether each has a note of damage.
        std::uint64_t last_number = 0;              ///< Of a checkpoint or a note.
        std::vector<Path> drafts;
    };

    [[nodiscard]] Path path_of(std::uint64_t number,
                               std::string_view extension = checkpoint_extension) const {
        return directory_ / std::string(prefix).append(std::to_string(number)).append(extension);
    }

    /// Only for a name exactly as `path_of` spells it, so that nobody else's file is removed.
    [[nodiscard]] std::optional<std::uint64_t> number_of(const Path& path,
                                                         std::string_view extension) const {
        const std::string stem = files::text_of(path.stem());
        if (!stem.starts_with(prefix)) return std::nullopt;
        const auto number = safetensors::decimal(stem.substr(prefix.size()));
        if (!number || path.filename() != path_of(*number, extension).filename())
            return std::nullopt;
        return number;
    }

    [[noreturn]] static void fail(const Path& path, const std::string& cause) {
        throw FailedPreconditionError("weft: " + title_of(path) + " " + cause);
    }

    [[nodiscard]] Listing scan() const {
        Listing listing;
        std::error_code error;
        for (std::filesystem::directory_iterator item(directory_, error), end;
             !error && item != end; item.increment(error)) {
            const Path& path = item->path();
            if (files::AtomicFile<>::is_draft(path)) listing.drafts.push_back(path);
            if (const auto number = number_of(path, checkpoint_extension)) {
                std::error_code absent;
                listing.checkpoints[*number] = exists(path_of(*number, note_extension), absent);
                listing.last_number = std::max(listing.last_number, *number);
            }
            listing.last_number =
                std::max(listing.last_number, number_of(path, note_extension).value_or(0));
        }
        if (error && error != std::errc::no_such_file_or_directory) {
            fail(directory_, "cannot be listed: " + error.message());
        }
        return listing;
    }

    [[nodiscard]] std::optional<std::uint64_t> newest_except(
        const std::map<std::uint64_t, std::string>& damaged) const {
        std::optional<std::uint64_t> newest;
        for (const auto& [number, has_note] : scan().checkpoints) {
            if (!damaged.contains(number)) newest = number;
        }
        return newest;
    }

    /// A note beside each damaged file keeps it from being counted or removed. A directory that
    /// takes no note loses no file either, so a failure here is none of the restore's.
    std::vector<Path> pass_over(const std::map<std::uint64_t, std::string>& damaged,
                                std::uint64_t whole) const {
        std::vector<Path> paths;
        for (const auto& [number, cause] : damaged) {
            std::fprintf(stderr, "%s\nweft: that file is kept, and %s is restored instead\n",
                         cause.c_str(), title_of(path_of(whole)).c_str());
            Deferred<std::ofstream, Later>(path_of(number, note_extension)) << cause << '\n';
            paths.push_back(path_of(number));
        }
        std::error_code ignored;
        std::filesystem::remove(path_of(whole, note_extension), ignored);
        return paths;
    }

    void prune() const {
        std::error_code error;
        const std::vector<Path> saved = list();
        for (std::size_t oldest = 0; oldest + keep_ < saved.size(); ++oldest) {
            std::filesystem::remove(saved[oldest], error);
            if (error) fail(saved[oldest], "cannot be removed: " + error.message());
        }
        // A draft that nobody has written to for this long was left by a killed process.
        const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
        for (const Path& draft : scan().drafts) {
            const auto written = std::filesystem::last_write_time(draft, error);
            if (!error && written < long_ago) std::filesystem::remove(draft, error);
        }
    }

    Path directory_;
    std::size_t keep_;
};

/// `keep`, which must be at least 1.
inline std::size_t checked_keep(const std::filesystem::path& directory, std::int64_t keep) {
    if (directory.empty()) throw InvalidArgumentError("weft: a directory needs a name");
    if (keep >= 1) return static_cast<std::size_t>(keep);
    throw InvalidArgumentError("weft: " + title_of(directory) +
                               " must keep 1 checkpoint or more, not " + std::to_string(keep));
}

}  // namespace weft::detail::checkpoint
