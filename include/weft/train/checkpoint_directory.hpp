#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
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
#include <weft/train/restore.hpp>
#include <weft/train/save.hpp>

namespace weft {

/// Keeps the newest checkpoints of a run in a directory, as `checkpoint-1.safetensors` and so on.
/// Each save takes the next number, so the order depends on no clock and no step counter.
///
/// The directory is its only state: any threads and processes may share one. Every member blocks
/// for the file system, and allocates.
class CheckpointDirectory {
public:
    /// Touches no file yet. `keep` is at least 1.
    explicit CheckpointDirectory(std::filesystem::path directory, std::int64_t keep = 5)
        : directory_(std::move(directory)), keep_(static_cast<std::size_t>(keep)) {
        if (directory_.empty()) throw InvalidArgumentError("weft: a directory needs a name");
        if (keep < 1) {
            throw InvalidArgumentError("weft: " + detail::checkpoint::title_of(directory_) +
                                       " must keep 1 checkpoint or more, not " +
                                       std::to_string(keep));
        }
    }

    /// Saves as `weft::save` does, and only then removes the oldest. Returns the new file's path.
    template <auto... Roots>
    std::filesystem::path save(const Session<Roots...>& session,
                               const SaveOptions& options = {}) const {
        std::filesystem::path path = next_path();
        weft::save(session, path, options);
        prune();
        return path;
    }

    /// Restores the newest checkpoint, if there is one. A damaged one is an error, and is not
    /// passed over for an older one.
    template <auto... Roots>
    std::optional<RestoreReport> restore_latest(Session<Roots...>& session,
                                                const RestoreOptions& options = {}) const {
        while (const auto path = latest()) {
            try {
                return weft::restore(session, *path, options);
            } catch (const NotFoundError&) {
                // Unless a writer has just replaced it with a newer one.
                if (latest() == path) throw;
            }
        }
        return std::nullopt;
    }

    /// From the oldest to the newest. A directory that does not exist has none.
    template <class Later = detail::OnDemand>
    [[nodiscard]] std::vector<std::filesystem::path> list() const {
        std::vector<std::filesystem::path> paths;
        for (const auto& [number, path] : scan<Later>().checkpoints) paths.push_back(path);
        return paths;
    }

    /// The last of `list()`, if any.
    template <class = detail::OnDemand>
    [[nodiscard]] std::optional<std::filesystem::path> latest() const {
        const auto paths = list();
        if (paths.empty()) return std::nullopt;
        return paths.back();
    }

private:
    static constexpr std::string_view prefix = "checkpoint-";

    template <class Later>
    struct Listing {
        std::map<std::uint64_t, detail::Deferred<std::filesystem::path, Later>> checkpoints;
        std::vector<std::filesystem::path> drafts;
    };

    static std::string name_of(std::uint64_t number) {
        return std::string(prefix) + std::to_string(number) + ".safetensors";
    }

    /// Only for a name exactly as `name_of` spells it, so that nobody else's file is removed.
    template <class = detail::OnDemand>
    static std::optional<std::uint64_t> number_of(const std::filesystem::path& path) {
        const std::string stem = path.stem().string();
        if (!stem.starts_with(prefix)) return std::nullopt;
        const auto number = detail::safetensors::decimal(stem.substr(prefix.size()));
        if (!number || path.filename() != name_of(*number)) return std::nullopt;
        return number;
    }

    [[noreturn]] static void fail(const std::filesystem::path& path, const std::string& cause) {
        throw FailedPreconditionError("weft: " + detail::checkpoint::title_of(path) + " " + cause);
    }

    template <class Later>
    [[nodiscard]] Listing<Later> scan() const {
        Listing<Later> listing;
        std::error_code error;
        for (std::filesystem::directory_iterator item(directory_, error), end;
             !error && item != end; item.increment(error)) {
            const std::filesystem::path& path = item->path();
            if (const auto number = number_of(path)) listing.checkpoints[*number] = path;
            if (detail::files::AtomicFile<>::is_draft(path)) listing.drafts.push_back(path);
        }
        if (error && error != std::errc::no_such_file_or_directory) {
            fail(directory_, "cannot be listed: " + error.message());
        }
        return listing;
    }

    template <class Later = detail::OnDemand>
    [[nodiscard]] std::filesystem::path next_path() const {
        const auto saved = scan<Later>().checkpoints;
        const std::uint64_t number = saved.empty() ? 1 : saved.rbegin()->first + 1;
        if (number == 0) fail(saved.rbegin()->second, "has the last number that there is");
        return directory_ / name_of(number);
    }

    template <class Later = detail::OnDemand>
    void prune() const {
        auto [saved, drafts] = scan<Later>();
        std::error_code error;
        for (; saved.size() > keep_; saved.erase(saved.begin())) {
            const std::filesystem::path& oldest = saved.begin()->second;
            std::filesystem::remove(oldest, error);
            if (error) fail(oldest, "cannot be removed: " + error.message());
        }
        // A draft that nobody has written to for this long was left by a killed process.
        const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
        for (const std::filesystem::path& draft : drafts) {
            const auto written = std::filesystem::last_write_time(draft, error);
            if (!error && written < long_ago) std::filesystem::remove(draft, error);
        }
    }

    std::filesystem::path directory_;
    std::size_t keep_;
};

}  // namespace weft
