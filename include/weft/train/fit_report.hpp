#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/io/summary_writer.hpp>
#include <weft/train/fit_state.hpp>
#include <weft/train/progress_bar.hpp>

namespace weft::detail {

/// What `fit` tells the terminal and TensorBoard.
template <class = OnDemand>
class FitReport {
public:
    FitReport(const FitOptions& options, std::span<const std::string_view> names,
              std::optional<std::uint64_t> epoch_length)
        : options_(options), names_(names), epoch_length_(epoch_length), bar_(options.quiet) {
        if (!options.logs.empty()) training_log_.emplace(options.logs / "train");
    }

    void say(const std::string& line) { bar_.print(line); }

    void after_step(const FitState& state, std::span<const double> batch) {
        if (training_log_ && is_multiple(state.steps, options_.log_every)) {
            for (std::size_t m = 0; m < names_.size(); ++m)
                training_log_->scalar("batch/" + std::string(names_[m]), batch[m], state.steps);
        }
        if (bar_.is_due()) {
            bar_.draw(title(state.epochs.size() + 1), state.steps_in_epoch, epoch_length_,
                      Scores(names_, state.tally.means()).to_string());
        }
    }

    void after_epoch(const Epoch& epoch, std::uint64_t steps) {
        if (training_log_) log(*training_log_, epoch.training, steps);
        if (training_log_ && !epoch.validation.empty()) {
            if (!validation_log_) validation_log_.emplace(options_.logs / "validation");
            log(*validation_log_, epoch.validation, steps);
        }

        const Clock::time_point now = Clock::now();
        const auto time = std::chrono::round<std::chrono::milliseconds>(now - epoch_start_).count();
        epoch_start_ = now;
        std::string line =
            title(epoch.number) + " in " +
            (time < 10'000 ? std::to_string(time) + " ms" : std::to_string(time / 1000) + " s");
        if (!epoch.training.empty()) line += ": " + epoch.training.to_string();
        if (!epoch.validation.empty()) line += "; validation " + epoch.validation.to_string();
        say(line);
    }

    /// A period of 0 has no multiples.
    static bool is_multiple(std::uint64_t steps, std::int64_t period) noexcept {
        return period > 0 && steps % static_cast<std::uint64_t>(period) == 0;
    }

private:
    using Clock = std::chrono::steady_clock;

    static void log(SummaryWriter& writer, const Scores& scores, std::uint64_t step) {
        for (const std::string& name : scores.names()) writer.scalar(name, scores[name], step);
    }

    [[nodiscard]] std::string title(std::size_t number) const {
        return "epoch " + std::to_string(number) + '/' +
               std::to_string(std::int64_t{options_.epochs});
    }

    const FitOptions& options_;
    std::span<const std::string_view> names_;
    std::optional<std::uint64_t> epoch_length_;
    ProgressBar bar_;
    std::optional<SummaryWriter> training_log_;
    std::optional<SummaryWriter> validation_log_;
    Clock::time_point epoch_start_ = Clock::now();
};

}  // namespace weft::detail
