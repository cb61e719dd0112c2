#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/core/real.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/train/finite_weights.hpp>
#include <weft/train/fit_files.hpp>
#include <weft/train/fit_report.hpp>
#include <weft/train/fit_state.hpp>

namespace weft::detail {

template <class = OnDemand>
void check_fit_options(const FitOptions& options, std::span<const std::string_view> names) {
    const auto require = [](bool holds, const std::string& rule) {
        if (!holds) throw InvalidArgumentError("weft: fit's " + rule);
    };
    require(options.epochs >= 0, "epochs cannot be negative");
    require(options.steps_per_epoch >= 0, "steps_per_epoch cannot be negative");
    require(options.patience >= 0, "patience cannot be negative");
    require(!is_nan(options.min_improvement) && options.min_improvement >= 0,
            "min_improvement must be 0 or more");
    require(options.checkpoint_every >= 0, "checkpoint_every cannot be negative");
    require(options.log_every >= 0, "log_every cannot be negative");
    require(options.checkpoint_every == 0 || !options.checkpoints.empty(),
            "checkpoint_every needs a directory in `checkpoints`");
    require(options.log_every == 0 || !options.logs.empty(),
            "log_every needs a directory in `logs`");
    require(!names.empty() || (options.patience == 0 && !options.restore_best),
            "patience and restore_best need a metric");
    require(options.monitor.empty() ||
                std::find(names.begin(), names.end(), options.monitor) != names.end(),
            "monitor, '" + options.monitor + "', is none of its metrics");
}

/// The number of the best epoch, or 0. A NaN is never an improvement.
template <class = OnDemand>
std::size_t best_of(std::span<const Epoch> epochs, const FitOptions& options) {
    std::size_t best = 0;
    double lowest = 0;
    for (const Epoch& epoch : epochs) {
        const Scores& scores = epoch.validation.empty() ? epoch.training : epoch.validation;
        if (scores.empty()) break;
        const double value = options.monitor.empty() ? scores.values()[0] : scores[options.monitor];
        const double cost = options.higher_is_better ? -value : value;
        if (!is_nan(value) && (best == 0 || cost < lowest - options.min_improvement)) {
            best = epoch.number;
            lowest = cost;
        }
    }
    return best;
}

/// What every process must have been told alike.
template <class = OnDemand>
std::string shared_settings(const FitOptions& options, std::span<const std::string_view> names,
                            bool validates) {
    return str_cat({"epochs = ", std::int64_t{options.epochs},
                    ", steps_per_epoch = ", std::int64_t{options.steps_per_epoch},
                    ", patience = ", std::int64_t{options.patience},
                    options.restore_best ? ", restore_best, " : ", ", metrics_text(names),
                    validates ? " and validation" : ""});
}

/// The options of a process that leaves the files and the terminal to its leader.
template <class Options>
Options silenced(Options options) {
    options.checkpoints.clear();
    options.logs.clear();
    options.quiet = true;
    return options;
}

/// One pass over the data, with the step that trains on it.
class TrainingPass {
public:
    virtual bool at_end() = 0;
    virtual void advance() = 0;

    /// Trains on the current batch, and adds its scores to `tally`. They last until the next call.
    virtual std::span<const double> train(Tally& tally) = 0;

protected:
    ~TrainingPass() = default;
};

/// All that `fit` must know of its graph and its data.
struct FitJob {
    using PassUser = std::function<void(TrainingPass&)>;

    checkpoint::Subject session;
    std::span<const checkpoint::SavedVariable> streams;
    const FitOptions& options;
    std::span<const std::string_view> names;
    std::optional<std::uint64_t> epoch_length;

    /// Opens the pass of that number, and calls `use` with it.
    const std::function<void(std::uint64_t number, const PassUser& use)>& with_pass;
    const std::function<Scores()>& validate;  ///< Empty without validation data.
};

template <class Peers>
class FitLoop {
public:
    FitLoop(const FitJob& job, const Peers& peers)
        : job_(job),
          peers_(peers),
          options_(peers.leads() ? job.options : silenced(job.options)),
          names_(job.names),
          metadata_(names_, job.validate != nullptr),
          state_{.tally = {std::vector<double>(names_.size())}},
          report_(options_, names_, job.epoch_length),
          files_(job.session, job.streams, peers, options_),
          may_stop_(peers.any(job.options.stop.stop_possible())) {}

    History run() {
        resume();
        for (ending_ = natural_ending(); !ending_;)
            job_.with_pass(state_.pass, [this](TrainingPass& pass) { train_on(pass); });

        if (ending_ == History::Ending::no_improvement) {
            report_.say("no improvement since epoch " + std::to_string(best_));
        }
        if (options_.restore_best && best_ > 0 && ending_ != History::Ending::stop_requested) {
            files_.restore_best();
        }
        // No process returns before the leader's files are there.
        static_cast<void>(peers_.any(false));
        return {std::move(state_.epochs), best_, *ending_};
    }

private:
    void resume() {
        const std::string title = checkpoint::title_of(options_.checkpoints);
        // The leader reads it first, so that only the one that has the file reports a fault in it.
        const auto read = [&](const CheckpointMetadata& stored) {
            metadata_.read(stored, title, state_);
        };
        const auto restored = files_.resume(read);
        if (!peers_.leads()) read(*restored);

        best_ = best_of(state_.epochs, options_);
        if (restored)
            report_.say("resuming " + title + " after step " + std::to_string(state_.steps));
        const auto ranks = static_cast<std::uint64_t>(peers_.count());
        if (std::exchange(state_.ranks, ranks) != ranks && state_.steps_in_pass > 0) restart_pass();
    }

