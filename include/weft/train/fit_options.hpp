#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include <weft/runtime/options.hpp>
#include <weft/train/scores.hpp>

namespace weft {

/// What `fit` measured in one epoch.
struct Epoch {
    std::size_t number = 0;  ///< From 1.
    Scores training{};       ///< The mean over the epoch's batches, each before its own update.
    Scores validation{};     ///< Empty without validation data.

    bool operator==(const Epoch&) const = default;
};

/// What `fit` gives: each epoch's scores, and why it ended.
struct History {
    /// Why `fit` returned.
    enum class Ending : std::uint8_t { all_epochs, no_improvement, stop_requested };

    std::vector<Epoch> epochs{};  ///< Those before a resumed checkpoint too.
    std::size_t best_epoch = 0;   ///< Its number, or 0 if no epoch has a monitored value.
    Ending ending = Ending::all_epochs;

    bool operator==(const History&) const = default;
};

/// How `fit` trains, stops, saves and reports.
struct FitOptions {
    using Count = detail::AnyInteger<std::int64_t>;

    /// In all, counting those that a resumed checkpoint has done.
    Count epochs = 1;

    /// 0 makes each pass over the data an epoch. Otherwise passes follow one another, or one
    /// endless pass goes on, across the epochs.
    Count steps_per_epoch = 0;

    /// Ends training after so many epochs in a row without an improvement. 0 never does.
    Count patience = 0;

    /// The metric that judges an epoch, on the validation data if any. By default the first.
    std::string monitor{};
    bool higher_is_better = false;
    double min_improvement = 0;

    /// Raises `InvalidArgumentError` at a step whose metric "loss" is not finite, and in place of
    /// saving or returning weights that are not.
    bool check_finite = true;

    /// Ends with the Session as it was after the best epoch, unless a stop was requested.
    bool restore_best = false;

    /// Gets a checkpoint after each epoch and at a stop, and `best.safetensors`. If it already
    /// holds a checkpoint, training resumes from there.
    std::filesystem::path checkpoints{};
    Count checkpoint_every = 0;  ///< Also after every so many steps.
    Count keep = 3;

    /// Gets each epoch's metrics for TensorBoard, in `train/` and `validation/`.
    std::filesystem::path logs{};
    Count log_every = 0;  ///< Also one batch's metrics after every so many steps.

    /// Leaves out the progress bar and the line for each epoch, which go to standard output.
    bool quiet = false;

    /// Makes `fit` return before its next step.
    std::stop_token stop{};

    /// Called after each epoch's validation, and before its checkpoint.
    std::function<void(const Epoch&)> on_epoch{};
};

}  // namespace weft
