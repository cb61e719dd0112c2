#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/core/real.hpp>
#include <weft/io/csv/column_sums.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/number.hpp>

namespace weft::detail::csv {

/// Recognises rows of totals by their sums. Small numbers add up by chance too, so the fewer digits
/// agree, the more must the row's caption and place speak for it. The file and the layout outlive
/// it.
template <class Later = OnDemand>
class Totals {
public:
    Totals(const io::CsvFile& file, const Layout& layout)
        : file_(file),
          layout_(layout),
          mark_(file.options.decimal.value_or(layout.delimiter == ';' ? ',' : '.')),
          columns_(layout.names.size()),
          sums_(layout.names.size()) {
        std::iota(columns_.begin(), columns_.end(), std::size_t{0});
    }

    /// Takes each of the file's rows in turn. It may read ahead, on its own.
    bool recognises(const Record& row) {
        if (rows_ == 0 && sums_those_below(row)) {
            ++rows_;
            return true;
        }
        return take(row, [&](double agreement, Caption caption) {
            if (agreement >= 5 || caption >= Caption::striking) return true;
            if (caption == Caption::none) return agreement >= 3 && is_last(row);
            return is_last(row) || ends_with_totals();
        });
    }

private:
    /// Beyond so many rows, only a few columns are summed, for speed.
    static constexpr std::size_t rows_summed_whole = 1000;
    static constexpr std::size_t few_columns = 2;

    /// Adds a row to the sums, unless it agrees with them and `is_convincing`.
    bool take(const Record& row, auto is_convincing) {
        if (row.flaw != Flaw::none) return false;
        if (++rows_ == rows_summed_whole) keep_few_columns();
        read_terms(row);
        if (const auto column = sums_.first_sum(terms_)) {
            const Caption caption = caption_of(row, *column);
            const auto match = sums_.best_match(terms_, caption);
            if (match.agreement >= 1 && is_convincing(match.agreement, caption)) {
                sums_.close(match);
                if (first_caption_.empty()) first_caption_ = row.cells[0].text;
                return true;
            }
        }
        add(row);
        return false;
    }

    void add(const Record& row) {
        sums_.add(terms_);
        longest_start_ = std::max(longest_start_, row.cells[0].text.size());
        if (rows_ < rows_summed_whole && (terms_.empty() || terms_[0].column > 0))
            starts_with_numbers_ = false;
    }

    /// The last chosen columns that hold numbers, or else the last of the file's.
    void keep_few_columns() {
        std::erase_if(columns_, [this](std::size_t column) { return sums_.total(column) == 0; });
        const auto is_unchosen = [&chosen = layout_.columns](std::size_t column) {
            return std::find(chosen.begin(), chosen.end(), column) == chosen.end();
        };
        if (!std::all_of(columns_.begin(), columns_.end(), is_unchosen))
            std::erase_if(columns_, is_unchosen);
        if (columns_.size() > few_columns)
            columns_.erase(columns_.begin(), columns_.end() - few_columns);
    }

    void read_terms(const Record& row) {
        terms_.clear();
        for (const std::size_t column : columns_) {
            if (column >= row.cells.size()) break;
            const std::string_view text = row.cells[column].text;
            if (const auto value = number(text)) terms_.push_back({column, *value, text});
        }
    }

    /// With either mark. A wrong one can only make sums disagree.
    [[nodiscard]] std::optional<double> number(std::string_view text) const {
        std::optional<double> value = parse_plain<double>(text, mark_);
        for (const char mark : {mark_, other_mark(mark_)}) {
            if (value) break;
            if (const auto plain = plain_spelling(text, mark)) value = value_of<double>(*plain);
        }
        // No sum of these overflows.
        return value && is_finite(*value) && std::abs(*value) < 1e280 ? value : std::nullopt;
    }

