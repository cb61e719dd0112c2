#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/csv/decimal_mark.hpp>
#include <weft/io/csv/errors.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/find_layout.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/number.hpp>
#include <weft/io/csv/record_reader.hpp>
#include <weft/io/csv/table.hpp>
#include <weft/io/csv/totals.hpp>
#include <weft/io/excerpt.hpp>
#include <weft/io/utf8.hpp>

namespace weft::detail::csv {

template <class Later = OnDemand>
class TableReader final : public Table {
public:
    TableReader(io::CsvFile file, const Selection& selection)
        : file_(std::move(file)),
          layout_(find_layout(file_, selection)),
          reads_empty_rows_(selection.all_have_defaults),
          rows_(file_, layout_) {
        if (file_.options.decimal) mark_ = {.symbol = *file_.options.decimal, .is_settled = true};
    }

    bool next() override {
        do {
            row_ = rows_.next();
        } while (row_ != nullptr && row_->is_blank() && !is_empty_row());
        ++count_;
        return row_ != nullptr;
    }

    [[nodiscard]] std::size_t line() const noexcept override { return row_->line; }

    void check_row() const override {
        if (row_->flaw != Flaw::none) refuse_at(row_->line, row_->cells.size(), flaw_text());
        if (!layout_.fits(*row_)) refuse_width();
        if (layout_.width == 1 && row_->is_blank()) {
            refuse_at(row_->line, 0,
                      R"(the line is blank: remove it, or write "" for an empty cell)");
        }
        if (rows_.is_at_totals()) {
            const auto& cells = row_->cells;
            const auto first = std::find_if_not(cells.begin(), cells.end(),
                                                [](const Cell& c) { return c.empty(); });
            throw InvalidArgumentError(describe_column(
                static_cast<std::size_t>(first - cells.begin()),
                "starts a row of totals, as its numbers are the sums of other rows: set "
                ".totals to CsvTotals::skip or read"));
        }
    }

    bool read(std::size_t field, float& value) override { return read_number(field, value); }
    bool read(std::size_t field, double& value) override { return read_number(field, value); }
    bool read(std::size_t field, int& value) override { return read_number(field, value); }
    bool read(std::size_t field, std::int64_t& value) override { return read_number(field, value); }
    bool read(std::size_t field, std::int8_t& value) override { return read_number(field, value); }
    bool read(std::size_t field, std::uint8_t& value) override { return read_number(field, value); }
    bool read(std::size_t field, bool& value) override { return read_number(field, value); }

    bool read(std::size_t field, std::string& value) override {
        if (is_missing(cell(field), file_.options)) return false;
        cell(field).copy_to(value);
        if (!files::is_utf8(value))
            refuse(field, std::string("is not valid text: ") + encoding_advice);
        return true;
    }

    const std::string* text(std::size_t field) override {
        return read(field, text_) ? &text_ : nullptr;
    }

private:
    /// Programs write "NaN" where they have no number, and one would spoil a whole training run.
    template <Element T>
    bool read_number(std::size_t field, T& value) {
        if (is_missing(cell(field), file_.options) || is_one_of(cell(field).text, {"nan", "-nan"}))
            return false;
        value = number<T>(field);
        return true;
    }

    template <Element T>
    T number(std::size_t field) {
        const std::string_view text = cell(field).text;
        if (!mark_ && has_mark(text)) mark_ = find_decimal_mark(file_, layout_);
        const DecimalMark mark = mark_.value_or(DecimalMark{});

        if constexpr (std::same_as<T, bool>) {
            if (is_one_of(text, {"true", "yes"})) return true;
            if (is_one_of(text, {"false", "no"})) return false;
        } else if (mark.is_settled || !has_mark(text)) {
            if (const auto value = parse_plain<T>(text, mark.symbol)) return *value;
        }
        if (const auto value = value_of<T>(spelling(field, mark))) return *value;
        refuse(field, "does not fit " + std::string(element_name<T>()));
    }

    [[nodiscard]] const Cell& cell(std::size_t field) const noexcept {
        return row_->cells[layout_.columns[field]];
    }

