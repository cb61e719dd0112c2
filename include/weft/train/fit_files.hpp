#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/train/checkpoint_series.hpp>
#include <weft/train/fit_options.hpp>
#include <weft/train/restore.hpp>
#include <weft/train/save.hpp>

namespace weft::detail {

/// Selects the state of streams: the `unsaved` variables that a step's nodes write.
template <class... Nodes>
struct StreamsOf {
    template <Hash Variable>
    struct Has : std::bool_constant<!OpOf<Variable>::is_saved &&
                                    writes(Flattened<typename Arguments<Nodes...>::Roots>::graph,
                                           Variable)> {};
};

/// The checkpoints of `fit`. Each rank has streams of its own, whose state is one more entry.
/// Every rank makes every call, and only the leader has files.
template <class Peers>
class FitFiles {
public:
    FitFiles(const checkpoint::Subject& session, std::span<const checkpoint::SavedVariable> streams,
             const Peers& peers, const FitOptions& options)
        : session_(session), streams_(session.with(streams)), peers_(peers), options_(options) {
        if (!options.checkpoints.empty()) {
            series_.emplace(options.checkpoints,
                            checkpoint::checked_keep(options.checkpoints, options.keep));
        }
    }

    /// Restores the newest checkpoint, if any. The leader first gives its metadata to `check`.
    std::optional<CheckpointMetadata> resume(const auto& check) {
        Attachments states;
        const auto restore = [&](const safetensors::Contents& contents, std::string_view title) {
            states = states_in(contents);
            return checkpoint::restore_contents(session_, contents, title);
        };
        const auto report = series_ ? series_->restore_newest(restore) : std::nullopt;
        if (report) check(report->metadata);
        auto metadata = peers_.follow_leader(report ? report->metadata : CheckpointMetadata{});
        take_own(states);
        if (!report && peers_.leads()) return std::nullopt;
        return metadata;
    }

    /// Whether it is due is the leader's to say.
    void save(bool is_due, const auto& metadata) const {
        is_due = is_due && series_;
        if (!(streams_.variables.empty() ? is_due : peers_.any(is_due))) return;
        const Attachments states = gather_states();
        if (!is_due) return;
        series_->add([&](const std::filesystem::path& path) {
            checkpoint::save_file(session_, path, {.metadata = metadata()}, states);
        });
    }

    void keep_as_best() {
        const Attachments states = gather_states();
        if (series_) {
            checkpoint::save_file(session_, best_path(), {}, states);
        } else if (options_.restore_best && peers_.leads()) {
            best_ = bytes_of(session_, states);
        }
    }

    void restore_best() {
        Attachments states;
        const auto restore = [&](const safetensors::Contents& contents, std::string_view title) {
            states = states_in(contents);
            checkpoint::restore_contents(session_, contents, title);
        };
        if (series_) {
            restore(checkpoint::LoadedFile<>(best_path()).contents(),
                    checkpoint::title_of(best_path()));
        } else if (peers_.leads()) {
            restore(contents_of(best_), checkpoint::title_in_memory);
        }
        static_cast<void>(peers_.follow_leader(CheckpointMetadata{}));
        take_own(states);
    }

private:
    using Attachments = checkpoint::Attachments;

    [[nodiscard]] std::filesystem::path best_path() const {
        return options_.checkpoints / "best.safetensors";
    }

    static std::string name_for(int rank) {
        return std::string(weights::stream_state_prefix) + std::to_string(rank);
    }

    static std::string bytes_of(const checkpoint::Subject& subject, const Attachments& attached) {
        return checkpoint::Snapshot<>(subject, {}, checkpoint::title_in_memory, attached)
            .image()
            .template joined<std::string>();
    }

    static safetensors::Contents contents_of(const std::string& file) {
        return checkpoint::checked_contents(files::bytes_of(file), checkpoint::title_in_memory);
    }

    [[nodiscard]] bool has_value(const checkpoint::SavedVariable& variable) const {
        const VariableAccess read{.variable = variable.position, .reads = true};
        return VariableStore::Locks(session_.resources.variables(), {&read, 1}, {})
            .has_value(variable.position);
    }

    [[nodiscard]] Attachments gather_states() const {
        Attachments states;
        if (streams_.variables.empty()) return states;
        std::vector<checkpoint::SavedVariable> assigned;
        for (const checkpoint::SavedVariable& variable : streams_.variables) {
            if (has_value(variable)) assigned.push_back(variable);
        }
        const std::string own = bytes_of(session_.with(assigned), {});
        for (int rank = 0; rank < peers_.count(); ++rank)
            states[name_for(rank)] = peers_.text_from(rank, own);
        return states;
    }

    /// None if the number of ranks has changed, since each then gets other data.
    [[nodiscard]] Attachments states_in(const safetensors::Contents& contents) const {
        Attachments states;
        for (const auto& [name, entry] : contents.entries) {
            if (name.starts_with(weights::stream_state_prefix))
                states[name] = safetensors::text_of(entry.data);
        }
        if (std::ssize(states) != peers_.count()) states.clear();
        return states;
    }

    /// `states` are the leader's. A stream that has none of its shape stays as it is.
    void take_own(Attachments& states) const {
        for (int rank = 0; !streams_.variables.empty() && rank < peers_.count(); ++rank) {
            const std::string state = peers_.text_from(0, states[name_for(rank)]);
            if (rank != peers_.rank() || state.empty()) continue;
            checkpoint::restore_contents(streams_, contents_of(state), checkpoint::title_in_memory,
                                         {.partial = true, .random_streams = false});
        }
    }

    checkpoint::Subject session_;
    checkpoint::Subject streams_;
    const Peers& peers_;
    const FitOptions& options_;
    std::optional<checkpoint::Series<>> series_;
    std::string best_;
};

}  // namespace weft::detail
