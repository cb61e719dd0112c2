#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <weft/io/text_encoding.hpp>

namespace weft::io {

/// What to do with a row whose numbers are the sums of other rows.
enum class CsvTotals { refuse, skip, read };

/// Settles what a CSV file leaves open. Most files need none of these; an error names the one that
/// would help.
struct CsvOptions {
    /// What separates cells. By default, whichever of `,` `;` `|` and tab the header shows.
    std::optional<char> delimiter{};

    /// The decimal mark, `.` or `,`. By default, the one that the chosen numbers show.
    std::optional<char> decimal{};

    /// Lines that start with this are skipped.
    std::optional<char> comment{};

    /// Used unless the file starts with a byte-order mark.
    TextEncoding encoding = TextEncoding::detect;

    /// The header's line, counted from 1. By default, the first row that has all the chosen names.
    std::optional<std::size_t> header_line{};

    /// The names of all the columns, for a file without a header. With `header_line`, they replace
    /// the header.
    std::vector<std::string> names{};

    /// How many rows below the header are not data, such as a row of units.
    std::size_t skip_rows = 0;

    /// Cells that count as empty, such as "NA" or "?".
    std::vector<std::string> missing{};

    CsvTotals totals = CsvTotals::refuse;

    /// A longer row is an error, so that one stray quote cannot draw a whole file into memory.
    std::size_t max_row_bytes = std::size_t{1} << 20U;

    /// Whether each row starts with a name that has no cell in the header, as R and pandas write.
    /// By default, the first rows tell.
    std::optional<bool> row_names{};
};

/// A path and how to read it: `"prices.csv"` or `{"prices.csv", {.decimal = ','}}`. Making one
/// opens nothing.
struct CsvFile {
    template <std::convertible_to<std::filesystem::path> Path>
    CsvFile(Path&& location, CsvOptions settings = {})
        : path(std::forward<Path>(location)), options(std::move(settings)) {}

    std::filesystem::path path;
    CsvOptions options;
};

}  // namespace weft::io
