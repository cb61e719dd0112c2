#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>

#include <weft/core/on_demand.hpp>
#include <weft/io/csv/errors.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/number.hpp>
#include <weft/io/csv/spelling.hpp>

// R and pandas write a name before each row, but no cell for it in the header. A row also has a
// cell too many if it ends with a delimiter, or has a comma in an unquoted number.

namespace weft::detail::csv {

/// What some rows with one cell more than the header have in common.
template <class Later = OnDemand>
class WiderRows {
public:
    WiderRows(const io::CsvFile& file, const Layout& layout) : file_(file), layout_(layout) {}

    void add(const Record& row) {
        const Cell& first = row.cells[0];
        const auto is_bare = [](const Cell& cell) { return !cell.quoted && !cell.empty(); };
        // pandas counts from 0. R counts from 1, in quotes, which its numbers lack.
        const bool is_as_in_r =
            first.quoted && std::any_of(row.cells.begin(), row.cells.end(), is_bare);
        are_numbered_ &= first.text == std::to_string(rows_ + (is_as_in_r ? 1 : 0));
        are_quoted_ &= is_as_in_r;
        ++rows_;
        if (!first.empty()) names_.emplace(first.text);
        if (!row.cells.back().empty()) ++full_rows_;

        may_be_split_ &=
            layout_.delimiter == ',' && is_bare(first) && is_bare(row.cells[1]) &&
            is_number(std::string(first.text) + ',' + std::string(row.cells[1].text), ',');
        for (const std::size_t column : layout_.columns) {
            const bool is_numeric = std::ranges::count(layout_.numeric_columns, column) > 0;
            Fit& fit = is_numeric ? numbers_ : texts_;
            fit.without_names += suits(row.cells[column], is_numeric) ? 1 : 0;
            fit.with_names += suits(row.cells[column + 1], is_numeric) ? 1 : 0;
        }
    }

    [[nodiscard]] bool have_names() const {
        if (rows_ == 0 || names_.size() < rows_) return false;
        if (may_be_split_ && (!are_numbered_ || layout_.names.size() == 1)) return false;
        if (full_rows_ >= std::min<std::size_t>(rows_, 2)) return true;

        // Either the last column is empty, or the rows end with a delimiter.
        if (numbers_.decides()) return numbers_.favours_names();
        if (!are_numbered_) return false;
        if (are_quoted_) return true;
        if (is_one_of(layout_.names[0], {"", "epoch", "frame", "i", "id", "index", "iteration", "n",
                                         "row", "step", "t", "time"}))
            return false;
        if (texts_.decides()) return texts_.favours_names();
        refuse(file_,
               "has rows with a cell too many, so either each starts with its name or ends with a "
               "delimiter: set .row_names to true or false");
    }

private:
    /// How many cells of some chosen columns hold what they should.
    struct Fit {
        int with_names = 0;
        int without_names = 0;

        [[nodiscard]] bool decides() const noexcept { return with_names != without_names; }
        [[nodiscard]] bool favours_names() const noexcept { return with_names > without_names; }
    };

    [[nodiscard]] bool suits(const Cell& cell, bool is_numeric) const {
        return is_missing(cell, file_.options) || is_one_of(cell.text, {"nan", "true", "false"}) ||
               is_numeric == is_number(cell.text);
    }

    const io::CsvFile& file_;
    const Layout& layout_;
    Deferred<std::set<std::string>, Later> names_;
    std::size_t rows_ = 0;
    std::size_t full_rows_ = 0;  ///< Those whose last cell is not empty.
    bool are_numbered_ = true;
    bool are_quoted_ = true;
    bool may_be_split_ = true;  ///< Whether the first two cells may be one number.
    Fit numbers_;
    Fit texts_;
};

template <class Later = OnDemand>
bool has_row_names(const io::CsvFile& file, const Layout& layout) {
    if (file.options.row_names) return *file.options.row_names;
    WiderRows<Later> wider(file, layout);
    DataRecords records(file, layout);
    const Record* row = nullptr;
    for (std::size_t count = 0; count < sampled_rows && (row = records.next()); ++count) {
        if (row->flaw != Flaw::none) continue;
        if (row->cells.size() == layout.names.size()) return false;
        if (row->cells.size() == layout.names.size() + 1) wider.add(*row);
    }
    return wider.have_names();
}

}  // namespace weft::detail::csv
