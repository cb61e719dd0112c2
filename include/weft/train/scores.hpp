#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/json_string.hpp>

namespace weft {

/// The value of each metric over a dataset: `scores["accuracy"]`.
class Scores {
public:
    Scores() = default;

    /// Both have the same length.
    Scores(std::span<const std::string_view> names, std::vector<double> values)
        : names_(names.begin(), names.end()), values_(std::move(values)) {}

    /// Raises `NotFoundError` for a name that is no metric's.
    [[nodiscard]] double operator[](std::string_view name) const {
        std::string known;
        for (std::size_t m = 0; m < names_.size(); ++m) {
            if (names_[m] == name) return values_[m];
            known += (m == 0 ? " '" : ", '") + names_[m] + '\'';
        }
        throw NotFoundError("weft: no metric is called '" + std::string(name) + "'; there are" +
                            (empty() ? " none" : known));
    }

    /// The metrics' names and their values, in the same order.
    [[nodiscard]] bool empty() const noexcept { return names_.empty(); }
    [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }
    [[nodiscard]] const std::vector<double>& values() const noexcept { return values_; }

    /// `loss 0.4213, accuracy 0.85`. Allocates.
    [[nodiscard]] std::string to_string() const {
        std::string text;
        for (std::size_t m = 0; m < names_.size(); ++m) {
            std::array<char, 32> digits{};
            char* const end = std::to_chars(digits.data(), digits.data() + digits.size(),
                                            values_[m], std::chars_format::general, 4)
                                  .ptr;
            text += (m == 0 ? "" : ", ") + names_[m] + ' ' + std::string(digits.data(), end);
        }
        return text;
    }

    bool operator==(const Scores&) const = default;

    friend std::ostream& operator<<(std::ostream& out, const Scores& scores) {
        return out << scores.to_string();
    }

private:
    std::vector<std::string> names_;
    std::vector<double> values_;
};

namespace detail {

/// `metrics "loss" "accuracy"`. Checkpoints store this text.
template <class = OnDemand>
std::string metrics_text(std::span<const std::string_view> names) {
    std::string text = "metrics";
    for (const std::string_view name : names) text += ' ' + files::json_string(name);
    return text;
}

/// The metrics of one batch.
template <std::size_t Count>
struct BatchScores {
    double rows = 0;
    std::array<double, Count> values{};
};

/// Averages batches by their rows, so that a short last batch counts for less.
struct Tally {
    std::vector<double> sums;
    double rows = 0;

    template <std::size_t Count>
    void add(const BatchScores<Count>& batch) noexcept {
        if (batch.rows == 0) return;  // Its means are NaN.
        rows += batch.rows;
        for (std::size_t m = 0; m != Count; ++m) sums[m] += batch.rows * batch.values[m];
    }

    [[nodiscard]] std::vector<double> means() const {
        std::vector<double> all = sums;
        for (double& sum : all) sum /= rows;
        return all;
    }
};

}  // namespace detail
}  // namespace weft