    /// Other shards hold other examples, so skipping as many batches could drop some.
    void restart_pass() {
        report_.say("the number of ranks has changed, so this pass over the data starts again");
        state_.steps_in_pass = 0;
        if (options_.steps_per_epoch == 0) clear_epoch();
    }

    void clear_epoch() {
        state_.tally = {std::vector<double>(names_.size())};
        state_.steps_in_epoch = 0;
    }

    /// Returns at the end of the pass, or of training.
    void train_on(TrainingPass& pass) {
        for (std::uint64_t skipped = 0; skipped < state_.steps_in_pass; ++skipped, pass.advance()) {
            if (pass.at_end()) refuse_short_pass(skipped);
        }
        for (; !stops() && !pass.at_end(); pass.advance()) {
            const double rows = state_.tally.rows;
            const std::span<const double> scores = pass.train(state_.tally);
            ++state_.steps;
            if (state_.tally.rows > rows) check_scores(scores);  // The mean of no rows is NaN.
            finish_step(scores);
            if (ending_) return;
        }
        if (ending_) return;
        if (state_.steps_in_pass == 0) {
            throw InvalidArgumentError("weft: pass " + std::to_string(state_.pass + 1) +
                                       " over fit's dataset has no batch");
        }
        ++state_.pass;
        state_.steps_in_pass = 0;
        if (options_.steps_per_epoch == 0) finish_epoch();
    }

    bool stops() {
        if (!may_stop_ || !peers_.any(options_.stop.stop_requested())) return false;
        check_weights();
        save_checkpoint();
        ending_ = History::Ending::stop_requested;
        return true;
    }

    void finish_step(std::span<const double> batch) {
        ++state_.steps_in_epoch;
        ++state_.steps_in_pass;
        report_.after_step(state_, batch);
        const std::int64_t length = options_.steps_per_epoch;
        if (length > 0 && std::cmp_greater_equal(state_.steps_in_epoch, length)) {
            finish_epoch();
        } else {
            const bool is_due = FitReport<>::is_multiple(state_.steps, options_.checkpoint_every);
            if (is_due) check_weights();
            save_checkpoint(is_due);
        }
    }

    /// Another metric may be NaN for a reason of its own, as a precision without predictions is.
    void check_scores(std::span<const double> batch) const {
        for (std::size_t m = 0; options_.check_finite && m < batch.size(); ++m) {
            if (is_finite(batch[m])) continue;
            if (names_[m] == "loss") refuse_not_finite("the loss");
            check_weights();
        }
    }

    void check_weights() const {
        if (!options_.check_finite) return;
        if (const auto name = checkpoint::first_not_finite(job_.session))
            refuse_not_finite("the variable '" + std::string(*name) + '\'');
    }

    [[noreturn]] void refuse_not_finite(const std::string& what) const {
        raise<InvalidArgumentError>({"weft: fit has stopped at step ",
                                     static_cast<std::int64_t>(state_.steps), ", where ", what,
                                     " is not finite; check the data, or lower the learning rate"});
    }

    void finish_epoch() {
        check_weights();
        const Epoch& epoch =
            state_.epochs.emplace_back(Epoch{state_.epochs.size() + 1,
                                             {names_, state_.tally.means()},
                                             job_.validate ? job_.validate() : Scores{}});
        clear_epoch();
        report_.after_epoch(epoch, state_.steps);
        if (options_.on_epoch) options_.on_epoch(epoch);

        best_ = best_of(state_.epochs, options_);
        // First, so that no checkpoint counts on a file that is missing.
        if (best_ == epoch.number) files_.keep_as_best();
        save_checkpoint();
        ending_ = natural_ending();
    }

    void save_checkpoint(bool is_due = true) const {
        files_.save(is_due, [this] { return metadata_.write(state_); });
    }

    [[nodiscard]] std::optional<History::Ending> natural_ending() const noexcept {
        const std::size_t done = state_.epochs.size();
        const std::int64_t patience = options_.patience;
        if (std::cmp_greater_equal(done, std::int64_t{options_.epochs}))
            return History::Ending::all_epochs;
        if (patience > 0 && std::cmp_greater_equal(done - best_, patience))
            return History::Ending::no_improvement;
        return std::nullopt;
    }

    [[noreturn]] void refuse_short_pass(std::uint64_t length) const {
        throw FailedPreconditionError("weft: " + checkpoint::title_of(options_.checkpoints) +
                                      " resumes after batch " +
                                      std::to_string(state_.steps_in_pass) +
                                      ", but the dataset has only " + std::to_string(length));
    }

    const FitJob& job_;
    const Peers& peers_;
    FitOptions options_;
    std::span<const std::string_view> names_;
    Deferred<FitMetadata<>, Peers> metadata_;
    FitState state_;
    Deferred<FitReport<>, Peers> report_;
    FitFiles<Peers> files_;
    bool may_stop_;
    std::size_t best_ = 0;
    std::optional<History::Ending> ending_;
};

/// `fit`, but for the types of the graph and the data.
template <class Peers>
History run_fit_job(const FitJob& job, const Peers& peers) {
    return FitLoop<Peers>(job, peers).run();
}

}  // namespace weft::detail
