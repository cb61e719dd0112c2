#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/csv/number.hpp>

// How well a row's numbers agree with the sums of other rows. The measure is in decimal digits:
// `n` digits agree by chance about once in 10 to the `n`.

namespace weft::detail::csv {

/// A cell that holds a number.
struct Term {
    std::size_t column = 0;
    double value = 0;
    std::string_view text{};
};

/// What else speaks for a row being one of totals, from nothing to the most.
enum class Caption {
    none,       ///< It starts with a number.
    plain,      ///< It starts with an empty cell, or with text as long as that above.
    different,  ///< It starts with other text.
    striking,   ///< The text stands among numbers, or is much longer than any above.
    certain     ///< The text ends with a colon, or is that of the first row of subtotals.
};

class ColumnSum {
public:
    void add(double value) noexcept {
        if (value == 0) return;
        total_ += value;
        largest_ = std::max(largest_, std::abs(value));
        last_doubled_ = value == 2 * last_;
        last_ = value;
        ++count_;
    }

    [[nodiscard]] double total() const noexcept { return total_; }

    /// Reals may have been rounded after they were summed.
    [[nodiscard]] bool is_near(const Term& term) const noexcept {
        const double error = std::abs(total_ - term.value);
        return error <= 1e-3 * std::abs(term.value) && (error == 0 || has_mark(term.text));
    }

    /// -1 if the term is not the sum, and 0 if ordinary data would often agree as well.
    [[nodiscard]] double agreement(const Term& term, Caption caption) const {
        if (!is_near(term)) return -1;
        const double size = std::abs(term.value);
        if (count_ < 2) return count_ == 1 && caption == Caption::certain ? 1 : 0;
        if (last_doubled_ && count_ > 2 && term.value == 2 * last_) return 0;  // 1, 1, 2, 4.
        if (count_ == 2 && std::abs(1.5 * largest_ - size) <= 1e-9 * size) {   // k, 2k, 3k.
            return caption >= (size == 3 ? Caption::striking : Caption::different) ? 1 : 0;
        }
        const double error = std::max(std::abs(total_ - term.value) / size, 1e-15);
        const double digits = std::min(significant_digits(term.text), -std::log10(error));
        // Terms of both signs keep a sum within reach of each row, which then has its chance.
        return size > largest_ ? digits : std::max(digits - std::log10(count_), 0.0);
    }

private:
    static double significant_digits(std::string_view text) {
        text = text.substr(0, text.find_first_of("eE"));
        text = text.substr(0, text.find_last_of("123456789") + 1);
        text.remove_prefix(std::min(text.find_first_of("123456789"), text.size()));
        return static_cast<double>(std::count_if(text.begin(), text.end(), is_digit));
    }

    double total_ = 0;
    double largest_ = 0;
    double last_ = 0;
    std::size_t count_ = 0;  ///< Of the terms that are not zero.
    bool last_doubled_ = false;
};

/// The sums of each column, from the first row and from each row of subtotals.
template <class = OnDemand>
class ColumnSums {
public:
    /// The sums from some row on, and how well they agree with a row.
    struct Match {
        std::size_t group = 0;
        double agreement = 0;
    };

    explicit ColumnSums(std::size_t columns) : groups_(1, Group(columns)) {}

    [[nodiscard]] double total(std::size_t column) const { return groups_[0][column].total(); }

    void add(std::span<const Term> terms) noexcept {
        for (Group& group : groups_) {
            for (const Term& term : terms) group[term.column].add(term.value);
        }
    }

    /// The first column that holds a sum. Nearly every row has none, and costs only this.
    [[nodiscard]] std::optional<std::size_t> first_sum(std::span<const Term> terms) const noexcept {
        for (const Term& term : terms) {
            for (const Group& group : groups_) {
                if (term.value != 0 && group[term.column].is_near(term)) return term.column;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] Match best_match(std::span<const Term> terms, Caption caption) const {
        Match best;
        for (std::size_t group = 0; group < groups_.size(); ++group) {
            double agreement = 0;
            for (const Term& term : terms)
                agreement += groups_[group][term.column].agreement(term, caption);
            if (agreement >= best.agreement) best = {group, agreement};
        }
        return best;
    }

    /// After a row of totals, a new group starts, and those that it covered are done.
    void close(const Match& match) {
        groups_.resize(match.group + 1);
        if (groups_.size() == most_groups) groups_.erase(groups_.begin() + 1);
        groups_.emplace_back(groups_[0].size());
    }

private:
    using Group = std::vector<ColumnSum>;
    static constexpr std::size_t most_groups = 32;

    std::vector<Group> groups_;
};

}  // namespace weft::detail::csv