    [[nodiscard]] Caption caption_of(const Record& row, std::size_t first_sum) const {
        const auto is_numeric = [this](const Cell& cell) { return number(cell.text).has_value(); };
        const auto before = std::span(row.cells).first(first_sum);
        if (std::all_of(before.begin(), before.end(), is_numeric)) return Caption::none;

        const Cell& start = row.cells[0];
        if (is_missing(start, file_.options) || is_numeric(start)) return Caption::plain;
        if (start.text.ends_with(':') || start.text == first_caption_) return Caption::certain;
        if (starts_with_numbers_ || start.text.size() >= 3 * longest_start_)
            return Caption::striking;
        return start.text.size() == longest_start_ ? Caption::plain : Caption::different;
    }

    [[nodiscard]] bool is_last(const Record& row) const {
        RecordReader below(file_, layout_.delimiter, row.line, layout_.width);
        below.next();
        return below.next() == nullptr;
    }

    /// Whether the file falls into groups that each end with subtotals, which chance does not do.
    bool ends_with_totals() {
        if (ends_with_totals_) return *ends_with_totals_;
        Totals trusting(file_, layout_);
        DataRecords records(file_, layout_);
        std::size_t open_rows = 0;
        for (const Record* row = nullptr;
             open_rows < rows_summed_whole && (row = records.next());) {
            const auto has_caption = [](double, Caption caption) {
                return caption != Caption::none;
            };
            open_rows = trusting.take(*row, has_caption) ? 0 : open_rows + 1;
        }
        return ends_with_totals_.emplace(open_rows == 0);
    }

    /// For totals that come first. In other files, the sums outgrow that row within a few rows.
    bool sums_those_below(const Record& first) {
        if (first.flaw != Flaw::none || number(first.cells[0].text)) return false;
        read_terms(first);
        std::vector<Term> unreached = terms_;
        Totals below(file_, layout_);
        DataRecords records(file_, layout_);
        records.next();
        for (const Record* row = nullptr; !unreached.empty() && (row = records.next());) {
            if (row->flaw != Flaw::none) continue;
            below.read_terms(*row);
            below.add(*row);
            std::erase_if(unreached, [&](const Term& term) {
                return std::abs(below.sums_.total(term.column)) >= 1.001 * std::abs(term.value);
            });
        }
        const auto column = below.sums_.first_sum(unreached);
        if (!column) return false;
        const Caption caption = below.caption_of(first, *column);
        const double needed = caption >= Caption::striking ? 1 : 2;
        return below.sums_.best_match(terms_, caption).agreement >= needed;
    }

    const io::CsvFile& file_;
    const Layout& layout_;
    char mark_;
    std::vector<std::size_t> columns_;  ///< Those that are summed.
    ColumnSums<Later> sums_;
    Deferred<std::vector<Term>, Later> terms_;  ///< The current row's.
    std::size_t rows_ = 0;

    // Of the rows' first cells.
    std::size_t longest_start_ = 0;
    bool starts_with_numbers_ = true;
    std::string first_caption_;

    std::optional<bool> ends_with_totals_;
};

/// A file's records of data, blank ones too, with its totals as the options would have them.
template <class Later = OnDemand>
class DataRows {
public:
    DataRows(const io::CsvFile& file, const Layout& layout)
        : choice_(file.options.totals), records_(file, layout), totals_(file, layout) {}

    const Record* next() {
        const Record* row = nullptr;
        do {
            row = records_.next_even_if_blank();
            is_at_totals_ = choice_ != io::CsvTotals::read && row != nullptr && !row->is_blank() &&
                            totals_.recognises(*row);
        } while (is_at_totals_ && choice_ == io::CsvTotals::skip);
        return row;
    }

    [[nodiscard]] bool is_at_totals() const noexcept { return is_at_totals_; }

private:
    io::CsvTotals choice_;
    DataRecords records_;
    Totals<Later> totals_;
    bool is_at_totals_ = false;
};

}  // namespace weft::detail::csv
