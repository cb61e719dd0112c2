#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/csv/errors.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/header.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/record_reader.hpp>
#include <weft/io/excerpt.hpp>
#include <weft/io/utf8.hpp>

namespace weft::detail::csv {

/// A file of one column shows no delimiter and gets the first, which must not split its numbers.
inline std::string possible_delimiters(const io::CsvOptions& options) {
    if (options.delimiter) return {*options.delimiter};
    return options.decimal == ',' ? ";,\t|" : ",;\t|";
}

/// The caller knows the names of some columns. So the header is the first row that has them all,
/// and the delimiter is the one that makes it so: there are no statistics, and nothing to guess.
template <class = OnDemand>
class HeaderSearch {
public:
    HeaderSearch(const io::CsvFile& file, std::span<const std::string> wanted)
        : file_(file), given_names_(file.options.names), wanted_(wanted) {}

    /// The layout's delimiter, line and names.
    Layout run() {
        for (const char delimiter : possible_delimiters(file_.options)) search(delimiter);
        if (!found_) {
            const std::string cause = failure();
            // R's write.table puts spaces between quoted names, a flaw under any other delimiter.
            if (first_flaw_ && !file_.options.delimiter) search(' ');
            if (!found_ || found_->line != first_flaw_) refuse(file_, cause);
        }
        if (rival_) {
            refuse(file_, "can be split at " + literal(found_->delimiter) + " or at " +
                              literal(*rival_) + ": set .delimiter");
        }
        if (!given_names_.empty() && !file_.options.header_line) found_->line = 0;
        return std::move(*found_);
    }

private:
    /// A row that is not the header.
    struct Miss {
        std::size_t line = 0;
        std::vector<std::string> cells{};
        std::vector<std::string> lacking{};
        std::optional<std::size_t>
            flaw_above{};  ///< A line that may have been meant as the header.

        /// The least of these is shown in the error. A title has one cell, and data comes late.
        [[nodiscard]] auto distance() const noexcept {
            const bool is_title = cells.size() < 2 || cells[1].empty();
            return std::tuple(lacking.size(), is_title, line, -std::ssize(cells));
        }
    };

    void search(char delimiter) {
        const bool row_is_known = file_.options.header_line || !given_names_.empty();
        RecordReader records(file_, delimiter, file_.options.header_line.value_or(1));
        std::optional<std::size_t> flawed_line;
        for (std::size_t row = 0; row < (row_is_known ? 1 : sampled_rows); ++row) {
            const Record* record = records.next();
            if (record == nullptr || (found_ && record->line > found_->line)) return;
            if (record->flaw != Flaw::none) {
                if (!flawed_line) flawed_line = record->line;
                if (!first_flaw_) first_flaw_ = record->line;
            } else if (std::optional<Miss> miss = compare(*record)) {
                miss->flaw_above = flawed_line;
                if (!closest_ || miss->distance() < closest_->distance())
                    closest_ = std::move(miss);
            } else {
                return offer({delimiter, record->line,
                              given_names_.empty() ? Header<>(*record).names() : given_names_});
            }
        }
    }

    /// Where the caller gives all the names, only their number can tell the delimiter.
    [[nodiscard]] std::optional<Miss> compare(const Record& record) const {
        const Header<> header(record);
        if (given_names_.empty()) {
            std::vector<std::string> lacking = header.lacking(wanted_);
            if (lacking.empty()) return std::nullopt;
            return Miss{record.line, header.names(), std::move(lacking)};
        }
        const std::size_t count = given_names_.size();
        if (record.filled_width() <= count && count <= record.cells.size()) return std::nullopt;
        return Miss{record.line, header.names()};
    }

    /// The earliest header wins, and of those on one line, the one that its delimiter splits.
    void offer(Layout layout) {
        const bool same_line = found_ && layout.line == found_->line;
        if (same_line && layout.names.size() == 1) return;
        if (same_line && found_->names.size() > 1) {
            rival_ = layout.delimiter;
        } else {
            found_ = std::move(layout);
            rival_.reset();
        }
    }

    [[nodiscard]] std::string failure() const {
        const std::string flaw = " has a stray quote, or is longer than .max_row_bytes";
        if (closest_) {
            const auto& above = closest_->flaw_above;
            return describe(*closest_) + (above ? "; " + line_text(*above) + flaw : "");
        }
        if (first_flaw_) return "has no header: " + line_text(*first_flaw_) + flaw;
        return file_.options.header_line ? "ends above .header_line" : "is empty";
    }

    [[nodiscard]] std::string describe(const Miss& miss) const {
        const std::string row = line_text(miss.line) + " has " + files::excerpts(miss.cells);
        if (!given_names_.empty()) {
            return "does not have the " + std::to_string(given_names_.size()) +
                   " columns of .names: " + row;
        }
        std::string cause = "has no column " + files::excerpts(miss.lacking) + ": " + row;
        if (!std::all_of(miss.cells.begin(), miss.cells.end(), files::is_utf8)) {
            cause.append("; ").append(encoding_advice);
        } else if (miss.lacking.size() == wanted_.size()) {
            cause += "; if that is not the header, set .header_line, .names or .delimiter";
        }
        return cause;
    }

    const io::CsvFile& file_;
    const std::vector<std::string>& given_names_;
    std::span<const std::string> wanted_;

    std::optional<Layout> found_;
    std::optional<char> rival_;  ///< Another delimiter that gives a header on the same line.
    std::optional<Miss> closest_;
    std::optional<std::size_t> first_flaw_;  ///< Its line, under any delimiter.
};

}  // namespace weft::detail::csv
