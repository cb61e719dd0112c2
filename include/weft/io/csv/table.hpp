#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/csv/errors.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/find_layout.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/number.hpp>
#include <weft/io/csv/record_reader.hpp>
#include <weft/io/excerpt.hpp>
#include <weft/io/utf8.hpp>

namespace weft::detail::csv {

/// The columns that a caller has chosen. A *field* is an index into these.
struct Selection {
    std::vector<std::string> names{};
    std::vector<std::size_t> numeric_fields{};

    void add(const std::string& name, bool is_numeric) {
        if (is_numeric) numeric_fields.push_back(names.size());
        names.push_back(name);
    }
};

/// One pass over a file's rows of data, which gives the chosen cells as numbers and text.
template <class = OnDemand>
class Table {
public:
    Table(io::CsvFile file, Selection selection)
        : file_(std::move(file)),
          selection_(std::move(selection)),
          layout_(find_layout(file_, selection_.names)),
          records_(file_, layout_),
          mark_(file_.options.decimal.value_or('.')),
          basis_(file_.options.decimal ? Basis::option : Basis::not_sought) {}

    /// Moves to the next row; false at the end. Throws only if the file cannot be read further.
    bool next() {
        do {
            row_ = records_.next();
        } while (row_ != nullptr && file_.options.totals == io::CsvTotals::skip && totals_cell());
        ++rows_;
        return row_ != nullptr;
    }

    [[nodiscard]] std::size_t line() const noexcept { return row_->line; }

    /// Throws unless the row as a whole is sound. Only then may its cells be asked for.
    void check_row() const {
        if (row_->flaw != Flaw::none) refuse_at(row_->line, row_->cells.size(), flaw_text());
        if (!has_right_width(*row_)) refuse_width();
        if (file_.options.totals != io::CsvTotals::refuse) return;
        if (const auto column = totals_cell()) {
            refuse_column(*column,
                          "starts a row of totals: set .totals to CsvTotals::skip or read");
        }
    }

    [[nodiscard]] bool is_missing(std::size_t field) const { return is_missing(cell(field)); }

    /// Programs write "NaN" where they have no number, and one would spoil a whole training run.
    [[nodiscard]] bool is_missing_number(std::size_t field) const {
        return is_missing(field) || is_one_of(cell(field).text, {"nan", "-nan"});
    }

    /// Valid until the next call.
    const std::string& text(std::size_t field) {
        cell(field).copy_to(text_);
        if (!files::is_utf8(text_))
            refuse(field, std::string("is not valid text: ") + encoding_advice);
        return text_;
    }

    template <Element T>
    T number(std::size_t field) {
        const std::string_view text = cell(field).text;
        if (basis_ == Basis::not_sought && has_mark(text)) seek_mark();

        if constexpr (std::same_as<T, bool>) {
            if (is_one_of(text, {"true", "yes"})) return true;
            if (is_one_of(text, {"false", "no"})) return false;
        } else if (basis_ != Basis::unknown || !has_mark(text)) {
            if (const auto value = parse_plain<T>(text, mark_)) return *value;
        }
        if (const auto value = decimal(field).template as<T>()) return *value;
        refuse(field, "does not fit " + std::string(element_name<T>()));
    }

    /// Throws an error that shows a cell and its place. `cause` continues the sentence.
    [[noreturn]] void refuse(std::size_t field, const std::string& cause) const {
        refuse_column(layout_.columns[field], cause);
    }

private:
    /// Why the decimal mark is what it is.
    enum class Basis { not_sought, unknown, inferred, option };

    [[nodiscard]] const Cell& cell(std::size_t field) const noexcept {
        return row_->cells[layout_.columns[field]];
    }

    [[nodiscard]] bool is_missing(const Cell& candidate) const {
        const auto& spellings = file_.options.missing;
        return candidate.empty() ||
               std::find(spellings.begin(), spellings.end(), candidate.text) != spellings.end();
    }

    [[nodiscard]] bool has_right_width(const Record& row) const noexcept {
        return row.cells.size() == layout_.width && row.filled_width() <= layout_.names.size();
    }

    /// The column of the word that announces a row of totals.
    [[nodiscard]] std::optional<std::size_t> totals_cell() const {
        const auto& cells = row_->cells;
        const auto first =
            std::find_if(cells.begin(), cells.end(), [](const Cell& c) { return !c.empty(); });
        if (first == cells.end()) return std::nullopt;
        std::string_view word = first->text;
        if (word.ends_with(':')) word.remove_suffix(1);
        if (!is_one_of(word, {"total", "totals", "subtotal", "grand total", "sum", "summe",
                              "gesamt", "totale", "totaal"})) {
            return std::nullopt;
        }
        return static_cast<std::size_t>(first - cells.begin());
    }

