#pragma once

#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/train/checkpoint.hpp>
#include <weft/train/fit_options.hpp>

// How far `fit` has come, and its form in a checkpoint's metadata. That form is stored data: every
// later release must read it.

namespace weft::detail {

struct FitState {
    std::uint64_t steps = 0;
    std::uint64_t steps_in_epoch = 0;
    std::uint64_t pass = 0;
    std::uint64_t steps_in_pass = 0;
    Tally tally;
    std::vector<Epoch> epochs{};
    std::uint64_t ranks = 1;  ///< Those that shared the pass. Each has taken `steps_in_pass`.
};

template <class = OnDemand>
class FitMetadata {
public:
    FitMetadata(std::span<const std::string_view> names, bool validates) noexcept
        : names_(names), validates_(validates) {}

    [[nodiscard]] CheckpointMetadata write(const FitState& state) const {
        std::string numbers = std::to_string(state.steps);
        const auto add = [&](auto number) {
            numbers += ' ' + std::to_string(std::bit_cast<std::uint64_t>(number));
        };
        for (const auto count : {state.steps_in_epoch, state.pass, state.steps_in_pass}) add(count);
        add(state.tally.rows);
        for (const double sum : state.tally.sums) add(sum);
        add(std::uint64_t{state.epochs.size()});
        for (const Epoch& epoch : state.epochs) {
            for (const double value : epoch.training.values()) add(value);
            for (const double value : epoch.validation.values()) add(value);
        }
        CheckpointMetadata metadata{{metrics_key, metrics_text()}, {state_key, numbers}};
        if (state.ranks != 1) metadata[ranks_key] = std::to_string(state.ranks);
        return metadata;
    }

    /// A checkpoint that `fit` did not write leaves `state` at the start.
    void read(const CheckpointMetadata& metadata, const std::string& title, FitState& state) const {
        const auto stored = metadata.find(state_key);
        const auto stored_metrics = metadata.find(metrics_key);
        if (stored == metadata.end() || stored_metrics == metadata.end()) return;
        if (stored_metrics->second != metrics_text()) {
            throw FailedPreconditionError("weft: " + title + " has a run with " +
                                          stored_metrics->second + ", but this one has " +
                                          metrics_text() + "; give it another directory");
        }

        if (const auto ranks = metadata.find(ranks_key); ranks != metadata.end())
            state.ranks = Numbers{ranks->second, title, ranks_key}.next();

        Numbers numbers{stored->second, title, state_key};
        for (auto* count : {&state.steps, &state.steps_in_epoch, &state.pass, &state.steps_in_pass})
            *count = numbers.next();
        state.tally.rows = std::bit_cast<double>(numbers.next());
        state.tally.sums = numbers.reals(names_.size());
        for (const std::uint64_t count = numbers.next(); state.epochs.size() < count;) {
            Epoch& epoch = state.epochs.emplace_back(Epoch{state.epochs.size() + 1});
            epoch.training = {names_, numbers.reals(names_.size())};
            if (validates_) epoch.validation = {names_, numbers.reals(names_.size())};
        }
    }

private:
    static constexpr const char* metrics_key = "fit.metrics";
    static constexpr const char* state_key = "fit.state";
    static constexpr const char* ranks_key = "fit.ranks";

    struct Numbers {
        std::string_view rest;
        const std::string& title;
        const char* key;

        std::uint64_t next() {
            std::uint64_t number = 0;
            if (rest.starts_with(' ')) rest.remove_prefix(1);
            const auto [end, error] =
                std::from_chars(rest.data(), rest.data() + rest.size(), number);
            if (error != std::errc{})
                throw DataLossError("weft: " + title + " has a checkpoint with a bad " + key);
            rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
            return number;
        }

        std::vector<double> reals(std::size_t count) {
            std::vector<double> values(count);
            for (double& value : values) value = std::bit_cast<double>(next());
            return values;
        }
    };

    [[nodiscard]] std::string metrics_text() const {
        return detail::metrics_text(names_) + (validates_ ? " and validation" : "");
    }

    std::span<const std::string_view> names_;
    bool validates_;
};

}  // namespace weft::detail