    /// Whether a blank record is data. Spreadsheets end with many that are not.
    bool is_empty_row() {
        const bool has_cells = row_->cells.size() > 1 || layout_.width == 1;
        if (!reads_empty_rows_ || !has_cells) return false;
        if (!ahead_) ahead_.emplace(file_, layout_);
        while (line_ahead_ < row_->line) {
            const Record* below = ahead_->next();
            if (below == nullptr) return false;
            if (!below->is_blank()) line_ahead_ = below->line;
        }
        return true;
    }

    [[nodiscard]] std::string spelling(std::size_t field, const DecimalMark& mark) const {
        const std::string_view text = cell(field).text;
        std::optional<std::string> number = plain_spelling(text, mark.symbol);
        if (!number) refuse_number(field, mark);

        // Other rows can vouch that the mark in 1,234 is decimal, but not that it groups thousands:
        // columns from different sources may differ, and the price of a mistake is a factor of
        // 1000.
        const bool vouched = file_.options.decimal ||
                             (mark.is_settled && text.find(mark.symbol) != std::string_view::npos);
        if (!vouched && has_mark(text) && is_number(text, other_mark(mark.symbol))) {
            refuse(field,
                   "is ambiguous, as its mark may be decimal or group thousands: set "
                   ".decimal to '.' or ','");
        }
        return std::move(*number);
    }

    [[noreturn]] void refuse_number(std::size_t field, const DecimalMark& mark) const {
        const std::string_view text = cell(field).text;
        if (is_number(text, other_mark(mark.symbol))) {
            const std::string source =
                mark.line != 0 ? "as on " + line_text(mark.line) : "by .decimal";
            refuse(field, "is not a number where the decimal mark is " + literal(mark.symbol) +
                              ", " + source);
        }
        std::string cause = "is not a number; if it stands for no value, list it in .missing";
        if (count_ == 1) cause += "; if its row is not data, set .skip_rows";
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
        const bool may_be_named = row_->filled_width() == layout_.names.size() + 1;
        const std::string_view text = row_->text.substr(0, row_->text.size() - 1);
        refuse_at(row_->line, std::min(cells, expected),
                  "the row " + files::excerpt(text) + " has " + std::to_string(cells) +
                      (cells == 1 ? " cell" : " cells") + " in place of " +
                      std::to_string(expected) +
                      (may_be_named ? "; if each row starts with its name, set .row_names" : ""));
    }

    [[nodiscard]] std::string describe(std::size_t field, const std::string& cause) const override {
        return describe_column(layout_.columns[field], cause);
    }

    [[nodiscard]] std::string describe_column(std::size_t column, const std::string& cause) const {
        const Cell& refused = row_->cells[column];
        return describe_at(
            row_->line_of(refused), column,
            (refused.empty() ? "the cell" : files::excerpt(refused.text)) + " " + cause);
    }

    [[nodiscard]] std::string describe_at(std::size_t line, std::size_t column,
                                          const std::string& cause) const {
        std::string place = line_text(line) + ", column " + std::to_string(column + 1);
        if (column < layout_.names.size())
            place += " (" + files::excerpt(layout_.names[column]) + ")";
        return message_about(file_, place + ": " + cause);
    }

    [[noreturn]] void refuse_at(std::size_t line, std::size_t column,
                                const std::string& cause) const {
        throw InvalidArgumentError(describe_at(line, column, cause));
    }

    io::CsvFile file_;
    Layout layout_;
    bool reads_empty_rows_;
    DataRows<Later> rows_;
    const Record* row_ = nullptr;
    std::size_t count_ = 0;
    std::string text_;
    std::optional<DecimalMark> mark_;  ///< Sought when a number first has one.

    std::optional<DataRows<Later>> ahead_;  ///< Looks for data below a blank record.
    std::size_t line_ahead_ = 0;
};

/// Opens the file and finds its header, or throws.
template <class Later = OnDemand>
std::unique_ptr<Table> open_table(const io::CsvFile& file, const Selection& selection) {
    return std::make_unique<TableReader<Later>>(file, selection);
}

}  // namespace weft::detail::csv
