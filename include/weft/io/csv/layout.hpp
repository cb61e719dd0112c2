#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <weft/io/csv/file.hpp>
#include <weft/io/csv/record_reader.hpp>

namespace weft::detail::csv {

/// How many rows are searched for the header, and how many below it are compared with it.
inline constexpr std::size_t sampled_rows = 100;

/// Where the chosen columns are in a file.
struct Layout {
    char delimiter = ',';
    std::size_t line = 0;  ///< The header's, or 0 if there is none.
    std::vector<std::string> names{};
    std::vector<std::size_t> columns{};  ///< The position of each chosen name.
    std::size_t width = 0;               ///< The number of cells in a row.
};

/// A file's records, from the first row of data on.
class DataRecords : public RecordReader {
public:
    DataRecords(const io::CsvFile& file, const Layout& layout)
        : RecordReader(file, layout.delimiter, layout.line) {
        if (layout.line > 0) next();
        for (std::size_t row = 0; row < file.options.skip_rows && next() != nullptr;) ++row;
    }
};

}  // namespace weft::detail::csv
