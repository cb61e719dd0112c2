#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <weft/io/csv/file.hpp>
#include <weft/io/csv/record_reader.hpp>

namespace weft::detail::csv {

/// How many rows are searched for the header, and how many below it are compared with it.
inline constexpr std::size_t sampled_rows = 100;

/// The columns that a caller has chosen.
struct Selection {
    std::vector<std::string> names{};
    std::vector<std::size_t> numeric_fields{};
    bool all_have_defaults = true;

    void add(const std::string& name, bool is_numeric, bool has_default) {
        if (is_numeric) numeric_fields.push_back(names.size());
        names.push_back(name);
        all_have_defaults &= has_default;
    }
};

inline bool is_missing(const Cell& cell, const io::CsvOptions& options) {
    const auto& spellings = options.missing;
    return cell.empty() ||
           std::find(spellings.begin(), spellings.end(), cell.text) != spellings.end();
}

/// Where the chosen columns are in a file.
struct Layout {
    char delimiter = ',';
    std::size_t line = 0;  ///< The header's, or 0 if there is none.
    std::vector<std::string> names{};
    std::vector<std::size_t> columns{};  ///< The position of each chosen name.
    std::vector<std::size_t> numeric_columns{};
    std::size_t width = 0;  ///< The number of cells in a row.

    [[nodiscard]] bool fits(const Record& row) const noexcept {
        return row.cells.size() == width && row.filled_width() <= names.size();
    }
};

/// A file's records, from the first row of data on.
class DataRecords : public RecordReader {
public:
    DataRecords(const io::CsvFile& file, const Layout& layout)
        : RecordReader(file, layout.delimiter, layout.line, layout.width) {
        if (layout.line > 0) next();
        for (std::size_t row = 0; row < file.options.skip_rows && next() != nullptr;) ++row;
    }
};

}  // namespace weft::detail::csv