    /// Reads ahead, on its own, to the first chosen number that shows the mark. That is nearly
    /// always on the first row, and at worst costs one more pass.
    void seek_mark() {
        basis_ = Basis::unknown;
        DataRecords scout(file_, layout_);
        while (const Record* row = scout.next()) {
            if (row->flaw != Flaw::none || !has_right_width(*row)) continue;
            for (const std::size_t field : selection_.numeric_fields) {
                const Cell& candidate = row->cells[layout_.columns[field]];
                const std::optional<char> shown = mark_shown_by(candidate.text);
                if (!shown || is_missing(candidate)) continue;
                mark_ = *shown;
                mark_line_ = row->line;
                basis_ = Basis::inferred;
                return;
            }
        }
        // Where commas separate the cells, 1.234 is not in doubt.
        if (layout_.delimiter == ',') basis_ = Basis::inferred;
    }

    [[nodiscard]] Decimal decimal(std::size_t field) const {
        const std::string_view text = cell(field).text;
        std::optional<Decimal> number = DecimalParser::parse(text, mark_);
        if (!number) refuse_number(field);

        // Other rows can vouch that the mark in 1,234 is decimal, but not that it groups thousands:
        // columns from different sources may differ, and the price of a mistake is a factor of
        // 1000.
        const bool vouched =
            basis_ == Basis::option ||
            (basis_ == Basis::inferred && text.find(mark_) != std::string_view::npos);
        if (!vouched && has_mark(text) && is_number(text, other_mark(mark_))) {
            refuse(field,
                   "is ambiguous, as its mark may be decimal or group thousands: set "
                   ".decimal to '.' or ','");
        }
        return std::move(*number);
    }

    [[noreturn]] void refuse_number(std::size_t field) const {
        const std::string_view text = cell(field).text;
        if (is_number(text, other_mark(mark_))) {
            const std::string source =
                mark_line_ != 0 ? "as on " + line_text(mark_line_) : "by .decimal";
            refuse(field,
                   "is not a number where the decimal mark is " + literal(mark_) + ", " + source);
        }
        std::string cause = "is not a number; if it stands for no value, list it in .missing";
        if (rows_ == 1) cause += "; if its row is not data, set .skip_rows";
        refuse(field, cause);
    }

    [[nodiscard]] std::string flaw_text() const {
        if (row_->flaw == Flaw::open_quote) return "a quote is never closed";
        if (row_->flaw == Flaw::text_after_quote) {
            return "text follows the closing quote; a quote within quotes is written twice";
        }
        return "the row is longer than .max_row_bytes, " +
               std::to_string(file_.options.max_row_bytes) + ", or a quote is never closed";
    }

    [[noreturn]] void refuse_width() const {
        const std::size_t cells = row_->cells.size();
        const std::size_t expected = cells == layout_.width ? layout_.names.size() : layout_.width;
        const std::string_view text = row_->text.substr(0, row_->text.size() - 1);
        refuse_at(row_->line, std::min(cells, expected),
                  "the row " + files::excerpt(text) + " has " + std::to_string(cells) +
                      (cells == 1 ? " cell" : " cells") + " in place of " +
                      std::to_string(expected));
    }

    [[noreturn]] void refuse_column(std::size_t column, const std::string& cause) const {
        const Cell& refused = row_->cells[column];
        refuse_at(row_->line_of(refused), column,
                  (refused.empty() ? "the cell" : files::excerpt(refused.text)) + " " + cause);
    }

    [[noreturn]] void refuse_at(std::size_t line, std::size_t column,
                                const std::string& cause) const {
        std::string place = line_text(line) + ", column " + std::to_string(column + 1);
        if (column < layout_.names.size())
            place += " (" + files::excerpt(layout_.names[column]) + ")";
        csv::refuse(file_, place + ": " + cause);
    }

    io::CsvFile file_;
    Selection selection_;
    Layout layout_;
    DataRecords records_;
    const Record* row_ = nullptr;
    std::size_t rows_ = 0;
    std::string text_;

    char mark_;
    Basis basis_;
    std::size_t mark_line_ = 0;  ///< Where the mark was shown, if anywhere.
};

}  // namespace weft::detail::csv
