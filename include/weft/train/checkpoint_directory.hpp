#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/train/checkpoint_series.hpp>
#include <weft/train/restore.hpp>
#include <weft/train/save.hpp>

namespace weft {

/// Keeps the newest checkpoints of a run in a directory, as `checkpoint-1.safetensors` and so on.
/// Each save takes the next number, so the order depends on no clock and no step counter.
///
/// The directory is its only state: any threads and processes of a machine may share one, and their
/// saves take turns. Every member blocks for the file system, and allocates.
class CheckpointDirectory {
public:
    /// Touches no file yet. `keep` is at least 1.
    explicit CheckpointDirectory(std::filesystem::path directory, std::int64_t keep = 5)
        : directory_(std::move(directory)),
          keep_(detail::checkpoint::checked_keep(directory_, keep)) {}

    /// Saves as `weft::save` does, and only then removes the oldest. Returns the new file's path.
    template <auto... Roots>
    std::filesystem::path save(const Session<Roots...>& session,
                               const SaveOptions& options = {}) const {
        return save_subject(detail::checkpoint::Subject(session), options);
    }

    /// Restores the newest checkpoint that is whole, if there is any file. Newer ones that are
    /// damaged are named on stderr and in the report, and are never removed. If all are damaged, it
    /// raises `DataLossError`.
    template <auto... Roots>
    std::optional<RestoreReport> restore_latest(Session<Roots...>& session,
                                                const RestoreOptions& options = {}) const {
        using namespace detail::checkpoint;
        return restore_subject(Subject(session), options, outline_of(session));
    }

    /// From the oldest to the newest, without those that a restore has found damaged. A directory
    /// that does not exist has none.
    template <class Later = detail::OnDemand>
    [[nodiscard]] std::vector<std::filesystem::path> list() const {
        return series<Later>().list();
    }

    /// The last of `list()`, if any.
    template <class Later = detail::OnDemand>
    [[nodiscard]] std::optional<std::filesystem::path> latest() const {
        const auto paths = list<Later>();
        if (paths.empty()) return std::nullopt;
        return paths.back();
    }

private:
    template <class Later = detail::OnDemand>
    std::filesystem::path save_subject(const detail::checkpoint::Subject& session,
                                       const SaveOptions& options) const;

    template <class Later = detail::OnDemand>
    std::optional<RestoreReport> restore_subject(const detail::checkpoint::Subject& session,
                                                 const RestoreOptions& options,
                                                 const detail::weights::Outline& graph) const;

    template <class Later>
    [[nodiscard]] detail::Deferred<detail::checkpoint::Series<>, Later> series() const {
        return {directory_, keep_};
    }

    std::filesystem::path directory_;
    std::size_t keep_;
};

template <class Later>
std::filesystem::path CheckpointDirectory::save_subject(const detail::checkpoint::Subject& session,
                                                        const SaveOptions& options) const {
    return series<Later>().add([&](const std::filesystem::path& path) {
        detail::checkpoint::save_file(session, path, options);
    });
}

template <class Later>
std::optional<RestoreReport> CheckpointDirectory::restore_subject(
    const detail::checkpoint::Subject& session, const RestoreOptions& options,
    const detail::weights::Outline& graph) const {
    return series<Later>().restore_newest([&](const auto& contents, std::string_view title) {
        return detail::checkpoint::restore_contents(session, contents, title, options, graph);
    });
}

}  // namespace weft
